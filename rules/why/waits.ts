// What `why` says of a run whose nodes wait.
import type { NodeRun } from "../ledger/records.ts";
import type { Wait } from "../ledger/wait-records.ts";
import { isAsking } from "../nodes/answer.ts";
import { awaited, awaitedSince } from "../nodes/wait.ts";

/** The waiting node that most needs attention. One that is due waits for a worker instead, which is another reason. */
export function chiefWait(unfinished: NodeRun[], now: number): NodeRun | undefined {
  const waiting = unfinished.filter(
    ({ wait, status, readyAt }) => wait && (status === "running" || (readyAt ?? 0) > now),
  );
  const asking = waiting.find(isAsking);
  const isStuck = unfinished.some(({ status, readyAt }) => status === "ready" && (readyAt ?? 0) <= now);
  return asking ?? (isStuck ? undefined : (waiting.find(({ wait }) => wait?.note) ?? waiting[0]));
}

/** Continues a sentence whose subject is the run. */
export function waitInWords(record: NodeRun, unfinished: NodeRun[], instant: (at: number) => string): string {
  const wait = record.wait as Wait;
  const others = unfinished.filter((other) => other.wait).length - 1;
  const hasNext = wait.until !== null && !wait.cancelling && record.status === "ready";
  return [
    `is running, and node "${record.name}" waits for ${awaited(wait)}, since ${instant(awaitedSince(wait))}.`,
    hasNext && `It ${wait.isSkippable ? "goes on" : "looks again"} at ${instant(wait.until as number)}.`,
    wait.note,
    others > 0 && `${others} more ${others === 1 ? "node waits" : "nodes wait"} too.`,
  ]
    .filter(Boolean)
    .join(" ");
}
