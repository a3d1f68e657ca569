import type { CalendarSpec, Grain, Unit } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { addOnDays, MAX_OFF_DAYS, unknownDayFault } from "./calendar.ts";
import { type Coverage, type CoveredUnit, coverageOf, coveredSpan, MAX_DAYS_IN } from "./coverage.ts";
import { DAY, dayOfDate, firstOfMonth, HOUR, partsOfDay } from "./days.ts";
import { formatWall, showsDay, showsHourWithoutOffset } from "./format.ts";
import {
  coarser,
  GRAIN_LENGTH,
  grainOf,
  isSecondPass,
  keyOfWall,
  type Period,
  periodAt,
  periodOfKey,
  unitAt,
  wallOfKey,
} from "./period.ts";
import { spanOver } from "./window.ts";
import { dayAt, offsetAt, startOfWall, wallAt } from "./zone.ts";

/** A unit of time, or a calendar, whose unit is its on days. */
export type PeriodUnit = Unit | { spec: CalendarSpec };

/** The period that a run is for. */
export interface RunPeriod {
  key: string;
  start: Date;
  /** Excluded. */
  end: Date;
  /** This period moved by `count` units, or by `count` times its own length. */
  shift(count: number, unit?: PeriodUnit): RunPeriod;
  /** Whole units, counted from the one that holds this period's start: `over("month", 0)` is its month. */
  over(unit: PeriodUnit, from: number, to?: number): { start: Date; end: Date };
  /**
   * The key's local time by a pattern such as `yyyyMMdd` or `'dt='yyyy-MM-dd HH`.
   * With `covers`, a pattern that has no day, such as `yyyy-MM`, names the month or year that is covered.
   */
  format(pattern: string): string;
}

const UNITS: Unit[] = ["minute", "hour", "day", "week", "month", "year"];
const MAX_UNITS = 1_000_000;

/** A period as users' code is given it, with dates and arithmetic in the zone. */
export function runPeriod(period: Period, zone: string): RunPeriod {
  return {
    key: period.key,
    start: new Date(period.start),
    end: new Date(period.end),
    shift(count, unit) {
      checkCount("shift", count);
      if (count === 0) return runPeriod(period, zone);
      return runPeriod(shifted(period, count, unit === undefined ? undefined : readUnit(unit), zone), zone);
    },
    over(unit, from, to = from) {
      checkCount("over", from);
      checkCount("over", to);
      if (to < from)
        throw new Refusal(
          "invalid",
          `period.over() ends (${to}) before it starts (${from}). Give the earlier one first.`,
        );
      const { start, end } = spanOver(period.start, zone, readUnit(unit), from, to);
      if (typeof unit === "object") checkKnown(unit.spec, dayAt(start, zone), dayAt(end - 1, zone));
      return { start: new Date(start), end: new Date(end) };
    },
    format(pattern) {
      const coverage = coverageIn(period, zone);
      const key = coverage && !showsDay(pattern) ? nearestCovered(period.key, coverage) : period.key;
      const { start } = coverage ? periodOfKey(key, zone) : period;
      const text = formatWall(wallOfKey(key), offsetAt(start, zone), pattern);
      if (isSecondPass(period.key) && showsHourWithoutOffset(pattern)) throw sharedName(period.key, pattern, text);
      return text;
    },
  };
}

/** The close of February may have a key in March, and must not be filed under March. */
function nearestCovered(key: string, { firstDay, endDay }: Coverage): string {
  return keyOfWall(Math.min(Math.max(dayOfDate(key), firstDay), endDay - 1) * DAY, "day");
}

/** A file or a partition of that name would silently replace the one that the first pass wrote. */
function sharedName(key: string, pattern: string, text: string): Refusal {
  return new Refusal(
    "invalid",
    `The clocks went back, so the date pattern "${pattern}" gives "${text}" both for ${key} and for its first pass. Add XXX to the pattern, or use period.key.`,
  );
}

function checkCount(method: string, count: number): void {
  if (Number.isInteger(count) && Math.abs(count) <= MAX_UNITS) return;
  throw new Refusal("invalid", `period.${method}() takes whole numbers of up to ${MAX_UNITS} units, not ${count}.`);
}

function checkKnown(calendar: CalendarSpec, firstDay: number, lastDay: number): void {
  const fault = unknownDayFault(calendar, lastDay) ?? unknownDayFault(calendar, firstDay);
  if (fault) throw new Refusal("invalid", fault);
}

function readUnit(unit: PeriodUnit): Unit | CalendarSpec {
  if (typeof unit === "object") return unit.spec;
  if (UNITS.includes(unit)) return unit;
  throw new Refusal("invalid", `"${unit}" is not a unit. Use a calendar or one of ${UNITS.join(", ")}.`);
}

function shifted(period: Period, count: number, unit: Unit | CalendarSpec | undefined, zone: string): Period {
  const coverage = coverageIn(period, zone);
  if (!coverage) return unit ? byUnit(period, count, unit, zone) : byOwnLength(period, count, zone);
  const by = unit ?? coverage.unit;
  const keepsLength =
    by === "quarter" ||
    ((by === "week" || by === "month" || by === "year") && MAX_DAYS_IN[by] >= MAX_DAYS_IN[coverage.unit]);
  if (!keepsLength) return byUnit(periodOfKey(period.key, zone), count, by, zone);

  const moved = coverageOf(coverage.unit, dayAfter(coverage.firstDay, count, by));
  const keyDay = dayOfDate(period.key);
  // A week's key keeps its weekday, and a key on the last day that is covered stays on the last day.
  const keepsDistance = coverage.unit === "week" || keyDay === coverage.endDay - 1;
  const movedKeyDay = keepsDistance ? moved.endDay + keyDay - coverage.endDay : dayAfter(keyDay, count, by);
  return { key: keyOfWall(movedKeyDay * DAY, "day"), ...coveredSpan(moved, zone) };
}

/** Only `covers` makes a period with a day's key as long as a week. */
function coverageIn({ key, start, end }: Period, zone: string): Coverage | undefined {
  const days = Math.round((end - start) / DAY);
  if (grainOf(key) !== "day" || days < MAX_DAYS_IN.week) return undefined;
  const unit = (["week", "month", "quarter"] as const).find((each) => days <= MAX_DAYS_IN[each]) ?? "year";
  return coverageOf(unit, dayAt(start, zone));
}

/** Periods of up to an hour move in real time, and longer ones by the wall clock, as their schedules do. */
function byOwnLength(period: Period, count: number, zone: string): Period {
  const grain = grainOf(period.key);
  if (!isInRealTime(period, zone)) return byWallClock(period, count * lengthOf(period, zone), zone);
  return inRealTime(period, count * (lengthOf(period, zone) / GRAIN_LENGTH[grain]), grain, zone);
}

function isInRealTime({ key, start, end }: Period, zone: string): boolean {
  return grainOf(key) !== "day" && end - start <= HOUR && periodAt(start, grainOf(key), zone).key === key;
}

/** How long it would be on a day without a clock change. */
function lengthOf(period: Period, zone: string): number {
  const grain = grainOf(period.key);
  if (grain === "day") return DAY;
  const length = isInRealTime(period, zone)
    ? period.end - period.start
    : wallAt(period.end, zone) - wallOfKey(period.key);
  return Math.max(length, GRAIN_LENGTH[grain]);
}

function byUnit(period: Period, count: number, unit: Unit | CalendarSpec, zone: string): Period {
  if (unit === "minute" || unit === "hour") return inRealTime(period, count, unit, zone);
  const day = dayOfDate(period.key);
  return byWallClock(period, (dayAfter(day, count, unit) - day) * DAY, zone);
}

function dayAfter(day: number, count: number, unit: "day" | CoveredUnit | CalendarSpec): number {
  if (unit === "day") return day + count;
  if (unit === "week") return day + 7 * count;
  if (typeof unit === "object") {
    const onDay = addOnDays(unit, day, count);
    checkKnown(unit, Math.min(day + 1, onDay ?? day), Math.max(day - 1, onDay ?? day));
    if (onDay !== undefined) return onDay;
    throw new Refusal(
      "invalid",
      `period.shift() met over ${MAX_OFF_DAYS} off days in a row in the calendar "${unit.name}". Add on days to it.`,
    );
  }
  const months = count * { month: 1, quarter: 3, year: 12 }[unit];
  return Math.min(firstOfMonth(day, months) + partsOfDay(day).dayOfMonth, firstOfMonth(day, months + 1)) - 1;
}

function byWallClock(period: Period, distance: number, zone: string): Period {
  const grain = grainOf(period.key);
  const wall = wallOfKey(period.key) + distance;
  const length = lengthOf(period, zone);
  const moved = periodOfKey(keyOfWall(wall, grain), zone);
  if (length === GRAIN_LENGTH[grain]) return moved;
  const end = startOfWall(wall + length, zone);
  return { ...moved, end: length <= HOUR ? Math.min(end, moved.start + length) : end };
}

/** A unit finer than the key's gives a key of that unit. */
function inRealTime(period: Period, count: number, unit: Grain, zone: string): Period {
  const ownGrain = grainOf(period.key);
  const grain = coarser(ownGrain, unit) === unit ? ownGrain : unit;
  const start =
    grain === "hour"
      ? spanOver(period.start, zone, grain, count, count).start
      : period.start + count * GRAIN_LENGTH[unit];
  const moved = periodAt(start, grain, zone);
  const oneUnit = period.end === unitAt(period.start, grain, zone).end;
  return oneUnit ? moved : { ...moved, end: start + period.end - period.start };
}
