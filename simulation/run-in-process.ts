// One task's real nodes for one period, with no server. Nothing is recorded, and nothing downstream starts.

import type { NodeJob, RunOutputs } from "../activities/nodes/contract.ts";
import { fitted } from "../activities/nodes/failure.ts";
import { inThisProcess, type ProjectCode } from "../activities/nodes/project-code.ts";
import type { Compiled } from "../definitions/compile/compile.ts";
import { compareText } from "../definitions/options/faults.ts";
import { checkParamNames } from "../definitions/options/params.ts";
import { runTask } from "../rules/actions/run.ts";
import type { Task } from "../rules/catalog/catalog.ts";
import { periodNamed, projectNamed } from "../rules/catalog/lookup.ts";
import { catalogOf } from "../rules/deploy/redeploy.ts";
import { runId } from "../rules/ledger/ids.ts";
import { Ledger } from "../rules/ledger/ledger.ts";
import type { NodeStatus, Run, Status } from "../rules/ledger/records.ts";
import type { Json, JsonObject, Reference } from "../rules/manifest.ts";
import type { CheckResult } from "../rules/nodes/check-result.ts";
import { nodeNamed } from "../rules/nodes/graph.ts";
import type { ItemReport, ItemStatus } from "../rules/nodes/items.ts";
import { type PartitionValues, partitionField } from "../rules/partitions/partition.ts";
import { type GivenPartition, partitionNamed, readPartition } from "../rules/partitions/select.ts";
import { stopRun } from "../rules/runs/end.ts";
import { grainOf, type Period, periodOfKey, readKey } from "../rules/time/period.ts";
import { OPERATOR } from "./act.ts";
import { LocalRunner, type LocalWaits, type LogLine } from "./local-runner.ts";
import { findTask } from "./names.ts";

export interface LocalRequest extends LocalWaits {
  task: string;
  period: string;
  partition?: GivenPartition | undefined;
  params?: JsonObject | undefined;
  until?: string | undefined;
  aside?: boolean | undefined;
  /** Without a period, they are for the run's. */
  events?: { event: Reference; period?: string | undefined; partition?: PartitionValues | undefined; payload: Json }[];
  upstream?: {
    task: Reference;
    period?: string | undefined;
    partition?: PartitionValues | undefined;
    outputs: JsonObject;
  }[];
  recentValues?: Record<string, number[]> | undefined;
  log(line: LogLine): void;
  /** Terminates the run. */
  signal?: AbortSignal | undefined;
}

export interface LocalRun<Outputs = JsonObject> {
  task: string;
  period: string;
  partition?: PartitionValues;
  status: Status;
  reason: string | null;
  /** By node name. A node that did not succeed has none. */
  outputs: Partial<Outputs>;
  nodes: Record<string, { status: NodeStatus; attempts: number; reason: string | null; items?: LocalItem[] }>;
  /** What its checks found, by node name. */
  checks: Record<string, CheckResult>;
  /** Kept here, and not delivered. */
  sent: { event: string; period: string; partition?: GivenPartition; payload: Json }[];
  notified: { channel: string; title: string; text: string }[];
  invoked: LocalRun[];
}

export async function runInProcess(compiled: Compiled, request: LocalRequest): Promise<LocalRun> {
  const schema = compiled.tasks.get(request.task)?.params;
  if (schema) await fitted(schema, request.params ?? {}, "params");
  return runWithoutServer(inThisProcess(compiled), request);
}

export async function runWithoutServer(code: ProjectCode, request: LocalRequest): Promise<LocalRun> {
  const { manifest } = code;
  // Nobody could lift a pause here, or run a previous period.
  const tasks = manifest.tasks.map((spec) => ({
    ...spec,
    afterPrevious: false,
    mode: spec.mode === "paused" ? ("normal" as const) : spec.mode,
  }));
  // Only a server knows the members that are listed or added, so any is taken on trust.
  const members = readPartition(request.partition);
  const dimensions = manifest.dimensions?.map((each) =>
    each.values || !Object.hasOwn(members, each.name) ? each : { ...each, values: [members[each.name] as string] },
  );
  const ledger = new Ledger(catalogOf([{ ...manifest, tasks, dimensions }]), Date.now());
  const task = partitionNamed(findTask(projectNamed(ledger.catalog, manifest.project), request.task), members);
  const period = periodFor(task, request.period);
  const { params, until, aside, signal, log, events = [], upstream = [] } = request;
  checkParamNames(task.spec, params);

  const occurrences: NodeJob["occurrences"] = oldestFirst(events, period);
  const runsOf = ({ project, name }: Reference): RunOutputs[] =>
    oldestFirst(upstream, period)
      .filter((each) => each.task.project === project && each.task.name === name)
      .map(({ period, partition, outputs }) => ({
        id: `${name}_${period}`,
        period,
        ...(partition && { partition }),
        status: "succeeded",
        reason: null,
        outputs,
      }));
  const { approvals, fastForward } = request;
  // A misspelt name would otherwise read as a rejection. Those with a slash are an invoked task's.
  for (const name of Object.keys(approvals ?? {})) if (!name.includes("/")) nodeNamed(task.spec, name);
  const given = new Map(Object.entries(request.recentValues ?? {}));
  const recentValues = (owner: string, node: string): number[] =>
    given.get(owner === task.name ? node : `${owner}/${node}`) ?? [];
  const runner = new LocalRunner(ledger, {
    recentValues,
    approvals,
    fastForward,
    code,
    occurrences,
    upstream: runsOf,
    log,
  });

  signal?.throwIfAborted();
  const run = runner.transact(() => runTask(ledger, OPERATOR, task, period, { params, until, aside }));
  const terminate = (): void => runner.transact(() => stopRun(ledger, run, "terminated", "It was interrupted."));
  signal?.addEventListener("abort", terminate);
  await runner.finish().finally(() => signal?.removeEventListener("abort", terminate));
  return resultOf(ledger, runner, run);
}

/** A task that is given without its plan has no trigger to say what kind of key it has. */
function periodFor(task: Task, text: string): Period {
  const { timeZone } = task.cadence;
  if (task.triggers.length > 0 || !text.includes("T")) return periodNamed(task, text);
  return periodOfKey(readKey(text, grainOf(text), timeZone), timeZone);
}

function oldestFirst<Item extends { period?: string | undefined }>(
  items: Item[],
  { key }: Period,
): (Item & { period: string })[] {
  return items.map((item) => ({ ...item, period: item.period ?? key })).sort((a, b) => compareText(a.period, b.period));
}

/** One item of a `forEach`, as JSON, with the error of its last attempt. */
export interface LocalItem {
  item: string;
  status: ItemStatus;
  attempts: number;
  error: string | null;
}

function localItem({ label = "", status, attempts }: ItemReport): LocalItem {
  const made = Object.values(attempts);
  const error = made.at(-1)?.error ?? null;
  return { item: label, status: status === "waiting" ? "skipped" : status, attempts: made.length, error };
}

function resultOf(ledger: Ledger, runner: LocalRunner, run: Run): LocalRun {
  const { name, spec } = ledger.taskOf(run);
  const { id, period, status, reason, outputs } = runner.outputsOf(run);
  const services = [...(runner.executions.get(run)?.services.values() ?? [])];
  const nodes = spec.nodes.map((node) => {
    const record = ledger.nodes.by.name.find(node.name, id);
    const { status = "waiting", attempts = [], reason = null } = record ?? {};
    const reports = [...(runner.executions.get(run)?.services.get(node.name)?.itemStates.values() ?? [])];
    const items = reports.sort((a, b) => a.index - b.index).map(localItem);
    return [node.name, { status, attempts: attempts.length, reason, ...(items.length > 0 && { items }) }] as const;
  });
  return {
    task: name,
    period,
    ...partitionField(ledger.taskOf(run)),
    status: status as Status,
    reason,
    outputs,
    nodes: Object.fromEntries(nodes),
    checks: Object.fromEntries(
      [...(runner.executions.get(run)?.services ?? [])].flatMap(([node, { check }]) => (check ? [[node, check]] : [])),
    ),
    sent: services.flatMap(({ sent }) =>
      sent.map((each) => ({
        event: each.event.name,
        period: each.period ?? period,
        ...(each.partition && { partition: each.partition }),
        payload: each.payload,
      })),
    ),
    notified: services.flatMap(({ notified }) => notified),
    invoked: [...ledger.runs.rows()]
      .filter(({ details }) => details.invoker === runId(run))
      .map((child) => resultOf(ledger, runner, child)),
  };
}
