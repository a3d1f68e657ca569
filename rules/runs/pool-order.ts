// Which run gets a pool's next slot. Priority decides, but a run that has waited long can be overtaken only a few
// times.
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

const AGED_AFTER_MS = 600_000;
/**
 * The limit counts overtakings and not minutes, so that priority still decides most slots when a whole backlog is old.
 */
const MAX_PASSES = 3;

export function nextInPool(ledger: Ledger, project: string, pool: string): Run | undefined {
  const first = ledger.runs.by.poolQueue.find(pool, project);
  const oldest = ledger.runs.by.poolAge.find(pool, project);
  return (oldest?.details.passes ?? 0) >= MAX_PASSES ? oldest : first;
}

/** Call it before `taker` leaves the queue. */
export function countPass(ledger: Ledger, taker: Run): void {
  const oldest = ledger.runs.by.poolAge.find(taker.pool as string, taker.project);
  if (!oldest || oldest === taker || ledger.now - (oldest.queuedAt as number) < AGED_AFTER_MS) return;
  ledger.addDetails(oldest, { passes: (oldest.details.passes ?? 0) + 1 });
}
