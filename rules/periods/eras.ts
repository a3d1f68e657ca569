// An era is the time between two deploys that changed which periods a task has.
import type { Coverage } from "../time/coverage.ts";
import { DAY } from "../time/days.ts";
import { comparePeriods } from "../time/period.ts";
import type { Expected, Timeline } from "./expected.ts";

/**
 * A period belongs to the era in which it falls due. If a deploy moves a period's time into the past, the period is
 * still expected. Its dependants then see it as skipped, and do not fall back on an earlier period's data.
 */
export function acrossEras(
  eras: NonNullable<Timeline["eras"]>,
  select: (timeline: Timeline) => Expected[],
): Expected[] {
  // A period is looked up in earlier eras by its key. If their zone differs, `select` might not find it there.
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

/**
 * A period covers what it did when it fell due, so a day stays a day after its task has become monthly.
 * But if only `covers` was changed, the new value holds for the past too, so that a backfill can correct it.
 */
export function coverageAcrossEras(
  eras: NonNullable<Timeline["eras"]>,
  current: Timeline,
  key: string,
): Coverage | undefined {
  const then = eras.find(({ timeline, until }) => (timeline.find(key)?.at ?? until) < until)?.timeline ?? current;
  const period = current.find(key);
  if (then === current || !period) return then.coverage(key);
  const keysAround = (timeline: Timeline): string =>
    timeline
      .periods({ start: period.start - 32 * DAY, end: period.start + 32 * DAY })
      .map((each) => each.key)
      .join();
  return (keysAround(then) === keysAround(current) ? current : then).coverage(key);
}
