import { runId } from "../ledger/ids.ts";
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
  const owner = lender === undefined ? undefined : ledger.run(lender);
  return owner ? borrowersOf(ledger, owner) : [];
}

export function borrowersOf(ledger: Ledger, { details: { borrowers = [] } }: Run): Run[] {
  return borrowers.flatMap((id) => ledger.run(id) ?? []);
}

/** Lets a run use the slot of one that only waits. Borrowers of one slot take turns. */
export function lendSlot(ledger: Ledger, lender: Run, run: Run): void {
  ledger.addDetails(run, { lender: runId(lender) });
  ledger.addDetails(lender, { borrowers: [...(lender.details.borrowers ?? []), runId(run)] });
}

/** A lender can end before its borrowers. One that is running then keeps the slot, and the others queue for their own. */
export function passOnSlot(ledger: Ledger, ended: Run): void {
  const { borrowers, lender } = ended.details;
  if (!borrowers) return;
  const owner = lender === undefined ? undefined : ledger.run(lender);
  for (const run of borrowersOf(ledger, ended).filter(({ stage }) => stage !== null)) {
    ledger.addDetails(run, { lender: undefined });
    if (run.stage !== "running") takeTurn(ledger, run);
    else if (owner) lendSlot(ledger, owner, run);
    else ledger.runs.update(run, { pool: ended.pool });
  }
}
