// A run's timeout is paused while none of its nodes is running and one is waiting for a worker.
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";

type Timeout = NonNullable<Run["details"]["timeout"]>;

/** Notes that a node was running until now, so that no earlier time counts as waiting for a worker. */
export function noteWork(ledger: Ledger, run: Run): void {
  const timeout = timeoutOf(run);
  if (timeout) ledger.addDetails(run, { timeout: { ...timeout, workedAt: ledger.now } });
}

/** Called when a worker takes a node. Extends the run's time limit by the time that it waited for one. */
export function endWaitForWorker(ledger: Ledger, run: Run): void {
  const timeout = timeoutOf(run);
  const since = timeout && waitingSince(ledger, run, timeout);
  if (!timeout || since === undefined) return;
  const moved = { ...timeout, waitedMs: timeout.waitedMs + ledger.now - since, workedAt: ledger.now };
  ledger.addDetails(run, { timeout: moved });
  ledger.runs.update(run, { limitAt: limitOf(run, moved) });
}

/** Whether the run is waiting for a worker, and began to wait before its timeout ran out. */
export function isTimeoutStopped(ledger: Ledger, run: Run): boolean {
  const timeout = timeoutOf(run);
  return timeout !== undefined && waitingSince(ledger, run, timeout) !== undefined;
}

/** Removes the time limit of a run whose timeout is paused. `endWaitForWorker` puts it back. */
export function suspendTimeLimit(ledger: Ledger, run: Run): void {
  ledger.addDetails(run, { timeout: timeoutOf(run) as Timeout });
  ledger.runs.update(run, { limitAt: null });
}

export function timeoutOf({ details, limitAt, startedAt }: Run): Timeout | undefined {
  if (details.cleanUp) return undefined;
  if (details.timeout) return details.timeout;
  if (limitAt === null || startedAt === null) return undefined;
  return { allowedMs: limitAt - startedAt, waitedMs: 0, workedAt: startedAt };
}

function limitOf(run: Run, { allowedMs, waitedMs }: Timeout): number {
  return (run.startedAt as number) + allowedMs + waitedMs;
}

function waitingSince(ledger: Ledger, run: Run, timeout: Timeout): number | undefined {
  const { unfinished } = ledger.nodes.by;
  if (unfinished.find(runId(run), "", ({ status }) => status === "running")) return undefined;
  const firstDue = unfinished.list(runId(run)).reduce((first, node) => Math.min(first, dueAt(ledger, node)), Infinity);
  const since = Math.max(firstDue, timeout.workedAt);
  return since <= ledger.now && since < limitOf(run, timeout) ? since : undefined;
}

/** When a ready node needs a worker: after its retry's delay, or once the run that it invoked has ended. */
function dueAt(ledger: Ledger, { invoked, readyAt }: NodeRun): number {
  if (invoked !== null) return ledger.run(invoked)?.endedAt ?? Infinity;
  return readyAt ?? Infinity;
}
