import type { CalendarSpec } from "../manifest.ts";
import { dateOfDay, dayOfDate, range, weekdayOf } from "./days.ts";

/** The longest run of off days that `roll` and business-day counts look across. */
export const MAX_OFF_DAYS = 400;

const exceptionsByCalendar = new WeakMap<CalendarSpec, Map<number, boolean>>();

export function isOn(calendar: CalendarSpec, day: number): boolean {
  let exceptions = exceptionsByCalendar.get(calendar);
  if (!exceptions) {
    exceptions = new Map();
    for (const date of calendar.except) exceptions.set(dayOfDate(date), false);
    for (const date of calendar.plus) exceptions.set(dayOfDate(date), true);
    exceptionsByCalendar.set(calendar, exceptions);
  }
  return exceptions.get(day) ?? calendar.weekdays.includes(weekdayOf(day));
}

export function isOnDay(calendar: CalendarSpec, date: string): boolean {
  return isOn(calendar, dayOfDate(date));
}

/** Why the calendar cannot say whether a day is on, with the fix, if its holidays do not reach that day. */
export function unknownDayFault({ name, knownFrom, knownThrough }: CalendarSpec, day: number): string | undefined {
  if (knownFrom !== undefined && day < dayOfDate(knownFrom))
    return `The calendar "${name}" lists its holidays only from ${knownFrom}, so ${dateOfDay(day)} may be one. Add the earlier holidays, or set its knownFrom, and deploy.`;
  if (knownThrough === undefined || day <= dayOfDate(knownThrough)) return undefined;
  return `The calendar "${name}" lists its holidays only through ${knownThrough}, so ${dateOfDay(day)} may be one. Add the later holidays, or set its knownThrough, and deploy.`;
}

/** The day that is `count` on days from `day`; `undefined` if the calendar runs out of on days first. */
export function addOnDays(calendar: CalendarSpec, day: number, count: number): number | undefined {
  let reached = day;
  for (let left = Math.abs(count), offDays = 0; left > 0; ) {
    reached += Math.sign(count);
    if (isOn(calendar, reached)) {
      left--;
      offDays = 0;
    } else offDays++;
    if (offDays > MAX_OFF_DAYS) return undefined;
  }
  return reached;
}

/** The most off days in a row, which is the furthest that `roll` moves a period. */
export function longestOffRun(calendar: CalendarSpec): number {
  // A run of off days either holds a listed date or is no longer than in an ordinary week.
  const plain = { ...calendar, except: [], plus: [] };
  const runFrom = (of: CalendarSpec, day: number, direction: number): number => {
    let length = 0;
    while (length < MAX_OFF_DAYS && !isOn(of, day + direction * length)) length++;
    return length;
  };
  const ordinary = range(1, 7).map((day) => runFrom(plain, day, 1));
  const listed = calendar.except
    .map(dayOfDate)
    .map((day) => runFrom(calendar, day, 1) + runFrom(calendar, day - 1, -1));
  return Math.min(
    MAX_OFF_DAYS,
    [...ordinary, ...listed].reduce((a, b) => Math.max(a, b)),
  );
}
