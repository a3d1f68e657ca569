import type { Expected, Timeline } from "./expected.ts";
import { comparePeriods } from "./time/period.ts";

/**
 * A period belongs to the era in which it falls due. One that a change moved into the past is expected too, so that
 * its dependants see it skipped and do not fall back on an earlier period's data.
 */
export function acrossEras(
  eras: NonNullable<Timeline["eras"]>,
  select: (timeline: Timeline) => Expected[],
): Expected[] {
  const found = new Map<string, Expected>();
  let from = Number.NEGATIVE_INFINITY;
  let ahead = new Set<string>();
  for (const { timeline, until } of eras) {
    const stillAhead = new Set<string>();
    for (const period of select(timeline)) {
      if (period.at >= until) stillAhead.add(period.key);
      else if (!found.has(period.key) && (period.at >= from || ahead.has(period.key))) found.set(period.key, period);
    }
    ahead = stillAhead;
    from = until;
  }
  return [...found.values()].sort(comparePeriods);
}
