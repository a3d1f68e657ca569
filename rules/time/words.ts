import cronstrue from "cronstrue";
import type { MonthDay, Recurrence, ScheduleSpec, Unit } from "../manifest.ts";
import { readCron } from "./cron.ts";
import { unixFields } from "./cron-spellings.ts";
import { clockTime, DAY, HOUR, MINUTE, MONTH_NAMES, SECOND, twoDigits, WEEKDAY_NAMES } from "./days.ts";
import { firingTimesOf } from "./firing-times.ts";
import { GRAIN_LENGTH } from "./period.ts";

export type Frequency = Unit | "once";

export function scheduleInWords(schedule: ScheduleSpec): string {
  const { recurrence, timeZone, calendar, roll, effective, covers } = schedule;
  const clauses = [`${recurrenceInWords(recurrence)} (${timeZone})`];
  if (schedule.for === "previous") clauses.push(`for the previous ${covers ?? stepInWords(recurrence)}`);
  else if (covers) clauses.push(`for the current ${covers}`);
  if (calendar && roll === "skip") clauses.push(`only for days on the calendar "${calendar.name}"`);
  if (calendar && roll !== "skip") clauses.push(`moved to the ${roll} day on the calendar "${calendar.name}" when off`);
  if (effective.from) clauses.push(`from ${effective.from}`);
  if (effective.through) clauses.push(`through ${effective.through}`);
  return clauses.join(", ");
}

function recurrenceInWords(recurrence: Recurrence): string {
  switch (recurrence.every) {
    case "minute":
    case "hour": {
      const { times, step } = firingTimesOf(recurrence);
      const [first = 0] = times;
      const last = times.at(-1) ?? first;
      const every = `Every ${stepInWords(recurrence)}`;
      if (first === 0 && last + step >= DAY) return every;
      if (step === HOUR && times.length === 24) return `${every} at :${twoDigits(first / MINUTE)}`;
      return `${every} from ${clockTime(first / MINUTE)} to ${clockTime(last / MINUTE)}`;
    }
    case "hours":
      return `Every day at ${listed(firingTimesOf(recurrence).times.map((time) => clockTime(time / MINUTE)))}`;
    case "day":
      return `Every day at ${clockTime(recurrence.at)}`;
    case "week":
      return `Every ${named(recurrence.on, WEEKDAY_NAMES)} at ${clockTime(recurrence.at)}`;
    case "month":
      return `On the ${monthDays(recurrence.on)} of every month at ${clockTime(recurrence.at)}`;
    case "year":
      return `On the ${monthDays(recurrence.on)} of ${named(recurrence.months, MONTH_NAMES)} at ${clockTime(recurrence.at)}`;
    case "once": {
      const seconds = recurrence.second % 60;
      return `Once, on ${recurrence.date} at ${clockTime(recurrence.second / 60)}${seconds ? `:${twoDigits(seconds)}` : ""}`;
    }
    case "cron":
      return cronstrue.toString(unixFields(recurrence.cron).join(" "), {
        use24HourTimeFormat: true,
        logicalAndDayFields: !readCron(recurrence.cron).eitherDay,
      });
  }
}

function stepInWords(recurrence: Recurrence): string {
  const { grain, step } = firingTimesOf(recurrence);
  const count = step / GRAIN_LENGTH[grain];
  return count === 1 ? grain : `${count} ${grain}s`;
}

function listed(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

function named(numbers: number[], names: string[]): string {
  return listed(names.filter((_, index) => numbers.includes(index + 1)));
}

function monthDays(days: MonthDay[]): string {
  return listed(days.map((day) => (day === "last" ? "last day" : ordinal(day))));
}

function ordinal(day: number): string {
  const suffix = day > 10 && day < 20 ? undefined : ["th", "st", "nd", "rd"][day % 10];
  return `${day}${suffix ?? "th"}`;
}

/** The unit within which a schedule repeats, by which lists are filtered. */
export function frequencyOf({ recurrence }: ScheduleSpec): Frequency {
  if (recurrence.every === "hours") return "hour";
  if (recurrence.every !== "cron") return recurrence.every;
  const { grain } = firingTimesOf(recurrence);
  if (grain !== "day") return grain;
  const { months, monthDays, weekdays, eitherDay } = readCron(recurrence.cron);
  const everyDate = monthDays.length === 31;
  const everyWeekday = weekdays.length === 7;
  if (eitherDay ? everyDate || everyWeekday : everyDate && everyWeekday) return "day";
  if (eitherDay || everyDate) return "week";
  return months.length === 12 ? "month" : "year";
}

/** The two largest units, such as "36h" or "1m 30s". Days are used from two days up. */
export function durationInWords(ms: number): string {
  if (ms < 0) return `-${durationInWords(-ms)}`;
  if (ms < SECOND) return ms === 0 ? "0s" : `${Math.floor(ms)}ms`;
  if (ms >= 2 * DAY) return inUnits(ms, DAY, "d", HOUR, "h");
  if (ms >= HOUR) return inUnits(ms, HOUR, "h", MINUTE, "m");
  return ms >= MINUTE ? inUnits(ms, MINUTE, "m", SECOND, "s") : `${Math.floor(ms / 100) / 10}s`;
}

function inUnits(ms: number, large: number, largeName: string, small: number, smallName: string): string {
  const rest = Math.floor((ms % large) / small);
  return `${Math.floor(ms / large)}${largeName}${rest ? ` ${rest}${smallName}` : ""}`;
}
