// Dates without a zone. A `day` counts from 1970-01-01; a `wall` is a clock's reading, in milliseconds as if in UTC.
import { memoise } from "./memoise.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface DateParts {
  year: number;
  /** From 1. */
  month: number;
  dayOfMonth: number;
}

export function dayOfDate(date: string): number {
  return Date.UTC(Number(date.slice(0, 4)), Number(date.slice(5, 7)) - 1, Number(date.slice(8, 10))) / DAY;
}

export const dateOfDay: (day: number) => string = memoise(8192, (day) =>
  new Date(day * DAY).toISOString().slice(0, 10),
);

export function partsOfDay(day: number): DateParts {
  const date = new Date(day * DAY);
  return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, dayOfMonth: date.getUTCDate() };
}

/** From 1 (Monday) to 7. */
export function weekdayOf(day: number): number {
  return ((((day + 3) % 7) + 7) % 7) + 1;
}

/** The first day of the month that is `months` after the one holding `day`. */
export function firstOfMonth(day: number, months: number): number {
  const { year, month } = partsOfDay(day);
  return Date.UTC(year, month - 1 + months, 1) / DAY;
}

/** The first day of the year that is `years` after the one holding `day`. */
export function firstOfYear(day: number, years: number): number {
  return Date.UTC(partsOfDay(day).year + years, 0, 1) / DAY;
}

/** The first day of the week that is `weeks` after the one holding `day`. By default weeks start on Monday. */
export function firstOfWeek(day: number, weeks: number, weekStart = 1): number {
  return day - ((weekdayOf(day) - weekStart + 7) % 7) + 7 * weeks;
}

/** The length of the month in a leap year. */
export function maxDaysIn(month: number): number {
  const leapYear = 2000;
  return new Date(Date.UTC(leapYear, month, 0)).getUTCDate();
}

export function floorTo(value: number, unit: number): number {
  return Math.floor(value / unit) * unit;
}

/** Both ends count. */
export function range(first: number, last: number, step = 1): number[] {
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step);
}

export function twoDigits(value: number): string {
  return value < 10 ? `0${value}` : `${value}`;
}

/** HH:mm */
export function clockTime(minuteOfDay: number): string {
  return `${twoDigits(Math.floor(minuteOfDay / 60))}:${twoDigits(Math.floor(minuteOfDay % 60))}`;
}

export const WEEKDAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
export const MONTH_NAMES =
  "January February March April May June July August September October November December".split(" ");
