// Which key dates a schedule has, by its effective range, its calendar and `roll`.
import type { ScheduleSpec } from "../manifest.ts";
import { addOnDays, isOn, MAX_OFF_DAYS } from "./calendar.ts";
import { dateOfDay, dayOfDate } from "./days.ts";

/** Both ends count, and either may be infinite. */
export interface DayRange {
  first: number;
  last: number;
}

export function effectiveDays({ effective: { from, through } }: ScheduleSpec): DayRange {
  return { first: from === null ? -Infinity : dayOfDate(from), last: through === null ? Infinity : dayOfDate(through) };
}

/**
 * How many days after a key's date lies the day that the calendar judges. A key that stands for a whole week or month
 * is only a label, so there the calendar judges the day of firing.
 */
export function calendarLag({ covers, for: period }: ScheduleSpec): number {
  return covers && period === "previous" ? 1 : 0;
}

/** No key of the schedule bears a date outside these. */
export function keyDays(schedule: ScheduleSpec): DayRange {
  const { recurrence, calendar, roll } = schedule;
  const effective = effectiveDays(schedule);
  if (recurrence.every !== "once") return effective;
  let day = dayOfDate(recurrence.date) - (schedule.for === "previous" ? 1 : 0);
  const lag = calendarLag(schedule);
  if (calendar && roll !== "skip" && !isOn(calendar, day + lag))
    day = (addOnDays(calendar, day + lag, roll === "next" ? 1 : -1) ?? day + lag) - lag;
  return { first: Math.max(day, effective.first), last: Math.min(day, effective.last) };
}

/** The days whose periods get the key `day`: the day itself, then the off days that roll to it. An off day has none. */
export function daysRolledTo(schedule: ScheduleSpec, day: number): number[] {
  const { calendar, roll } = schedule;
  if (!calendar) return [day];
  const isOff = (keyDay: number): boolean => !isOn(calendar, keyDay + calendarLag(schedule));
  if (isOff(day)) return [];
  const days = [day];
  if (roll === "skip") return days;
  const direction = roll === "next" ? -1 : 1;
  for (let off = day + direction; isOff(off) && days.length <= MAX_OFF_DAYS; off += direction) days.push(off);
  return days;
}

export function offDayReason(schedule: ScheduleSpec, day: number): string | undefined {
  const { calendar, effective } = schedule;
  const { first, last } = effectiveDays(schedule);
  if (day < first || day > last) {
    const ends = [effective.from && `from ${effective.from}`, effective.through && `through ${effective.through}`];
    return `it is outside the effective range of the schedule "${schedule.name}" (${ends.filter(Boolean).join(" ")})`;
  }
  const lag = calendarLag(schedule);
  if (!calendar || isOn(calendar, day + lag)) return undefined;
  return `${lag ? `it would fire on ${dateOfDay(day + lag)}, which` : "it"} is off the calendar "${calendar.name}"`;
}
