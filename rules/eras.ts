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
  // Earlier eras are asked by key: in another zone, the same period may lie outside what `select` picks.
  const fallsIn = (index: number, period: Expected | undefined): boolean => {
    const previous = eras[index - 1];
    if (!period || period.at >= (eras[index]?.until as number)) return false;
    if (!previous || period.at >= previous.until) return true;
    return (previous.timeline.find(period.key)?.at ?? Number.NEGATIVE_INFINITY) >= previous.until;
  };
  const fellEarlier = (index: number, { key }: Expected): boolean =>
    eras.slice(0, index).some(({ timeline }, earlier) => fallsIn(earlier, timeline.find(key)));
  return eras
    .flatMap(({ timeline }, index) =>
      select(timeline).filter((each) => fallsIn(index, each) && !fellEarlier(index, each)),
    )
    .sort(comparePeriods);
}
