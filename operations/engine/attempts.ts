// One attempt at a node, on the database's side: what it is given, what it may ask for, and what it leaves.

import { checkParamNames } from "../../definitions/options/params.ts";
import { eventNamed, taskNamed } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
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
import { Refusal } from "../../rules/refusal.ts";
import type { Period } from "../../rules/time/period.ts";
import { type EndedRun, releasedBy, runsWithOutputs } from "../../store/node-data.ts";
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
  from: { project: string; task: string; period: Period },
  reference: Reference,
  sending: { period?: string; payload: Json; key: string; secrets?: string[] },
): Promise<void> {
  await transact(services, reference.project, (ledger) => {
    const event = eventNamed(ledger.catalog, reference);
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
): Promise<EndedRun[]> {
  if (releaseId === null) return [];
  const { id } = taskNamed(store.knownCatalog, reference);
  return runsWithOutputs(store.sql, await releasedBy(store.sql, releaseId, `${id}_`));
}

function whileHeld<Result>(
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
