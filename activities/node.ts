import { ApplicationFailure, CancelledFailure, CompleteAsyncError, Context, type Info } from "@temporalio/activity";
import type { Compiled } from "../definitions/compile.ts";
import type { DeclaredTask } from "../definitions/task.ts";
import {
  beginNode,
  endNode,
  type Held,
  invoke,
  type NodeKey,
  queueMessage,
  sendFromNode,
  upstreamRuns,
} from "../operations/attempts.ts";
import { eagerIfAlone } from "../operations/eager.ts";
import { throughOutages } from "../operations/patience.ts";
import type { Services } from "../operations/services.ts";
import type { WorkerCode } from "../rules/nodes/attempt.ts";
import { NODE_FAILED, type Step } from "../rules/nodes/dispatch.ts";
import { codeOf } from "../rules/redeploy.ts";
import { appendDirtyRows, loopItems, outputsOf, payloadsOf } from "../store/node-data.ts";
import { AttemptWriter } from "./attempt-writer.ts";
import type { NodeJob, NodeServices } from "./nodes/contract.ts";
import { executeNode } from "./nodes/execute.ts";

/** Cancellation reaches an activity only in the answer to a heartbeat. */
export const HEARTBEAT_MS = 2000;
/** A quick node holds its workflow's task open, so it may not take long. */
const LONGEST_QUICK_MS = 60_000;
/** How much of the heartbeat timeout an answer may be held back for. */
const HELD_SHARE = 3 / 4;

const digests = new WeakMap<DeclaredTask, string>();

/** The activity that makes one attempt at a node, and records it before it answers. */
export function nodeActivity(services: Services, code: () => Compiled): (key: NodeKey) => Promise<Step> {
  return async (key) => {
    const context = Context.current();
    const { isLocal } = context.info;
    const everyMs = Math.min(HEARTBEAT_MS, (context.info.heartbeatTimeoutMs || Number.POSITIVE_INFINITY) / 3);
    const heartbeat = isLocal ? undefined : setInterval(() => context.heartbeat(), everyMs);
    let step: Step;
    try {
      step = await attempt(services, code(), key, context.cancellationSignal, isLocal);
    } catch (error) {
      if (!context.cancellationSignal.aborted) throw error;
      // Anything but a cancellation is tried again, on another worker if this one is shutting down.
      if (context.cancellationDetails?.workerShutdown)
        throw ApplicationFailure.retryable("The worker shut down.", "Worker lost");
      throw new CancelledFailure("The node was stopped.");
    } finally {
      clearInterval(heartbeat);
    }
    if (step.end && !isLocal && services.background.isRushed) answerAfterRush(services, context.info, step);
    return step;
  };
}

/**
 * The run's end is stored, so closing its workflow is less pressing than starting other runs. If the answer is lost,
 * Temporal hands the node out again after the heartbeat timeout, and it is found to be done.
 */
function answerAfterRush({ background, temporal }: Services, info: Info, step: Step): never {
  const { taskToken, heartbeatTimeoutMs = 0, workflowExecution } = info;
  const mostMs = heartbeatTimeoutMs * HELD_SHARE;
  background.addAfterRush("close a run's workflow", workflowExecution?.workflowId ?? "", mostMs, () =>
    temporal.answerActivity(taskToken, step),
  );
  throw new CompleteAsyncError();
}

async function attempt(
  services: Services,
  { tasks }: Compiled,
  key: NodeKey,
  signal: AbortSignal,
  isQuick: boolean,
): Promise<Step> {
  const handed = await throughOutages(signal, () =>
    beginNode(services, key, (name) => codeFor(tasks.get(name), key.node)),
  );
  if (handed.kind === "done") return handed.step;
  if (handed.kind === "leave")
    throw ApplicationFailure.create({ message: handed.reason, type: "Code missing", category: "BENIGN" });

  const { held } = handed;
  const job = await throughOutages(signal, () => fetchJob(services, held));
  if (isQuick) job.timeLeftMs = Math.min(job.timeLeftMs ?? LONGEST_QUICK_MS, LONGEST_QUICK_MS);
  const writer = new AttemptWriter(services, held, signal);
  const outcome = await executeNode(
    tasks.get(held.taskName) as DeclaredTask,
    job,
    nodeServices(services, held, writer, signal),
  );
  await writer.close();
  if (outcome.status === "stopped") throw new Error("The node was stopped.");

  const dirtyRows = Object.values(writer.statistics?.dirty ?? {}).reduce((sum, count) => sum + count, 0);
  const step = await throughOutages(signal, () =>
    endNode(services, held, outcome.status === "succeeded" ? { ...outcome, dirtyRows } : outcome),
  );
  if (!step) throw ApplicationFailure.retryable("The node was given to another worker.", "Superseded");
  if (outcome.status !== "failed") return eagerIfAlone(services, key.project, step);
  throw ApplicationFailure.create({
    message: outcome.error.message,
    type: NODE_FAILED,
    nonRetryable: true,
    details: [step],
    category: "BENIGN",
  });
}

function codeFor(task: DeclaredTask | undefined, node: string): WorkerCode {
  if (!task) return { digest: null, hasNode: false };
  if (!digests.has(task)) digests.set(task, codeOf(task.spec));
  return { digest: digests.get(task) as string, hasNode: task.nodes.has(node) };
}

async function fetchJob(
  { store: { sql } }: Services,
  { job: { predecessors, ...job }, releaseId, readsEvents }: Held,
): Promise<NodeJob> {
  const succeeded = predecessors.filter(({ status }) => status === "succeeded");
  const [outputs, payloads] = await Promise.all([
    outputsOf(
      sql,
      succeeded.map(({ node, outputIn }) => ({ runId: outputIn, node })),
    ),
    releaseId !== null && readsEvents ? payloadsOf(sql, releaseId) : [],
  ]);
  return {
    ...job,
    results: new Map(
      predecessors.map(({ node, status, error }) => [node, { status, error, output: outputs.get(node) }]),
    ),
    occurrences: payloads.map(({ event, period, payload }) => {
      const [project = "", name = ""] = event.split("/");
      return { event: { project, name }, period, payload };
    }),
  };
}

function nodeServices(services: Services, held: Held, writer: AttemptWriter, signal: AbortSignal): NodeServices {
  const { sql } = services.store;
  const { runId, node, job } = held;
  const patiently = <Result>(call: () => Promise<Result>): Promise<Result> => throughOutages(signal, call);
  return {
    signal,
    log: (level, message) => writer.log(level, message),
    report: (statistics) => writer.report(statistics),
    finishItem: (index, output) => writer.finishItem(index, output),
    finishedItems: () => patiently(() => loopItems(sql, held)),
    keepDirtyRows: (rows) =>
      patiently(() =>
        appendDirtyRows(
          sql,
          rows.map((row) => ({ runId, node, attempt: job.attempt, ...row })),
        ),
      ),
    sendEvent: (event, occurrence) => patiently(() => sendFromNode(services, job, event, occurrence)),
    upstream: (task) => patiently(() => upstreamRuns(services, held, task)),
    invoke: (task, run) => patiently(() => invoke(services, held, task, run)),
    notify: (channel, message) => patiently(() => queueMessage(services, held, channel, message)),
  };
}
