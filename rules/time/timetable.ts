import type { Grain, ScheduleSpec } from "../manifest.ts";
import { type Coverage, coverageOf, maxCoverageDistance } from "./coverage.ts";
import { dayOfDate } from "./days.ts";
import { type FiringTimes, firingTimesOf } from "./firing-times.ts";
import { memoise } from "./memoise.ts";
import { comparePeriods, type Period, type Span } from "./period.ts";
import { type DayRange, daysRolledTo, keyDays, offDayReason } from "./schedule-days.ts";
import { slotsOf } from "./slots.ts";
import { dayAt, startOfDay } from "./zone.ts";

/** A period, when it fires, and the schedule that fires it: the earliest, if several share the key. */
export interface Due extends Period {
  at: number;
  schedule: string;
  /** Present if the schedule has `covers`. */
  coverage?: Coverage;
}

/** The periods and firings of a trigger's schedules. Results are cached and shared, so callers must not change them. */
export interface Timetable {
  grain: Grain;
  timeZone: string;
  /** The periods that fire at `from <= at < to`, ordered by `at` and then by period. */
  firings(from: number, to: number): Iterable<Due>;
  /** The periods that start in the span, in order. */
  periods(span: Span): Due[];
  find(key: string): Due | undefined;
  /** What a period covers beyond its day. A date that it lacks gets the week, month or year that holds that date. */
  coverage(key: string): Coverage | undefined;
  /** The furthest, in ms, that what a period covers can lie from its key. */
  maxCoverageDistance: number;
  /** Why it has no period with this key, such as `it is off the calendar "workdays"`. */
  whyNot(key: string): string;
  /** No period starts at or after this. */
  endsAt: number | null;
}

interface Member extends DayRange {
  schedule: ScheduleSpec;
  timing: FiringTimes;
}

/** The rarest cron, a 29 February on one weekday, fires at least every 40 years. */
const MAX_DAYS_BETWEEN_FIRINGS = 41 * 366;
/** A firing is at most a day after its key's date, and a clock change can push it past the next midnight. */
const MAX_DAYS_LATE = 2;
const CACHE_SIZE = { days: 2000, periods: 100_000 };

const timetableBySchedule = new WeakMap<ScheduleSpec, Timetable>();

/** For one schedule, or several in one zone. */
export function timetableOf(schedules: readonly ScheduleSpec[]): Timetable {
  const [first] = schedules;
  if (!first) throw new RangeError("A timetable needs at least one schedule.");
  if (schedules.length > 1) return buildTimetable(schedules, first.timeZone);
  const timetable = timetableBySchedule.get(first) ?? buildTimetable(schedules, first.timeZone);
  timetableBySchedule.set(first, timetable);
  return timetable;
}

function buildTimetable(schedules: readonly ScheduleSpec[], timeZone: string): Timetable {
  const members = schedules.map((schedule) => ({
    schedule,
    timing: firingTimesOf(schedule.recurrence),
    ...keyDays(schedule),
  }));
  const grain = sharedGrain(members.map(({ timing }) => timing));
  const firstDay = Math.min(...members.map(({ first }) => first));
  const lastDay = Math.max(...members.map(({ last }) => last));

  const perDay = members.reduce((sum, { timing }) => sum + timing.times.length, 0);
  const cachedDays = Math.min(CACHE_SIZE.days, Math.ceil(CACHE_SIZE.periods / perDay));
  const uncutOn = memoise(cachedDays, (day: number) => merge(members.flatMap((member) => duesOf(member, grain, day))));
  const duesOn =
    members.length === 1
      ? uncutOn
      : memoise(cachedDays, (day: number) => endAtNextStart(uncutOn(day), uncutOn(day + 1)));
  const keysOn = memoise(cachedDays, (day: number) => new Map(duesOn(day).map((due) => [due.key, due])));
  const find = (key: string): Due | undefined => {
    const day = dayOfDate(key);
    return Number.isNaN(day) ? undefined : keysOn(day).get(key);
  };
  const covers = schedules[0]?.covers;

  return {
    grain,
    timeZone,
    endsAt: lastDay === Infinity ? null : startOfDay(lastDay + 1, timeZone),

    *firings(from, to) {
      const last = Math.min(lastDay, to === Infinity ? to : dayAt(to, timeZone));
      let pending: Due[] = [];
      let day = Math.max(firstDay, dayAt(from, timeZone) - MAX_DAYS_LATE);
      for (let daysWithoutFiring = 0; day <= last && daysWithoutFiring < MAX_DAYS_BETWEEN_FIRINGS; day++) {
        const dues = duesOn(day);
        daysWithoutFiring = dues.length > 0 ? 0 : daysWithoutFiring + 1;
        pending = pending.concat(dues.filter(({ at }) => at >= from && at < to)).sort(compareFirings);
        if (pending.length === 0) continue;
        // No period fires before it starts, so later days cannot come ahead of these.
        const midnight = startOfDay(day + 1, timeZone);
        yield* pending.filter(({ at }) => at < midnight);
        pending = pending.filter(({ at }) => at >= midnight);
      }
      yield* pending;
    },

    periods({ start, end }) {
      const found: Due[] = [];
      const last = Math.min(lastDay, dayAt(end - 1, timeZone));
      // A key that the clocks skip just before midnight starts on the next day.
      for (let day = Math.max(firstDay, dayAt(start - 1, timeZone)); day <= last; day++) {
        const dues = duesOn(day);
        found.push(...dues.slice(countBefore(dues, start), countBefore(dues, end)));
      }
      return found;
    },

    find,
    coverage: (key) => covers && (find(key)?.coverage ?? coverageOf(covers, dayOfDate(key))),
    maxCoverageDistance: Math.max(...schedules.map(maxCoverageDistance)),

    whyNot(key) {
      const reasons = schedules.map(
        (schedule) => offDayReason(schedule, dayOfDate(key)) ?? `the schedule "${schedule.name}" does not fire then`,
      );
      return [...new Set(reasons)].join(", and ");
    },
  };
}

function sharedGrain(timings: FiringTimes[]): Grain {
  const [first] = timings;
  if (first && timings.length === 1) return first.grain;
  return timings.every(({ grain, times }) => grain === "day" && times[0] === first?.times[0]) ? "day" : "minute";
}

function duesOf({ schedule, timing, first, last }: Member, grain: Grain, day: number): Due[] {
  if (day < first || day > last) return [];
  const served = daysRolledTo(schedule, day);
  const firesThatDay = served.some((source) => timing.firesOn(source));
  const firesNextDay = schedule.for === "previous" && served.some((source) => timing.firesOn(source + 1));
  if (!firesThatDay && !firesNextDay) return [];
  const coverage = coverageOn(schedule, timing, served);
  return slotsOf(schedule, timing, grain, day)
    .filter(({ firingDay }) => (firingDay === day ? firesThatDay : firesNextDay))
    .map(({ key, start, end, at }) => ({
      key,
      start,
      end,
      at,
      schedule: schedule.name,
      ...(coverage && { coverage }),
    }));
}

/** It is counted from the day on which the schedule would fire without `roll`, so rolling changes no run's data. */
function coverageOn(
  { covers, for: period }: ScheduleSpec,
  timing: FiringTimes,
  served: number[],
): Coverage | undefined {
  if (!covers) return undefined;
  const lag = period === "previous" ? 1 : 0;
  const firingDay = served.map((day) => day + lag).find(timing.firesOn);
  return firingDay === undefined ? undefined : coverageOf(covers, firingDay, -lag);
}

/** Firings that share a key make one period, due with the earliest and as long as the longest. */
function merge(dues: Due[]): Due[] {
  const merged: Due[] = [];
  for (const due of dues.sort((a, b) => comparePeriods(a, b) || a.at - b.at)) {
    const kept = merged.at(-1);
    if (kept?.key === due.key) kept.end = Math.max(kept.end, due.end);
    else merged.push(due);
  }
  return merged;
}

/** Ends each period where the next one starts, whichever schedule that comes from. */
function endAtNextStart(dues: Due[], nextDay: Due[]): Due[] {
  return dues.map((due, index) => ({
    ...due,
    end: Math.min(due.end, (dues[index + 1] ?? nextDay[0])?.start ?? Infinity),
  }));
}

function compareFirings(a: Due, b: Due): number {
  return a.at - b.at || comparePeriods(a, b);
}

/** How many of the sorted periods start before an instant. */
function countBefore(dues: Due[], instant: number): number {
  let low = 0;
  for (let high = dues.length; low < high; ) {
    const middle = Math.floor((low + high) / 2);
    if ((dues[middle]?.start ?? instant) < instant) low = middle + 1;
    else high = middle;
  }
  return low;
}
