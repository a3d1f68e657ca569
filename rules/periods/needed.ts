// Which periods of an input one period of a trigger needs, when either of them may cover more than its key's day.
import { type Coverage, coveredSpan, isSameCoverage } from "../time/coverage.ts";
import { GRAIN_LENGTH, type Period } from "../time/period.ts";
import type { Window } from "./cadence.ts";
import type { Expected, Timeline } from "./expected.ts";
import { periodsInSpan, periodsInWindow, windowSpan } from "./windows.ts";

/** A period of a trigger, and how it looks at one input. */
export interface Need {
  period: Period;
  coverage: Coverage | undefined;
  zone: string;
  window: Window | null;
}

/** The period with the start and end that its runs see. Windows are counted from this. */
export function coveredPeriod({ period, coverage, zone }: Omit<Need, "window">): Period {
  return coverage ? { key: period.key, ...coveredSpan(coverage, zone) } : period;
}

/**
 * A monthly input that fires on 5 March has the key 4 March, but holds February's data. So a window is compared with
 * the dates that the input covers. The exception is a daily period that waits with no window: it matches by key, and so
 * reads the newest month.
 */
export function matchesByCoverage(input: Timeline, { coverage, window }: Need): boolean {
  return input.maxCoverageDistance > 0 && (coverage !== undefined || window !== null);
}

/** The last of `periodsNeeded`, without listing all the minutes of a week to find it. */
export function lastNeeded(input: Timeline, need: Need): Expected | undefined {
  const { zone, window } = need;
  const goesByInstant = input.grain !== "day" && !input.eras && !matchesByCoverage(input, need);
  if (goesByInstant && typeof window?.unit !== "object") {
    const { start, end } = windowSpan(coveredPeriod(need), zone, window);
    const last = input.periods({ start: Math.max(start, end - GRAIN_LENGTH[input.grain]), end }).at(-1);
    if (last) return last;
  }
  return periodsNeeded(input, need).at(-1);
}

export function periodsNeeded(input: Timeline, need: Need): Expected[] {
  const { period, coverage, zone, window } = need;
  const own = coveredPeriod(need);
  const byKey = periodsInWindow(input, own, zone, window);
  if (!matchesByCoverage(input, need)) return byKey;

  const twin = window ? undefined : input.find(period.key);
  if (twin && isSameCoverage(input.coverage(twin.key), coverage)) return [twin];

  const { start, end } = windowSpan(own, zone, window);
  const distance = input.maxCoverageDistance;
  const keysInWindow = new Set(byKey.map(({ key }) => key));
  // Several periods may cover the same month, as in a daily month-to-date report. If one of them has its key in the
  // window, those with keys outside it are not needed.
  const coveredAlready = new Set(byKey.map(({ key }) => input.coverage(key)?.firstDay));
  return periodsInSpan(input, { start: start - distance, end: end + distance }, zone).filter(({ key }) => {
    const covered = input.coverage(key);
    if (!covered) return keysInWindow.has(key);
    const span = coveredSpan(covered, zone);
    return span.start < end && span.end > start && (keysInWindow.has(key) || !coveredAlready.has(covered.firstDay));
  });
}
