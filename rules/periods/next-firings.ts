import { comparePeriods } from "../time/period.ts";
import type { Due, Timetable } from "../time/timetable.ts";

const YEARS_AHEAD = 10;

/** A task's first `count` firings at or after `from`, given a timetable for each of its triggers. */
export function nextFirings(timetables: Timetable[], from: number, count: number): Due[] {
  const horizon = new Date(from);
  horizon.setUTCFullYear(horizon.getUTCFullYear() + YEARS_AHEAD);
  const found = new Map<string, Due>();
  for (const timetable of timetables) {
    const others = timetables.filter((other) => other !== timetable);
    let taken = 0;
    for (const due of timetable.firings(from, horizon.getTime())) {
      // Only the first firing for a period makes a run.
      if (others.some((other) => (other.find(due.key)?.at ?? due.at) < due.at)) continue;
      found.set(due.key, due);
      taken++;
      if (taken === count) break;
    }
  }
  return [...found.values()].sort((a, b) => a.at - b.at || comparePeriods(a, b)).slice(0, count);
}
