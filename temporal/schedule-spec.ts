import { type CalendarSpec, DAYS_OF_WEEK, MONTHS, type ScheduleSpec as TemporalSpec } from "@temporalio/client";
import type { ScheduleSpec } from "../rules/manifest.ts";
import { DAY } from "../rules/time/days.ts";
import { timetableOf } from "../rules/time/timetable.ts";
import { type UtcPattern, utcPatternsOf } from "../rules/time/utc-patterns.ts";
import { scheduleInWords } from "../rules/time/words.ts";
import { instantAt } from "../rules/time/zone.ts";

const TEMPORAL_YEARS = { first: 2000, last: 2100 };
const MAX_COMMENT_BYTES = 200;

/**
 * A Temporal Schedule that ticks at every firing, and at a few spare times. It is written in UTC, once for each of the
 * zone's offsets, because Temporal's own zone handling drops skipped times and misplaces repeated ones.
 */
export function compileSchedule(schedule: ScheduleSpec): TemporalSpec {
  const { recurrence, effective, timeZone } = schedule;
  const timetable = timetableOf([schedule]);
  const { endsAt } = timetable;
  const lastFirings = endsAt === null ? [] : [...timetable.firings(endsAt - 2 * DAY, Infinity)].map(({ at }) => at);
  const calendars = recurrence.every === "once" ? lastFirings.flatMap(exactly) : calendarsOf(utcPatternsOf(schedule));
  const comment = shorten(scheduleInWords(schedule));
  const spec: TemporalSpec = { calendars: calendars.map((calendar) => ({ ...calendar, comment })), timezone: "UTC" };
  if (recurrence.every === "once") return spec;
  if (effective.from !== null) spec.startAt = new Date(instantAt(effective.from, 0, timeZone));
  if (endsAt !== null) spec.endAt = new Date(Math.max(endsAt, ...lastFirings));
  return spec;
}

function exactly(instant: number): CalendarSpec[] {
  const date = new Date(instant);
  const year = date.getUTCFullYear();
  if (year < TEMPORAL_YEARS.first || year > TEMPORAL_YEARS.last) return [];
  const time = { hour: date.getUTCHours(), minute: date.getUTCMinutes(), second: date.getUTCSeconds() };
  return [{ year, month: MONTHS[date.getUTCMonth()], dayOfMonth: date.getUTCDate(), ...time }];
}

/** The fewest calendars that cover the patterns. Hours with the same minutes share one, as do months that are alike. */
function calendarsOf(patterns: UtcPattern[]): CalendarSpec[] {
  const alike = new Map<string, { fields: CalendarSpec; months: number[] }>();
  for (const { month, monthDays, weekdays, minutesOfDay } of patterns) {
    const dayOfWeek = DAYS_OF_WEEK.filter((_, sinceSunday) => weekdays.includes(sinceSunday || 7));
    for (const { hours, minutes } of byHour(minutesOfDay)) {
      const fields: CalendarSpec = {
        dayOfMonth: asRanges(monthDays),
        dayOfWeek: dayOfWeek.length === DAYS_OF_WEEK.length ? "*" : dayOfWeek,
        hour: asRanges(hours),
        minute: asRanges(minutes),
      };
      const id = JSON.stringify(fields);
      alike.set(id, { fields, months: [...(alike.get(id)?.months ?? []), month] });
    }
  }
  return [...alike.values()].map(({ fields, months }) => {
    const month = MONTHS.filter((_, index) => months.includes(index + 1));
    return { month: month.length === MONTHS.length ? "*" : month, ...fields };
  });
}

function byHour(minutesOfDay: number[]): Iterable<{ hours: number[]; minutes: number[] }> {
  const alike = new Map<string, { hours: number[]; minutes: number[] }>();
  for (const hour of new Set(minutesOfDay.map((minute) => Math.floor(minute / 60)))) {
    const minutes = minutesOfDay.map((minute) => minute - hour * 60).filter((minute) => minute >= 0 && minute < 60);
    alike.set(`${minutes}`, { minutes, hours: [...(alike.get(`${minutes}`)?.hours ?? []), hour] });
  }
  return alike.values();
}

function asRanges(rising: number[]): { start: number; end: number }[] {
  const ranges: { start: number; end: number }[] = [];
  for (const value of rising) {
    const last = ranges.at(-1);
    if (last?.end === value - 1) last.end = value;
    else ranges.push({ start: value, end: value });
  }
  return ranges;
}

function shorten(comment: string): string {
  const { read } = new TextEncoder().encodeInto(comment, new Uint8Array(MAX_COMMENT_BYTES));
  return comment.slice(0, read);
}
