import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

/**
 * Notes that this run, or one queued behind it, may now be able to start. `admit` decides at the end of the transition.
 */
export function takeTurn(ledger: Ledger, run: Run): void {
  const task = ledger.taskOf(run);
  const periods = ledger.turns.get(task);
  if (periods) periods.push(run.period);
  else ledger.turns.set(task, [run.period]);
}

/** The runs that take turns in the slot that this one has borrowed. */
export function runsSharingSlot(ledger: Ledger, { details: { lender } }: Run): Run[] {
  const ids = lender === undefined ? undefined : ledger.run(lender)?.details.borrowers;
  return ids?.flatMap((id) => ledger.run(id) ?? []) ?? [];
}
