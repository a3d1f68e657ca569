// One attempt at a node: handing it to a worker, and taking its result.

import { notify } from "../alerts/notices.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Attempt, NodeRun, Run } from "../ledger/records.ts";
import type { WaitRequest } from "../ledger/wait-records.ts";
import type { Json, NodeSpec, TaskSpec } from "../manifest.ts";
import { durationInWords } from "../time/words.ts";
import type { Step } from "./dispatch.ts";
import { graphOf } from "./graph.ts";
import { isStopping } from "./outcome.ts";
import { endWaitForWorker, noteWork } from "./run-timeout.ts";
import { awaitsShares, parseShare } from "./shares.ts";
import { endShare, spreadNode } from "./spread.ts";
import { dispatchOf, endCancelledNode, settleNode, stepOf, stopInvoked } from "./step.ts";
import { beginCancel, beginWait, NO_WAIT, needsCancel, retryCancel, timeLeftAfterWait } from "./wait.ts";
import { differenceFromDeployed, mayRunCode, type WorkerDeclaration } from "./worker-declaration.ts";

/** After this many workers were lost while running a node, it is not handed to another. */
export const MAX_LOSSES = 20;
export const MAX_WAIT_FOR_CODE_MS = 3_600_000;
const MAX_REASON_LENGTH = 2000;
const WORKER_LOST = "Its worker was lost while it ran.";
/** A node that is told to wait longer than this fails, as its run would hold a slot all that time. */
const MAX_RETRY_AFTER_MS = 86_400_000;

/** What a worker has of the node's task. */
export interface WorkerCode {
  /** The digest of the task's nodes, or `null` if it lacks the task. */
  digest: string | null;
  hasNode: boolean;
  declared?: WorkerDeclaration | undefined;
}

export interface Lease {
  lease: number;
  attempt: number;
  timeLeftMs: number | null;
}

/** A worker that was found to be lost, for the run's log. */
export interface Loss {
  attempt: number;
  message: string;
}

export type Begun =
  | { kind: "go"; lease: Lease; loss?: Loss }
  | { kind: "leave"; reason: string }
  | { kind: "done"; step: Step; loss?: Loss };

/** What a failed attempt says of the next: `false` that there must be none, or how long to wait at least. */
export type RetryAdvice = false | { afterMs: number };

export type AttemptEnd =
  | { status: "succeeded"; output: Json | undefined; secrets?: string[]; dirtyRows?: number }
  | { status: "failed"; error: { message: string; timedOut: boolean }; retry?: RetryAdvice; endsWait?: boolean }
  | { status: "waiting"; wait: WaitRequest }
  | { status: "spread"; shares: number }
  | { status: "interrupted"; reason: string }
  | { status: "suspended" };

export function beginAttempt(ledger: Ledger, run: Run, spec: TaskSpec, name: string, code: WorkerCode): Begun {
  const node = graphOf(spec).nodes.get(name) as NodeSpec;
  const record = ledger.nodes.by.name.find(name, runId(run));
  if (
    !record ||
    awaitsShares(record) ||
    run.stage !== "running" ||
    isStopping(run) ||
    (record.status !== "ready" && record.status !== "running")
  ) {
    return { kind: "done", step: repeated(run) };
  }
  const { now } = ledger;
  // The worker that recorded a failure may have been lost before it could pass the delay on.
  if ((record.readyAt ?? now) > now && record.status === "ready")
    return { kind: "done", step: stepOf(run, [dispatchOf(ledger, run, node, record)]) };
  endWaitForWorker(ledger, run);
  const fail = (message: string, how: "retry" | "final", timedOut = false): Begun => ({
    kind: "done",
    step: failAttempt(ledger, run, spec, record, { message, timedOut }, how),
  });

  const lost = record.status === "running";
  // The time since the invoked run ended was spent waiting for a worker, so it does not count towards the timeout.
  const usedUntil = (record.invoked === null ? null : ledger.run(record.invoked)?.endedAt) ?? now;
  const { wait } = record;
  const unwaitedMs = node.timeoutMs === null ? null : (record.attemptAt ?? now) + node.timeoutMs - usedUntil;
  const timeLeftMs = wait ? timeLeftAfterWait(node, record) : unwaitedMs;
  const isRepeatable = node.idempotent || wait?.isRepeatable || wait?.cancelling;
  // After a wait, the attempt goes on from there.
  const startsOver = lost && !wait;
  const attempt = attemptsUsed(record) + 1;
  if (lost) noteWork(ledger, run);
  if (lost && (!isRepeatable || record.losses + 1 >= MAX_LOSSES)) {
    const message = isRepeatable
      ? `${MAX_LOSSES} workers were lost while running it.`
      : `${WORKER_LOST} It is not idempotent, so it was not run again: check its effects.`;
    const step = failAttempt(ledger, run, spec, record, { message, timedOut: false }, "final");
    return { kind: "done", step, loss: { attempt, message } };
  }
  // An attempt whose worker was lost gets its whole timeout again. Time spent waiting for an invoked run does count.
  if (!startsOver && timeLeftMs !== null && timeLeftMs <= 0) {
    const message = `It timed out after ${durationInWords(node.timeoutMs as number)}`;
    // To ask again would only extend the time that people were given.
    return fail(`${message}${wait ? `, waiting for ${wait.for}` : ""}.`, wait?.question ? "final" : "retry", true);
  }

  const task = ledger.taskOf(run);
  if (!code.hasNode && (task.removed || !graphOf(task.spec).nodes.has(name))) {
    return fail(`Node "${name}" no longer exists: a deploy removed it after this run started.`, "final");
  }
  const outdated = code.digest !== null && !mayRunCode(task, run, code.digest);
  const difference = code.declared && differenceFromDeployed(ledger, task, node, code.digest, code.declared);
  if (!code.hasNode || outdated || difference) {
    const why = difference ? ` ${difference}` : "";
    const reason = `It waits for a worker that has the deployed code of task "${task.name}".${why}`;
    if (record.reason === reason && now - (record.readyAt ?? now) > MAX_WAIT_FOR_CODE_MS) {
      return fail(`No worker had its deployed code within ${durationInWords(MAX_WAIT_FOR_CODE_MS)}.${why}`, "final");
    }
    if (record.reason !== reason) ledger.nodes.update(record, { reason, readyAt: now });
    return { kind: "leave", reason };
  }

  ledger.nodes.update(record, {
    status: "running",
    lease: record.lease + 1,
    losses: record.losses + Number(lost),
    ...(wait && record.answer && { wait: { ...wait, sawAnswer: true } }),
    ...(startsOver && { attempts: attemptsWith(ledger, record, WORKER_LOST, "worker") }),
    attemptAt: startsOver ? now : (record.attemptAt ?? now),
    readyAt: now,
    reason: null,
  });
  return {
    kind: "go",
    lease: { lease: record.lease, attempt, timeLeftMs: startsOver ? node.timeoutMs : timeLeftMs },
    ...(lost && { loss: { attempt, message: `${WORKER_LOST} It starts again, and no attempt is used up.` } }),
  };
}

/** The node's record, if `lease` is still the one that may write to it. */
export function heldNode(ledger: Ledger, run: Run, name: string, lease: number): NodeRun | undefined {
  const record = ledger.nodes.by.name.find(name, runId(run));
  return run.stage === "running" && record?.status === "running" && record.lease === lease ? record : undefined;
}

/** `undefined` if the node has been handed to another worker, whose result counts instead. */
export function endAttempt(
  ledger: Ledger,
  run: Run,
  spec: TaskSpec,
  name: string,
  lease: number,
  end: AttemptEnd,
): Step | undefined {
  const record = heldNode(ledger, run, name, lease);
  if (!record)
    return run.stage === null || ledger.nodes.by.name.find(name, runId(run))?.lease === lease
      ? repeated(run)
      : undefined;
  noteWork(ledger, run);
  if (end.status === "failed" && end.endsWait && record.wait && !record.wait.cancelling)
    ledger.nodes.update(record, { wait: { ...record.wait, isCancellable: false } });
  if (end.status === "failed")
    return failAttempt(ledger, run, spec, record, end.error, end.retry === false ? "final" : (end.retry ?? "retry"));
  const node = graphOf(spec).nodes.get(name) as NodeSpec;
  if (end.status === "interrupted") {
    const attempts = attemptsWith(ledger, record, end.reason, "process");
    ledger.nodes.update(record, { status: "ready", attempts, ...(!record.wait && { attemptAt: null }) });
    return stepOf(run, [dispatchOf(ledger, run, node, record)]);
  }
  if (record.wait?.cancelling) return endCancel(ledger, run, spec, record);
  if (end.status === "spread") return spreadNode(ledger, run, spec, record, end.shares);
  if (end.status === "waiting") {
    beginWait(ledger, node, record, end.wait);
    return stepOf(run, [dispatchOf(ledger, run, node, record)]);
  }
  if (end.status === "suspended") {
    const invoked = ledger.run(record.invoked ?? "");
    ledger.nodes.update(record, {
      status: "ready",
      reason: invoked ? `It waits for ${ledger.taskOf(invoked).name} ${invoked.period}, which it invoked.` : null,
    });
    return stepOf(run, [{ ...dispatchOf(ledger, run, node, record), ...(invoked?.stage && { suspended: true }) }]);
  }

  const { output, secrets, dirtyRows } = end;
  if (output !== undefined) ledger.appended.outputs.push({ runId: record.runId, node: name, output, secrets });
  if (dirtyRows)
    notify(
      ledger,
      ledger.taskOf(run),
      ["dirty-rows"],
      run,
      "had dirty rows",
      `Node "${name}" set ${dirtyRows} rows aside.`,
    );
  const branches = graphOf(spec)
    .successors.get(name)
    ?.some(({ edge }) => edge.when !== null);
  return settle(ledger, run, spec, record, {
    status: "succeeded",
    attempts: attemptsWith(ledger, record, null),
    timedOut: false,
    chose: branches && typeof output === "string" ? output : null,
  });
}

/** Fails the attempt, after it has cancelled what it started. A retry must not run beside that. */
function failAttempt(
  ledger: Ledger,
  run: Run,
  spec: TaskSpec,
  record: NodeRun,
  error: { message: string; timedOut: boolean },
  how: "retry" | "final" | { afterMs: number },
): Step {
  if (record.wait?.cancelling) {
    if (how === "final" || !retryCancel(ledger, record, error.message.slice(0, MAX_REASON_LENGTH)))
      return endCancel(ledger, run, spec, record, error.message);
  } else if (needsCancel(record)) beginCancel(ledger, record, { ...error, isFinal: how === "final" });
  else return recordFailure(ledger, run, spec, record, error, how);
  return stepOf(run, [dispatchOf(ledger, run, graphOf(spec).nodes.get(record.name) as NodeSpec, record)]);
}

/** `error` is why it could not cancel, if it could not. */
function endCancel(ledger: Ledger, run: Run, spec: TaskSpec, record: NodeRun, error?: string): Step {
  const failure = record.wait?.cancelling?.failure;
  const leftOver = error && `It could not cancel ${record.wait?.for}, which may still run: ${error}`;
  if (!failure) return endCancelledNode(ledger, run, spec, record, leftOver?.slice(0, MAX_REASON_LENGTH));
  const message = leftOver ? `${failure.message.slice(0, MAX_REASON_LENGTH / 2)} ${leftOver}` : failure.message;
  const how = failure.isFinal || leftOver ? "final" : "retry";
  return recordFailure(ledger, run, spec, record, { message, timedOut: failure.timedOut }, how);
}

function recordFailure(
  ledger: Ledger,
  run: Run,
  spec: TaskSpec,
  record: NodeRun,
  error: { message: string; timedOut: boolean },
  how: "retry" | "final" | { afterMs: number },
): Step {
  const node = graphOf(spec).nodes.get(record.name) as NodeSpec;
  const reason = error.message.slice(0, MAX_REASON_LENGTH);
  const used = attemptsUsed(record) + 1;
  const attempts = attemptsWith(ledger, record, reason);
  const ended = { attempts, reason, timedOut: error.timedOut };
  stopInvoked(ledger, record);
  const { retry } = node;
  const askedMs = typeof how === "object" && how.afterMs > 0 ? how.afterMs : 0;
  if (how === "final" || askedMs > MAX_RETRY_AFTER_MS || used >= retry.attempts || isStopping(run)) {
    return settle(ledger, run, spec, record, { status: "failed", ...ended });
  }
  const backoffMs = Math.min(retry.delayMs * retry.backoff ** (used - 1), Math.max(retry.maxDelayMs, retry.delayMs));
  const delayMs = Math.round(Math.max(backoffMs, askedMs));
  ledger.nodes.update(record, {
    status: "ready",
    ...ended,
    readyAt: ledger.now + delayMs,
    attemptAt: null,
    losses: 0,
    invoked: null,
    ...NO_WAIT,
  });
  const text = `Attempt ${used} of ${retry.attempts} at node "${node.name}" failed: ${reason}`;
  notify(ledger, ledger.taskOf(run), ["retry"], run, "is being retried", text);
  return stepOf(run, [dispatchOf(ledger, run, node, record)]);
}

const settle: typeof settleNode = (ledger, run, spec, record, end) =>
  (parseShare(record.name) ? endShare : settleNode)(ledger, run, spec, record, end);

function attemptsWith(
  { now }: Ledger,
  record: NodeRun,
  error: string | null,
  lost?: Attempt["lost"],
): NodeRun["attempts"] {
  return [...record.attempts, { startedAt: record.attemptAt ?? now, endedAt: now, error, ...(lost && { lost }) }];
}

function attemptsUsed({ attempts }: NodeRun): number {
  return attempts.filter(({ lost }) => !lost).length;
}

/** Gives the same answer again to a repeated call, since the first answer may not have arrived. */
function repeated(run: Run): Step {
  const step = stepOf(run, []);
  return step.end || isStopping(run) ? step : { ...step, more: true };
}
