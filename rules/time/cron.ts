import { CronPattern } from "croner";
import { rewriteHint, unixFields } from "./cron-spellings.ts";
import { maxDaysIn, partsOfDay, range, weekdayOf } from "./days.ts";

export interface Cron {
  minutes: number[];
  hours: number[];
  monthDays: number[];
  months: number[];
  /** From 1 (Monday) to 7. */
  weekdays: number[];
  /** Unix cron takes a day that matches either day field, unless one of them starts with `*`. */
  eitherDay: boolean;
  /** Its hour is `*`, so it fires in every hour that the clocks show, a repeated one too. */
  followsRealTime: boolean;
  minuteStep: number;
  hourStep: number;
}

const FIELD_NAMES = ["minute", "hour", "day of month", "month", "day of week"];
const FIELD_VALUES = ["0-59", "0-23", "1-31", "1-12 or jan-dec", "0-7 or sun-sat"];

// The parser also knows Quartz's L, W, # and ?, which Unix cron does not.
const VALUE = String.raw`(\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)`;
const UNIX_TERM = new RegExp(String.raw`^(${VALUE}|(\*|${VALUE}-${VALUE})(/\d+)?)$`, "i");

/** For text that has no `cronFault`. */
export function readCron(text: string): Cron {
  const fields = unixFields(text);
  const [minute = "", hour = "", monthDay = "", , weekday = ""] = fields;
  const pattern = new CronPattern(fields.join(" "));
  const minutes = valuesOf(pattern.minute, 0);
  const hours = valuesOf(pattern.hour, 0);
  return {
    minutes,
    hours,
    monthDays: valuesOf(pattern.day, 1),
    months: valuesOf(pattern.month, 1),
    weekdays: range(1, 7).filter((day) => pattern.dayOfWeek[day % 7]),
    eitherDay: !monthDay.startsWith("*") && !weekday.startsWith("*"),
    followsRealTime: hour === "*",
    minuteStep: stepOf(minute, minutes, 60),
    hourStep: stepOf(hour, hours, 24),
  };
}

function valuesOf(flags: number[], first: number): number[] {
  return flags.flatMap((flag, index) => (flag ? [index + first] : []));
}

/** The step that is written, or that of a list which divides the hour or day evenly; otherwise 1. */
function stepOf(field: string, values: number[], cycle: number): number {
  const [first = 0, second = first + 1] = values;
  const step = second - first;
  const even = values.every((value, index) => value === first + index * step);
  return even && (field.includes("/") || step * values.length === cycle) ? step : 1;
}

export function cronFiresOn(cron: Cron, day: number): boolean {
  const { month, dayOfMonth } = partsOfDay(day);
  const byDate = cron.monthDays.includes(dayOfMonth);
  const byWeekday = cron.weekdays.includes(weekdayOf(day));
  return cron.months.includes(month) && (cron.eitherDay ? byDate || byWeekday : byDate && byWeekday);
}

/** What is wrong with a cron expression, and how to mend it, as a clause that follows the expression. */
export function cronFault(text: string): string | undefined {
  const fields = unixFields(text);
  if (fields.length !== FIELD_NAMES.length) {
    return `must have five fields (${FIELD_NAMES.join(", ")}), such as "0 2 * * 1-5", and has ${fields.length}${rewriteHint(fields)}`;
  }
  const faulty = fields.findIndex((field, position) => !isField(field, position));
  if (faulty >= 0) {
    const usage = `; use * or ${FIELD_VALUES[faulty]}, in lists (1,3), ranges (1-5) or steps (*/2, 1-5/2)`;
    return `has "${fields[faulty]}" as its ${FIELD_NAMES[faulty]}${rewriteHint(fields) || usage}`;
  }
  const { eitherDay, months, monthDays } = readCron(text);
  const longestMonth = Math.max(...months.map(maxDaysIn));
  if (!eitherDay && monthDays.every((day) => day > longestMonth)) {
    return `never fires, as none of its months has day ${monthDays[0]}; for the last day, use { every: "month", on: "last" }`;
  }
  return undefined;
}

function isField(field: string, position: number): boolean {
  if (!field.split(",").every((term) => UNIX_TERM.test(term))) return false;
  try {
    new CronPattern(FIELD_NAMES.map((_, index) => (index === position ? field : "*")).join(" "));
    return true;
  } catch {
    return false;
  }
}
