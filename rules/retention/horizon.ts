// How far retention has come, so that a period whose records are gone neither fires again nor reuses an id.
import type { Event, Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Horizon } from "../ledger/records.ts";
import { DAY } from "../time/days.ts";
import type { Period } from "../time/period.ts";

/** Nothing younger is ever removed. It is above the three days by which a deploy can move a firing. */
export const SHORTEST_RETENTION_MS = 7 * DAY;

/** The horizon of a task or an event, if the period lies behind it. Recent periods cost no read. */
export function horizonOver(ledger: Ledger, { id }: Task | Event, { start }: Period): Horizon | undefined {
  if (start >= ledger.now - SHORTEST_RETENTION_MS) return undefined;
  const horizon = ledger.horizons.by.subject.find(`${id}`);
  return horizon && start <= horizon.through ? horizon : undefined;
}

export function moveHorizon(
  ledger: Ledger,
  { id }: Task | Event,
  removed: { periodStart: number; number: number },
): void {
  const fresh = { subject: `${id}`, through: removed.periodStart, number: removed.number };
  const horizon = ledger.horizons.by.subject.find(fresh.subject) ?? ledger.horizons.insert(fresh);
  ledger.horizons.update(horizon, {
    through: Math.max(horizon.through, fresh.through),
    number: Math.max(horizon.number, fresh.number),
  });
}
