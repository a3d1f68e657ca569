import type { CalendarSpec } from "../manifest.ts";
import { dayOfDate, weekdayOf } from "./days.ts";

/** The longest run of off days that `roll` and business-day counts look across. */
export const MOST_OFF_DAYS = 400;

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

/** The day that is `count` on days from `day`; `undefined` if the calendar runs out of on days first. */
export function addOnDays(calendar: CalendarSpec, day: number, count: number): number | undefined {
  let reached = day;
  for (let left = Math.abs(count), offDays = 0; left > 0; ) {
    reached += Math.sign(count);
    if (isOn(calendar, reached)) {
      left--;
      offDays = 0;
    } else if (++offDays > MOST_OFF_DAYS) return undefined;
  }
  return reached;
}
