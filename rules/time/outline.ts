// A schedule's firings, outlined in the terms that a plain UTC scheduler has: months, days, weekdays and times.
// The outline holds every firing, and a few times more. It never depends on today's date.
import type { CalendarSpec, Recurrence, ScheduleSpec } from "../manifest.ts";
import { isOn, MOST_OFF_DAYS } from "./calendar.ts";
import { fieldsOf, readCron } from "./cron.ts";
import { DAY, dayOfDate, HOUR, MINUTE, mostDaysIn, partsOfDay, range, weekdayOf } from "./days.ts";
import { memoise } from "./memoise.ts";
import { type Rhythm, rhythmOf } from "./rhythm.ts";
import { clockChangeIn, offsetAt, wallAt } from "./zone.ts";

/** Every minute that matches all of these, in UTC. */
export interface Outline {
  month: number;
  monthDays: number[];
  weekdays: number[];
  minutesOfDay: number[];
}

interface ZoneHabits {
  /** The months, in UTC, in which each offset can apply. */
  monthsByOffset: Map<number, Set<number>>;
  /** Times of day at which clocks resume in the middle of an hour. */
  oddResumptions: Set<number>;
}

const FIRST_DAY = dayOfDate("2025-01-01");
const ZONES_READ_UNTIL = Date.UTC(2100, 0);
/** Dates and weekdays repeat every 28 years. */
const CYCLE_DAYS = 28 * 365.25;
const LONGEST_GAP = 2 * HOUR;

export function outlineOf(schedule: ScheduleSpec): Outline[] {
  const { monthsByOffset, oddResumptions } = habitsOf(schedule.timeZone);
  const outlines = new Map<string, Outline>();
  for (const rhythm of dayPatternsOf(schedule.recurrence).map(rhythmOf)) {
    const days = possibleDays(schedule, rhythm);
    const daysMovedBy = memoise(3, (shift: number) => outlineDays(days, shift));
    const times =
      rhythm.followsRealTime && rhythm.grain === "hour" ? [...rhythm.times, ...oddResumptions] : rhythm.times;
    for (const [offset, months] of monthsByOffset) {
      for (const shift of [-1, 0, 1]) {
        const minutes = times
          .map((time) => (time - offset - shift * DAY) / MINUTE)
          .filter((minute) => minute >= 0 && minute < DAY / MINUTE);
        if (minutes.length === 0) continue;
        for (const dates of daysMovedBy(shift).filter(({ month }) => months.has(month))) {
          const id = JSON.stringify(dates);
          outlines.set(id, { ...dates, minutesOfDay: rising([...(outlines.get(id)?.minutesOfDay ?? []), ...minutes]) });
        }
      }
    }
  }
  return [...outlines.values()].sort((a, b) => a.month - b.month);
}

/** An outline's fields must all match, so a cron that takes either of its day fields needs one for each. */
function dayPatternsOf(recurrence: Recurrence): Recurrence[] {
  if (recurrence.every !== "cron" || !readCron(recurrence.cron).eitherDay) return [recurrence];
  const fields = fieldsOf(recurrence.cron);
  return [2, 4].map((dayField) => ({ every: "cron", cron: fields.with(dayField, "*").join(" ") }));
}

/** The local days of one cycle on which it could fire, whichever of them the calendar's listed dates fell on. */
function possibleDays({ calendar, roll, for: period }: ScheduleSpec, rhythm: Rhythm): number[] {
  const weekdays = new Set(
    calendar ? [...calendar.weekdays, ...calendar.plus.map(dayOfDate).map(weekdayOf)] : range(1, 7),
  );
  const keyLags = period === "current" ? [0] : rhythm.grain === "day" ? [1] : [0, 1];
  const reach = calendar && roll !== "skip" ? longestOffRun(calendar) : 0;
  const days: number[] = [];
  let next = -Infinity;
  for (let nominal = FIRST_DAY; nominal < FIRST_DAY + CYCLE_DAYS; nominal++) {
    if (!rhythm.firesOn(nominal)) continue;
    const last = roll === "next" ? nominal + reach : nominal;
    for (next = Math.max(next, last - reach); next <= last; next++) days.push(next);
  }
  return days.filter((day) => keyLags.some((lag) => weekdays.has(weekdayOf(day - lag))));
}

function longestOffRun(calendar: CalendarSpec): number {
  // A run of off days either holds a listed date or is no longer than in an ordinary week.
  const plain = { ...calendar, except: [], plus: [] };
  const runFrom = (of: CalendarSpec, day: number, direction: number): number => {
    let length = 0;
    while (length < MOST_OFF_DAYS && !isOn(of, day + direction * length)) length++;
    return length;
  };
  const ordinary = range(1, 7).map((day) => runFrom(plain, day, 1));
  const listed = calendar.except
    .map(dayOfDate)
    .map((day) => runFrom(calendar, day, 1) + runFrom(calendar, day - 1, -1));
  return Math.min(
    MOST_OFF_DAYS,
    [...ordinary, ...listed].reduce((a, b) => Math.max(a, b)),
  );
}

function outlineDays(days: number[], shift: number): Omit<Outline, "minutesOfDay">[] {
  const byMonth = range(1, 12).map(() => new Set<number>());
  for (const day of days) {
    const { month, dayOfMonth } = partsOfDay(day + shift);
    byMonth[month - 1]?.add(dayOfMonth);
  }
  const weekdays = rising(days.map((day) => weekdayOf(day + shift)));
  return byMonth.flatMap((found, index) => {
    // A month whose every day is there is written alike, whatever its length.
    const whole = found.size === mostDaysIn(index + 1);
    return found.size === 0 ? [] : { month: index + 1, monthDays: whole ? range(1, 31) : rising([...found]), weekdays };
  });
}

const habitsOf = memoise(1024, (zone: string): ZoneHabits => {
  const habits: ZoneHabits = { monthsByOffset: new Map(), oddResumptions: new Set() };
  const note = (offset: number, instant: number): void => {
    const months = habits.monthsByOffset.get(offset) ?? new Set();
    habits.monthsByOffset.set(offset, months.add(new Date(instant).getUTCMonth() + 1));
  };
  const fortnight = 14 * DAY;
  for (let instant = FIRST_DAY * DAY; instant < ZONES_READ_UNTIL; instant += fortnight) {
    const before = offsetAt(instant, zone);
    const after = offsetAt(instant + fortnight, zone);
    note(before, instant);
    const change = before === after ? undefined : clockChangeIn(instant, instant + fortnight, zone);
    if (change === undefined) continue;
    // A skipped time fires by the old offset, after the change.
    note(before, change + LONGEST_GAP);
    note(after, change);
    if (wallAt(change, zone) % HOUR !== 0) habits.oddResumptions.add(wallAt(change, zone) % DAY);
  }
  return habits;
});

function rising(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}
