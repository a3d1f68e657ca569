import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

/** Notes that this run, or one behind it, may be able to move on. `admit` decides, once all else has happened. */
export function takeTurn(ledger: Ledger, run: Run): void {
  const task = ledger.taskOf(run);
  const periods = ledger.turns.get(task);
  if (periods) periods.push(run.period);
  else ledger.turns.set(task, [run.period]);
}

/** The runs that take turns in the slot that this one has borrowed. */
export function fellowBorrowers(ledger: Ledger, { details: { lender } }: Run): Run[] {
  const ids = lender === undefined ? undefined : ledger.run(lender)?.details.borrowers;
  return ids?.flatMap((id) => ledger.run(id) ?? []) ?? [];
}
