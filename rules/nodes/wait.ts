// A node that waits is `ready`, with a later `readyAt`. So it holds only a row here, and a timer in Temporal.
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun } from "../ledger/records.ts";
import type { Cancelling, Wait, WaitRequest } from "../ledger/wait-records.ts";
import type { NodeSpec } from "../manifest.ts";
import { DAY, MINUTE } from "../time/days.ts";

/** A wait without an end still needs a timer. */
const LONGEST_WAIT_MS = 3650 * DAY;
/** How long a call to cancel may take, and the least time that a node has to act on its answer. */
export const CLOSING_CALL_MS = MINUTE;
export const CANCEL_TRIES = 5;
const FIRST_CANCEL_DELAY_MS = 5000;

/** What each attempt starts with. */
export const NO_WAIT = { wait: null, answer: null, callbackHashes: null } as const;

export function beginWait(ledger: Ledger, node: NodeSpec, record: NodeRun, { delayMs, ...request }: WaitRequest): void {
  const { now } = ledger;
  const until = delayMs === null ? null : now + delayMs;
  // A callback can come while the node is still at work.
  const isAnswered = record.answer !== null && !record.wait?.sawAnswer;
  const dueAt = isAnswered ? now : (until ?? now + LONGEST_WAIT_MS);
  ledger.nodes.update(record, {
    status: "ready",
    wait: { ...request, since: record.wait?.since ?? now, until },
    readyAt: Math.min(dueAt, timeoutAt(node, record) ?? dueAt),
    losses: 0,
    ...(!isAnswered && { answer: null }),
  });
}

export function timeoutAt({ timeoutMs }: NodeSpec, { attemptAt }: NodeRun): number | null {
  return timeoutMs === null || attemptAt === null ? null : attemptAt + timeoutMs;
}

/** How long the next call of a waiting node may take. The time since it fell due was spent waiting for a worker. */
export function timeLeftAfterWait(node: NodeSpec, record: NodeRun): number | null {
  if (record.wait?.cancelling) return CLOSING_CALL_MS;
  const endsAt = timeoutAt(node, record);
  if (endsAt === null) return null;
  const leftMs = endsAt - (record.readyAt as number);
  return record.answer ? Math.max(leftMs, CLOSING_CALL_MS) : leftMs;
}

/** Whether something that the node started may still be running. A callback says that it has ended. */
export function needsCancel({ wait, answer }: NodeRun): boolean {
  return wait?.isCancellable === true && answer === null;
}

export function beginCancel(ledger: Ledger, record: NodeRun, failure: Cancelling["failure"]): void {
  const wait = { ...(record.wait as Wait), cancelling: { failure, failedTries: 0, since: ledger.now } };
  ledger.nodes.update(record, { status: "ready", wait, readyAt: ledger.now, losses: 0 });
}

/** After a call to cancel has failed: arranges another, or says that there will be none. */
export function retryCancel(ledger: Ledger, record: NodeRun, error: string): boolean {
  const wait = record.wait as Wait;
  const cancelling = wait.cancelling as Cancelling;
  const { failedTries } = cancelling;
  if (failedTries + 1 >= CANCEL_TRIES) return false;
  ledger.nodes.update(record, {
    status: "ready",
    wait: {
      ...wait,
      note: `The last try failed: ${error}`,
      cancelling: { ...cancelling, failedTries: failedTries + 1 },
    },
    readyAt: ledger.now + FIRST_CANCEL_DELAY_MS * 2 ** failedTries,
  });
  return true;
}

/** The node's wait, unless it has ended. */
export function openWait({ status, wait }: NodeRun): Wait | null {
  return status === "ready" || status === "running" ? wait : null;
}

/** Continues "It waits for". */
export function awaited(wait: Wait): string {
  return wait.cancelling ? `the cancellation of ${wait.for}` : wait.for;
}

/** Since when it has waited for what `awaited` names. */
export function awaitedSince({ cancelling, since }: Wait): number {
  return cancelling?.since ?? since;
}
