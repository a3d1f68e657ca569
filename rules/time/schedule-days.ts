// Which key dates a schedule has, by its effective range, its calendar and `roll`.
import type { ScheduleSpec } from "../manifest.ts";
import { addOnDays, isOn, MOST_OFF_DAYS } from "./calendar.ts";
import { dayOfDate } from "./days.ts";

/** Both ends count, and either may be infinite. */
export interface DayRange {
  first: number;
  last: number;
}

export function effectiveDays({ effective: { from, through } }: ScheduleSpec): DayRange {
  return { first: from === null ? -Infinity : dayOfDate(from), last: through === null ? Infinity : dayOfDate(through) };
}

/** No key of the schedule bears a date outside these. */
export function keyDays(schedule: ScheduleSpec): DayRange {
  const { recurrence, calendar, roll } = schedule;
  const effective = effectiveDays(schedule);
  if (recurrence.every !== "once") return effective;
  let day = dayOfDate(recurrence.date) - (schedule.for === "previous" ? 1 : 0);
  if (calendar && roll !== "skip" && !isOn(calendar, day))
    day = addOnDays(calendar, day, roll === "next" ? 1 : -1) ?? day;
  return { first: Math.max(day, effective.first), last: Math.min(day, effective.last) };
}

/** The days whose periods fall to `day`: none if it is off, else itself and the off days that roll to it. */
export function daysServedBy({ calendar, roll }: ScheduleSpec, day: number): number[] {
  if (!calendar) return [day];
  if (!isOn(calendar, day)) return [];
  const days = [day];
  if (roll === "skip") return days;
  const direction = roll === "next" ? -1 : 1;
  for (let off = day + direction; !isOn(calendar, off) && days.length <= MOST_OFF_DAYS; off += direction)
    days.push(off);
  return days;
}

export function offDayReason(schedule: ScheduleSpec, day: number): string | undefined {
  const { calendar, effective } = schedule;
  const { first, last } = effectiveDays(schedule);
  if (day < first || day > last) {
    const ends = [effective.from && `from ${effective.from}`, effective.through && `through ${effective.through}`];
    return `it is outside the effective range of the schedule "${schedule.name}" (${ends.filter(Boolean).join(" ")})`;
  }
  return calendar && !isOn(calendar, day) ? `it is off the calendar "${calendar.name}"` : undefined;
}
