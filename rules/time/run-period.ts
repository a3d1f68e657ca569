import type { CalendarSpec, Grain, Unit } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { addOnDays, MOST_OFF_DAYS } from "./calendar.ts";
import { DAY, dayOfDate, firstOfMonth, HOUR, partsOfDay } from "./days.ts";
import { formatWall } from "./format.ts";
import {
  coarser,
  GRAIN_LENGTH,
  grainOf,
  keyOfWall,
  type Period,
  periodAt,
  periodOfKey,
  unitAt,
  wallOfKey,
} from "./period.ts";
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
