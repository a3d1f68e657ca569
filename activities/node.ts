import { ApplicationFailure, CancelledFailure, Context } from "@temporalio/activity";
import {
  beginNode,
  endNode,
  type Held,
  invoke,
  listMembers,
  type NodeKey,
  queueMessage,
  sendFromNode,
  upstreamRuns,
} from "../operations/engine/attempts.ts";
import { openCallback } from "../operations/engine/callbacks.ts";
import { recordCheck } from "../operations/engine/checks.ts";
import { retryOnOutage } from "../operations/runtime/retry-on-outage.ts";
import type { Services } from "../operations/runtime/services.ts";
import { codeOf } from "../rules/deploy/redeploy.ts";
import { parseEventId } from "../rules/ledger/ids.ts";
import type { Manifest, TaskSpec } from "../rules/manifest.ts";
import type { WorkerCode } from "../rules/nodes/attempt.ts";
import { NODE_FAILED, type Step } from "../rules/nodes/dispatch.ts";
import { graphOf, nodeNamed } from "../rules/nodes/graph.ts";
import { declaredName } from "../rules/nodes/shares.ts";
import { valuesOfKey } from "../rules/partitions/partition.ts";
import { recentCheckValues } from "../store/checks.ts";
import {
  appendDirtyRows,
  appendLogs,
  loopItems,
  outputsOf,
  payloadsOf,
  secretsInLoopItems,
} from "../store/node-data.ts";
import { AttemptWriter } from "./attempt-writer.ts";
import type { NodeJob, NodeServices } from "./nodes/contract.ts";
import type { ProjectCode } from "./nodes/project-code.ts";
import { takeSlot } from "./nodes/slots.ts";
import { stopSignal } from "./stop-signal.ts";

/** Cancellation reaches an activity only in the answer to a heartbeat. */
export const HEARTBEAT_MS = 2000;
/** A quick node holds its workflow's task open, so it may not take long. */
const MAX_QUICK_MS = 60_000;

const digests = new WeakMap<TaskSpec, string>();
const tasksByName = new WeakMap<Manifest, Map<string, TaskSpec>>();

/** The activity that makes one attempt at a node, and records it before it answers. */
export function nodeActivity(services: Services, code: () => ProjectCode): (key: NodeKey) => Promise<Step> {
  return async (key) => {
    const context = Context.current();
    const { isLocal } = context.info;
    const everyMs = Math.min(HEARTBEAT_MS, (context.info.heartbeatTimeoutMs || Number.POSITIVE_INFINITY) / 3);
    const heartbeat = isLocal ? undefined : setInterval(() => context.heartbeat(), everyMs);
    try {
      return await attempt(services, code(), key, stopSignal(services, context, key.runId), isLocal);
    } catch (error) {
      if (!context.cancellationSignal.aborted) throw error;
      // Anything but a cancellation is tried again, on another worker if this one is shutting down.
      if (context.cancellationDetails?.workerShutdown)
        throw ApplicationFailure.retryable("The worker shut down.", "Worker lost");
      throw new CancelledFailure("The node was stopped.");
    } finally {
      clearInterval(heartbeat);
    }
  };
}

async function attempt(
  services: Services,
  code: ProjectCode,
  key: NodeKey,
  signal: AbortSignal,
  isQuick: boolean,
): Promise<Step> {
  const tasks = tasksOf(code.manifest);
  const handed = await retryOnOutage(signal, () =>
    beginNode(services, key, (name) => codeFor(code, tasks.get(name), key.node)),
  );
  if (handed.kind !== "leave" && handed.loss) {
    const line = {
      runId: key.runId,
      node: declaredName(key.node),
      at: Date.now(),
      level: "warn" as const,
      ...handed.loss,
    };
    await retryOnOutage(signal, () => appendLogs(services.store.sql, key.runId, [line]));
  }
  if (handed.kind === "done") return handed.step;
  if (handed.kind === "leave")
    throw ApplicationFailure.create({ message: handed.reason, type: "Code missing", category: "BENIGN" });

  const { held } = handed;
  const job = await retryOnOutage(signal, () => fetchJob(services, held));
  if (isQuick) job.timeLeftMs = Math.min(job.timeLeftMs ?? MAX_QUICK_MS, MAX_QUICK_MS);
  const writer = new AttemptWriter(services, held, signal);
  const spec = nodeNamed(tasks.get(held.taskName) as TaskSpec, job.node);
  const outcome = await code.runNode(held.taskName, spec, job, nodeServices(services, held, writer, signal));
  await writer.close();
  if (outcome.status === "stopped") throw new Error("The node was stopped.");

  const dirtyRows = Object.values(writer.statistics?.dirty ?? {}).reduce((sum, count) => sum + count, 0);
  const step = await retryOnOutage(signal, () =>
    endNode(services, held, outcome.status === "succeeded" ? { ...outcome, dirtyRows } : outcome),
  );
  if (!step) throw ApplicationFailure.retryable("The node was given to another worker.", "Superseded");
  if (outcome.status !== "failed") return step;
  throw ApplicationFailure.create({
    message: outcome.error.message,
    type: NODE_FAILED,
    nonRetryable: true,
    details: [step],
    category: "BENIGN",
  });
}

function tasksOf(manifest: Manifest): Map<string, TaskSpec> {
  const tasks = tasksByName.get(manifest) ?? new Map(manifest.tasks.map((task) => [task.name, task]));
  tasksByName.set(manifest, tasks);
  return tasks;
}

function codeFor({ manifest, variablesRead }: ProjectCode, task: TaskSpec | undefined, node: string): WorkerCode {
  if (!task) return { digest: null, hasNode: false };
  if (!digests.has(task)) digests.set(task, codeOf(task));
  const { nodes } = graphOf(task);
  const own = nodes.get(declaredName(node));
  const declared = own && { node: own, environment: manifest.environment?.name, variablesRead };
  return { digest: digests.get(task) as string, hasNode: nodes.has(node), declared };
}

async function fetchJob(
  { store: { sql } }: Services,
  { job: { predecessors, ...job }, lease, releaseId, readsEvents }: Held,
): Promise<NodeJob> {
  const succeeded = predecessors.filter(({ status }) => status === "succeeded");
  const [outputs, payloads, loopSecrets, resumedSecrets] = await Promise.all([
    outputsOf(
      sql,
      succeeded.map(({ node, outputIn }) => ({ runId: outputIn, node })),
    ),
    releaseId !== null && readsEvents ? payloadsOf(sql, releaseId) : [],
    lease > 1 || job.share !== undefined ? secretsInLoopItems(sql, job) : [],
    job.resumes ? secretsInLoopItems(sql, { runId: job.resumes, node: job.node }) : [],
  ]);
  return {
    ...job,
    secrets: [job, ...outputs.values(), ...payloads]
      .flatMap(({ secrets }) => secrets ?? [])
      .concat(loopSecrets, resumedSecrets),
    results: new Map(
      predecessors.map(({ node, status, error }) => [node, { status, error, output: outputs.get(node)?.output }]),
    ),
    occurrences: payloads.map(({ event, period, payload }) => {
      const { project, name, key } = parseEventId(event);
      return { event: { project, name }, period, ...(key && { partition: valuesOfKey(key) }), payload };
    }),
  };
}

function nodeServices(services: Services, held: Held, writer: AttemptWriter, signal: AbortSignal): NodeServices {
  const { sql } = services.store;
  const { runId, node, job } = held;
  const retryingOutages = <Result>(call: () => Promise<Result>): Promise<Result> => retryOnOutage(signal, call);
  return {
    signal,
    takeSlot,
    log: (level, message, item) => writer.log(level, message, item),
    reportItems: async (reports) => writer.reportItems(reports),
    report: (statistics) => writer.report(statistics),
    finishItem: (index, output, secrets) => writer.finishItem(index, output, secrets),
    finishedItems: (fromIndex) => retryingOutages(() => loopItems(sql, job, fromIndex ?? 0)),
    resumedItems: async () => {
      const { resumes } = job;
      return resumes ? retryingOutages(() => loopItems(sql, { runId: resumes, node: job.node })) : new Map();
    },
    openCallback: () => retryingOutages(() => openCallback(services, held)),
    keepDirtyRows: (rows) =>
      retryingOutages(() =>
        appendDirtyRows(
          sql,
          rows.map((row) => ({ runId, node, attempt: job.attempt, ...row })),
        ),
      ),
    recordCheck: (result) => retryingOutages(() => recordCheck(services, held, result)),
    recentCheckValues: (periods) => retryingOutages(() => recentCheckValues(sql, held, periods)),
    sendEvent: (event, occurrence) => retryingOutages(() => sendFromNode(services, job, event, occurrence)),
    upstream: (task) => retryingOutages(() => upstreamRuns(services, held, task)),
    invoke: (task, run) => retryingOutages(() => invoke(services, held, task, run)),
    listMembers: (values) => retryingOutages(() => listMembers(services, held, values)),
    notify: (channel, message) => retryingOutages(() => queueMessage(services, held, channel, message)),
  };
}
