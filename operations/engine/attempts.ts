// One attempt at a node, on the database's side: what it is given, what it may ask for, and what it leaves.

import { checkParamNames } from "../../definitions/options/params.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { eventNamed, taskNamed, taskWithId } from "../../rules/catalog/lookup.ts";
import { parseRunId, runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { NodeRun, Run } from "../../rules/ledger/records.ts";
import type { Json, JsonObject, Reference, TaskSpec } from "../../rules/manifest.ts";
import {
  type AttemptEnd,
  type Begun,
  beginAttempt,
  endAttempt,
  heldNode,
  type Loss,
  type WorkerCode,
} from "../../rules/nodes/attempt.ts";
import type { RunKey, Step } from "../../rules/nodes/dispatch.ts";
import { invokeTask, periodHolding } from "../../rules/nodes/invoke.ts";
import { type JobFacts, jobFor } from "../../rules/nodes/job.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import { type GivenPartition, inheritedMembers, partitionNamed } from "../../rules/partitions/select.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Period } from "../../rules/time/period.ts";
import { type EndedRun, releasedBy, runsWithOutputs } from "../../store/node-data.ts";
import { updateMembers } from "../deploy/members.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";
import { acceptEvent } from "./events.ts";
import { transactRun } from "./runs.ts";

export interface NodeKey extends RunKey {
  node: string;
}

/** A node that this worker may run and record. */
export interface Held extends NodeKey {
  lease: number;
  job: JobFacts;
  /** The name under which the worker has the task's code. */
  taskName: string;
  releaseId: string | null;
  /** Whether an event may be among what released the run. */
  readsEvents: boolean;
}

export type Handed = Exclude<Begun, { kind: "go" }> | { kind: "go"; held: Held; loss?: Loss };

/** `codeOf` says what the worker has under a task's name. */
export function beginNode(services: Services, key: NodeKey, codeOf: (task: string) => WorkerCode): Promise<Handed> {
  const begin = (ledger: Ledger, run: Run, spec: TaskSpec): Handed => {
    const task = ledger.taskOf(run);
    // After a rename, a worker that is still on the old code knows the task by the name that the run started with.
    const taskName = codeOf(task.name).digest === null ? spec.name : task.name;
    const begun = beginAttempt(ledger, run, spec, key.node, codeOf(taskName));
    if (begun.kind !== "go") return begun;
    const { releaseId } = run;
    const readsEvents =
      run.version !== task.version ||
      run.cause === "retry" ||
      task.triggers.some(({ inputs }) => inputs.some(({ sources }) => sources[0]?.event));
    const job = jobFor(ledger, run, spec, key.node, begun.lease);
    return {
      kind: "go",
      held: { ...key, lease: begun.lease.lease, job, taskName, releaseId, readsEvents },
      loss: begun.loss,
    };
  };
  return transactRun<Handed>(services, key, begin, (step) => ({ kind: "done", step }));
}

/** `undefined` if the node has been handed to another worker. */
export function endNode(services: Services, held: Held, end: AttemptEnd): Promise<Step | undefined> {
  return transactRun(
    services,
    held,
    (ledger, run, spec) => endAttempt(ledger, run, spec, held.node, held.lease, end),
    (step) => step,
  );
}

export async function invoke(
  services: Services,
  held: Held,
  task: Reference,
  request: { period?: string; params: JsonObject; secrets?: string[] },
): Promise<EndedRun | undefined> {
  const ended = await whileHeld(services, held, (ledger, run, record) => {
    const target = taskNamed(ledger.catalog, task);
    if (record.invoked === null) checkParamNames(target.spec, request.params);
    const invoked = invokeTask(ledger, run, record, target, request);
    return invoked.stage === null ? runId(invoked) : undefined;
  });
  return ended === undefined ? undefined : (await runsWithOutputs(services.store.sql, [ended]))[0];
}

export function queueMessage(
  services: Services,
  held: Held,
  channel: string,
  { title, text }: { title: string; text: string },
): Promise<void> {
  return whileHeld(services, held, (ledger, { project, taskId, period }) => {
    ledger.appended.notices.push({
      project,
      channel,
      kind: "message",
      taskId,
      period,
      runId: held.runId,
      title,
      text,
      createdAt: ledger.now,
    });
  });
}

export async function sendFromNode(
  services: Services,
  from: { project: string; task: string; period: Period; partition?: PartitionValues },
  reference: Reference,
  sending: { period?: string; partition?: GivenPartition; payload: Json; key: string; secrets?: string[] },
): Promise<void> {
  await transact(services, reference.project, (ledger) => {
    const declared = eventNamed(ledger.catalog, reference);
    const own = inheritedMembers(declared.project === from.project ? from.partition : undefined, declared);
    const event = partitionNamed(declared, { ...own, ...sending.partition });
    const period = sending.period ?? (event.spec.cycle ? periodHolding(event, from.period) : undefined);
    // Retention recognises a poll's receipts by this scope, and never removes them.
    const key = {
      scope: `${sending.key.startsWith("poll:") ? "poll" : "node"} ${event.id}`,
      key: sending.key,
      request: null,
    };
    const { payload, secrets } = sending;
    acceptEvent(ledger, event, { period, payload, secrets, sentBy: `${from.project}/${from.task}` }, key);
  });
}

export async function upstreamRuns(
  { store }: Services,
  { releaseId }: Held,
  reference: Reference,
): Promise<(EndedRun & { partition?: PartitionValues })[]> {
  if (releaseId === null) return [];
  const { knownCatalog: catalog, sql } = store;
  const task = taskNamed(catalog, reference);
  const taskOf = (id: string): Task | undefined => catalog.tasks.get(parseRunId(id)?.taskId ?? Number.NaN);
  // The ids of partitions have no prefix in common.
  const inputs = await releasedBy(sql, releaseId, task.partitions.size > 0 ? "" : `${task.id}_`);
  const own = inputs.filter((id) => taskOf(id)?.base === task);
  return (await runsWithOutputs(sql, own)).map((run) => {
    const partition = taskOf(run.id)?.partition?.values;
    return partition ? { ...run, partition } : run;
  });
}

export async function listMembers(
  services: Services,
  held: Held,
  listed: unknown[],
): Promise<{ listed: number; changed: number }> {
  const { spec } = await whileHeld(services, held, (ledger, run) => taskWithId(ledger.catalog, run.taskId));
  if (spec.lists === undefined) throw new Refusal("invalid", "Only a dimension's list can set its members.");
  const changed = await updateMembers(services, {
    project: held.project,
    actor: spec.name,
    dimension: spec.lists,
    listed,
  });
  return { listed: listed.length, changed: changed.length };
}

export function whileHeld<Result>(
  services: Services,
  held: Held,
  act: (ledger: Ledger, run: Run, record: NodeRun) => Result,
): Promise<Result> {
  const superseded = (): never => {
    throw new Refusal("conflict", "This attempt at the node has been given to another worker.");
  };
  return transactRun(
    services,
    held,
    (ledger, run) => act(ledger, run, heldNode(ledger, run, held.node, held.lease) ?? superseded()),
    superseded,
  );
}
