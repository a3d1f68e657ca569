// One attempt at a node: handing it to a worker, and taking its result.
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import type { Json, NodeSpec, TaskSpec } from "../manifest.ts";
import { notify } from "../notices.ts";
import { durationInWords } from "../time/words.ts";
import type { Step } from "./dispatch.ts";
import { graphOf } from "./graph.ts";
import { dispatchOf, settleNode, stepOf, stopInvoked } from "./step.ts";

/** A node that takes this many workers down with it is not handed to another. */
export const MOST_LOSSES = 20;
export const LONGEST_WAIT_FOR_CODE_MS = 3_600_000;
const LONGEST_REASON = 2000;

/** What a worker has of the node's task. */
export interface WorkerCode {
  /** The digest of the task's nodes, or `null` if it lacks the task. */
  digest: string | null;
  hasNode: boolean;
}

export interface Lease {
  lease: number;
  attempt: number;
  timeLeftMs: number | null;
}

export type Begun = { kind: "go"; lease: Lease } | { kind: "leave"; reason: string } | { kind: "done"; step: Step };

export type AttemptEnd =
  | { status: "succeeded"; output: Json | undefined; dirtyRows?: number }
  | { status: "failed"; error: { message: string; timedOut: boolean } }
  | { status: "suspended" };

export function beginAttempt(ledger: Ledger, run: Run, spec: TaskSpec, name: string, code: WorkerCode): Begun {
  const node = graphOf(spec).nodes.get(name) as NodeSpec;
  const record = ledger.nodes.by.name.find(name, runId(run));
  if (
    !record ||
    run.stage !== "running" ||
    run.details.stop ||
    (record.status !== "ready" && record.status !== "running")
  ) {
    return { kind: "done", step: repeated(run) };
  }
  const { now } = ledger;
  // The worker that recorded a failure may have been lost before it could pass the delay on.
  if ((record.readyAt ?? now) > now && record.status === "ready")
    return { kind: "done", step: stepOf(run, [dispatchOf(ledger, run, node, record)]) };
  const fail = (message: string, how: "retry" | "final", timedOut = false): Begun => ({
    kind: "done",
    step: failAttempt(ledger, run, spec, record, { message, timedOut }, how),
  });

  const lost = record.status === "running";
  const timeLeftMs = node.timeoutMs === null ? null : (record.attemptAt ?? now) + node.timeoutMs - now;
  if (lost && !node.idempotent) {
    return fail(
      "Its worker was lost while it ran. It is not idempotent, so it was not run again: check its effects.",
      "final",
    );
  }
  if (lost && record.losses + 1 >= MOST_LOSSES)
    return fail(`${MOST_LOSSES} workers were lost while running it.`, "final");
  // A lost worker uses up no attempt, and so no time; waiting for an invoked run does.
  if (!lost && timeLeftMs !== null && timeLeftMs <= 0)
    return fail(`It timed out after ${durationInWords(node.timeoutMs as number)}.`, "retry", true);

  const task = ledger.taskOf(run);
  if (!code.hasNode && (task.removed || !graphOf(task.spec).nodes.has(name))) {
    return fail(`Node "${name}" no longer exists: a deploy removed it after this run started.`, "final");
  }
  // A run that started before a deploy may go on with the code that it started with.
  const outdated = code.digest !== null && task.code.indexOf(code.digest) > 0 && run.version === task.version;
  if (!code.hasNode || outdated) {
    const reason = `It waits for a worker that has the deployed code of task "${task.name}".`;
    if (record.reason === reason && now - (record.readyAt ?? now) > LONGEST_WAIT_FOR_CODE_MS) {
      return fail(`No worker had its deployed code within ${durationInWords(LONGEST_WAIT_FOR_CODE_MS)}.`, "final");
    }
    if (record.reason !== reason) ledger.nodes.update(record, { reason, readyAt: now });
    return { kind: "leave", reason };
  }

  ledger.nodes.update(record, {
    status: "running",
    lease: record.lease + 1,
    losses: record.losses + Number(lost),
    attemptAt: lost ? now : (record.attemptAt ?? now),
    readyAt: now,
    reason: null,
  });
  return {
    kind: "go",
    lease: { lease: record.lease, attempt: record.attempts.length + 1, timeLeftMs: lost ? node.timeoutMs : timeLeftMs },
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
  if (end.status === "failed") return failAttempt(ledger, run, spec, record, end.error, "retry");
  const node = graphOf(spec).nodes.get(name) as NodeSpec;
  if (end.status === "suspended") {
    const invoked = ledger.run(record.invoked ?? "");
    ledger.nodes.update(record, {
      status: "ready",
      reason: invoked ? `It waits for ${ledger.taskOf(invoked).name} ${invoked.period}, which it invoked.` : null,
    });
    return stepOf(run, [{ ...dispatchOf(ledger, run, node, record), ...(invoked?.stage && { suspended: true }) }]);
  }

  const { output, dirtyRows } = end;
  if (output !== undefined) ledger.appended.outputs.push({ runId: record.runId, node: name, output });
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
  return settleNode(ledger, run, spec, record, {
    status: "succeeded",
    attempts: attemptsWith(ledger, record, null),
    timedOut: false,
    chose: branches && typeof output === "string" ? output : null,
  });
}

function failAttempt(
  ledger: Ledger,
  run: Run,
  spec: TaskSpec,
  record: NodeRun,
  error: { message: string; timedOut: boolean },
  how: "retry" | "final",
): Step {
  const node = graphOf(spec).nodes.get(record.name) as NodeSpec;
  const reason = error.message.slice(0, LONGEST_REASON);
  const attempts = attemptsWith(ledger, record, reason);
  const ended = { attempts, reason, timedOut: error.timedOut };
  stopInvoked(ledger, record);
  const { retry } = node;
  if (how === "final" || attempts.length >= retry.attempts || run.details.stop) {
    return settleNode(ledger, run, spec, record, { status: "failed", ...ended });
  }
  const delayMs = Math.round(
    Math.min(retry.delayMs * retry.backoff ** (attempts.length - 1), Math.max(retry.maxDelayMs, retry.delayMs)),
  );
  ledger.nodes.update(record, {
    status: "ready",
    ...ended,
    readyAt: ledger.now + delayMs,
    attemptAt: null,
    losses: 0,
    invoked: null,
  });
  const text = `Attempt ${attempts.length} of ${retry.attempts} at node "${node.name}" failed: ${reason}`;
  notify(ledger, ledger.taskOf(run), ["retry"], run, "is being retried", text);
  return stepOf(run, [dispatchOf(ledger, run, node, record)]);
}

function attemptsWith({ now }: Ledger, record: NodeRun, error: string | null): NodeRun["attempts"] {
  return [...record.attempts, { startedAt: record.attemptAt ?? now, endedAt: now, error }];
}

/** The answer to a call that was already answered, when that answer may not have arrived. */
function repeated(run: Run): Step {
  const step = stepOf(run, []);
  return step.end || run.details.stop ? step : { ...step, more: true };
}
