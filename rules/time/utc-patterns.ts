// Describes a schedule to a scheduler that knows only UTC months, days, weekdays and times, as Temporal's is used.
// The patterns match every firing, and a few other times too. They never depend on today's date.
import type { Recurrence, ScheduleSpec } from "../manifest.ts";
import { longestOffRun } from "./calendar.ts";
import { readCron } from "./cron.ts";
import { unixFields } from "./cron-spellings.ts";
import { DAY, dayOfDate, HOUR, MINUTE, maxDaysIn, partsOfDay, range, weekdayOf } from "./days.ts";
import { type FiringTimes, firingTimesOf } from "./firing-times.ts";
import { memoise } from "./memoise.ts";
import { calendarLag } from "./schedule-days.ts";
import { clockChangeIn, offsetAt, wallAt } from "./zone.ts";

/** Every minute that matches all of these, in UTC. */
export interface UtcPattern {
  month: number;
  monthDays: number[];
  weekdays: number[];
  minutesOfDay: number[];
}

interface ZoneOffsets {
  /** The months, in UTC, in which each offset can apply. */
  monthsByOffset: Map<number, Set<number>>;
  /** The times of day, such as 02:30, that clocks show just after a change of half an hour. */
  midHourChanges: Set<number>;
}

const FIRST_DAY = dayOfDate("2025-01-01");
const ZONES_READ_UNTIL = Date.UTC(2100, 0);
/** Dates and weekdays repeat every 28 years. */
const CYCLE_DAYS = 28 * 365.25;
const MAX_CLOCK_JUMP = 2 * HOUR;

export function utcPatternsOf(schedule: ScheduleSpec): UtcPattern[] {
  const { monthsByOffset, midHourChanges } = zoneOffsetsOf(schedule.timeZone);
  const patterns = new Map<string, UtcPattern>();
  for (const timing of dayPatternsOf(schedule.recurrence).map(firingTimesOf)) {
    const days = possibleDays(schedule, timing);
    const daysMovedBy = memoise(3, (shift: number) => datePatterns(days, shift));
    const times =
      timing.followsRealTime && timing.grain === "hour" ? [...timing.times, ...midHourChanges] : timing.times;
    for (const [offset, months] of monthsByOffset) {
      for (const shift of [-1, 0, 1]) {
        const minutes = times
          .map((time) => (time - offset - shift * DAY) / MINUTE)
          .filter((minute) => minute >= 0 && minute < DAY / MINUTE);
        if (minutes.length === 0) continue;
        for (const dates of daysMovedBy(shift).filter(({ month }) => months.has(month))) {
          const id = JSON.stringify(dates);
          patterns.set(id, { ...dates, minutesOfDay: rising([...(patterns.get(id)?.minutesOfDay ?? []), ...minutes]) });
        }
      }
    }
  }
  return [...patterns.values()].sort((a, b) => a.month - b.month);
}

/** A pattern's fields must all match, so a cron that takes either of its day fields needs one for each. */
function dayPatternsOf(recurrence: Recurrence): Recurrence[] {
  if (recurrence.every !== "cron" || !readCron(recurrence.cron).eitherDay) return [recurrence];
  const fields = unixFields(recurrence.cron);
  return [2, 4].map((dayField) => ({ every: "cron", cron: fields.with(dayField, "*").join(" ") }));
}

/** The local days in 28 years on which the schedule could fire. Any day is taken to be a possible holiday. */
function possibleDays(schedule: ScheduleSpec, timing: FiringTimes): number[] {
  const { calendar, roll, for: period } = schedule;
  const weekdays = new Set(
    calendar ? [...calendar.weekdays, ...calendar.plus.map(dayOfDate).map(weekdayOf)] : range(1, 7),
  );
  const keyLags = period === "current" ? [0] : timing.grain === "day" ? [1] : [0, 1];
  const maxRoll = calendar && roll !== "skip" ? longestOffRun(calendar) : 0;
  const days: number[] = [];
  let next = -Infinity;
  for (let nominal = FIRST_DAY; nominal < FIRST_DAY + CYCLE_DAYS; nominal++) {
    if (!timing.firesOn(nominal)) continue;
    const last = roll === "next" ? nominal + maxRoll : nominal;
    for (next = Math.max(next, last - maxRoll); next <= last; next++) days.push(next);
  }
  return days.filter((day) => keyLags.some((lag) => weekdays.has(weekdayOf(day - lag + calendarLag(schedule)))));
}

function datePatterns(days: number[], shift: number): Omit<UtcPattern, "minutesOfDay">[] {
  const byMonth = range(1, 12).map(() => new Set<number>());
  for (const day of days) {
    const { month, dayOfMonth } = partsOfDay(day + shift);
    byMonth[month - 1]?.add(dayOfMonth);
  }
  const weekdays = rising(days.map((day) => weekdayOf(day + shift)));
  return byMonth.flatMap((found, index) => {
    // A month whose every day is there is written alike, whatever its length.
    const whole = found.size === maxDaysIn(index + 1);
    return found.size === 0 ? [] : { month: index + 1, monthDays: whole ? range(1, 31) : rising([...found]), weekdays };
  });
}

const zoneOffsetsOf = memoise(1024, (zone: string): ZoneOffsets => {
  const offsets: ZoneOffsets = { monthsByOffset: new Map(), midHourChanges: new Set() };
  const note = (offset: number, instant: number): void => {
    const months = offsets.monthsByOffset.get(offset) ?? new Set();
    offsets.monthsByOffset.set(offset, months.add(new Date(instant).getUTCMonth() + 1));
  };
  const fortnight = 14 * DAY;
  for (let instant = FIRST_DAY * DAY; instant < ZONES_READ_UNTIL; instant += fortnight) {
    const before = offsetAt(instant, zone);
    const after = offsetAt(instant + fortnight, zone);
    note(before, instant);
    const change = before === after ? undefined : clockChangeIn(instant, instant + fortnight, zone);
    if (change === undefined) continue;
    // A skipped time fires by the old offset, after the change.
    note(before, change + MAX_CLOCK_JUMP);
    note(after, change);
    if (wallAt(change, zone) % HOUR !== 0) offsets.midHourChanges.add(wallAt(change, zone) % DAY);
  }
  return offsets;
});

function rising(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
