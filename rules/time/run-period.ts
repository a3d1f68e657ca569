import type { CalendarSpec, Grain, Unit } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { addOnDays, MOST_OFF_DAYS } from "./calendar.ts";
import { DAY, dayOfDate, firstOfMonth, HOUR, MINUTE, partsOfDay } from "./days.ts";
import { formatWall } from "./format.ts";
import { coarser, GRAIN_LENGTH, grainOf, keyOfWall, type Period, periodAt, unitAt, wallOfKey } from "./period.ts";
import { spanOver } from "./window.ts";
import { offsetAt, startOfWall, wallAt } from "./zone.ts";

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
  /** The key's local time by a pattern such as `yyyyMMdd` or `'dt='yyyy-MM-dd HH`. */
  format(pattern: string): string;
}

const UNITS: Unit[] = ["minute", "hour", "day", "week", "month", "year"];
const MOST_UNITS = 1_000_000;

export function runPeriod(period: Period, zone: string): RunPeriod {
  return {
    key: period.key,
    start: new Date(period.start),
    end: new Date(period.end),
    shift(count, unit) {
      checkCount("shift", count);
      if (count === 0) return runPeriod(period, zone);
      return runPeriod(
        unit === undefined ? byOwnLength(period, count, zone) : byUnit(period, count, readUnit(unit), zone),
        zone,
      );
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
      return { start: new Date(start), end: new Date(end) };
    },
    format: (pattern) => formatWall(wallOfKey(period.key), offsetAt(period.start, zone), pattern),
  };
}

function checkCount(method: string, count: number): void {
  if (Number.isInteger(count) && Math.abs(count) <= MOST_UNITS) return;
  throw new Refusal("invalid", `period.${method}() takes whole numbers of up to ${MOST_UNITS} units, not ${count}.`);
}

function readUnit(unit: PeriodUnit): Unit | CalendarSpec {
  if (typeof unit === "object") return unit.spec;
  if (UNITS.includes(unit)) return unit;
  throw new Refusal("invalid", `"${unit}" is not a unit. Use a calendar or one of ${UNITS.join(", ")}.`);
}

/** Periods of up to an hour move in real time, and longer ones by the wall clock, as their schedules do. */
function byOwnLength(period: Period, count: number, zone: string): Period {
  const grain = grainOf(period.key);
  if (grain === "day") return byWallClock(period, count * DAY, zone);
  const length = period.end - period.start;
  const wallLength = wallAt(period.end, zone) - wallOfKey(period.key);
  const skipped = keyOfWall(wallAt(period.start, zone), grain) !== keyOfWall(wallOfKey(period.key), grain);
  if (length > HOUR || skipped) return byWallClock(period, count * Math.max(wallLength, GRAIN_LENGTH[grain]), zone);
  return inRealTime(period, grain === "hour" ? count : (count * length) / MINUTE, grain, zone);
}

function byUnit(period: Period, count: number, unit: Unit | CalendarSpec, zone: string): Period {
  if (unit === "minute" || unit === "hour") return inRealTime(period, count, unit, zone);
  const day = dayOfDate(period.key);
  return byWallClock(period, (dayAfter(day, count, unit) - day) * DAY, zone);
}

function dayAfter(day: number, count: number, unit: Exclude<Unit, "minute" | "hour"> | CalendarSpec): number {
  if (unit === "day") return day + count;
  if (unit === "week") return day + 7 * count;
  if (typeof unit === "object") {
    const onDay = addOnDays(unit, day, count);
    if (onDay !== undefined) return onDay;
    throw new Refusal(
      "invalid",
      `period.shift() met over ${MOST_OFF_DAYS} off days in a row in the calendar "${unit.name}". Add on days to it.`,
    );
  }
  const months = unit === "year" ? 12 * count : count;
  return Math.min(firstOfMonth(day, months) + partsOfDay(day).dayOfMonth, firstOfMonth(day, months + 1)) - 1;
}

function byWallClock(period: Period, distance: number, zone: string): Period {
  const grain = grainOf(period.key);
  const wall = wallOfKey(period.key);
  // The clocks' reading at the end says nothing of the length where they have just been changed.
  const realLength = Math.max(period.end - period.start, GRAIN_LENGTH[grain]);
  const endsAtChange = offsetAt(period.end - 1, zone) !== offsetAt(period.end, zone);
  const length = grain === "day" ? DAY : endsAtChange ? realLength : wallAt(period.end, zone) - wall;
  return {
    key: keyOfWall(wall + distance, grain),
    start: startOfWall(wall + distance, zone),
    end: startOfWall(wall + distance + length, zone),
  };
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
