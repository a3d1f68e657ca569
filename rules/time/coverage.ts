// With `covers`, a run's period is a whole week, month, quarter or year. Its key stays one date, by which periods are
// ordered and found, so what it covers is kept beside the key's own day.
import type { ScheduleSpec } from "../manifest.ts";
import { longestOffRun } from "./calendar.ts";
import { DAY, firstOfMonth, firstOfWeek, firstOfYear, partsOfDay } from "./days.ts";
import type { Span } from "./period.ts";
import { startOfDay } from "./zone.ts";

export type CoveredUnit = NonNullable<ScheduleSpec["covers"]>;

/** It is counted in days, so that it is the same dates in every zone. */
export interface Coverage {
  unit: CoveredUnit;
  firstDay: number;
  /** Excluded. */
  endDay: number;
}

const FIRST_OF = { week: firstOfWeek, month: firstOfMonth, quarter: firstOfQuarter, year: firstOfYear };
export const MAX_DAYS_IN: Record<CoveredUnit, number> = { week: 7, month: 31, quarter: 92, year: 366 };

function firstOfQuarter(day: number, count: number): number {
  return firstOfMonth(day, 3 * count - ((partsOfDay(day).month - 1) % 3));
}

/** The week, month, quarter or year that is `count` after the one holding `day`. */
export function coverageOf(unit: CoveredUnit, day: number, count = 0): Coverage {
  return { unit, firstDay: FIRST_OF[unit](day, count), endDay: FIRST_OF[unit](day, count + 1) };
}

export function coveredSpan({ firstDay, endDay }: Coverage, zone: string): Span {
  return { start: startOfDay(firstDay, zone), end: startOfDay(endDay, zone) };
}

export function isSameCoverage(a: Coverage | undefined, b: Coverage | undefined): boolean {
  return a?.firstDay === b?.firstDay && a?.endDay === b?.endDay;
}

/** The furthest, in ms, that anything which a period covers can lie from its key. It is 0 without `covers`. */
export function maxCoverageDistance({ covers, calendar, roll }: ScheduleSpec): number {
  if (!covers) return 0;
  const rolled = calendar && roll !== "skip" ? longestOffRun(calendar) : 0;
  return (2 * MAX_DAYS_IN[covers] + rolled + 1) * DAY;
}
