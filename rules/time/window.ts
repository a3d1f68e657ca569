import type { CalendarSpec, Unit } from "../manifest.ts";
import { addOnDays, MAX_OFF_DAYS } from "./calendar.ts";
import { firstOfMonth, firstOfWeek, firstOfYear, MINUTE } from "./days.ts";
import { type Span, unitAt } from "./period.ts";
import { dayAt, startOfDay } from "./zone.ts";

/** Whole units, counted from the one that holds the instant; both `from` and `to` count. */
export function spanOver(instant: number, zone: string, unit: Unit | CalendarSpec, from: number, to: number): Span {
  if (typeof unit === "object") return spanOfOnDays(dayAt(instant, zone), zone, unit, from, to);
  return { start: startOfUnit(instant, zone, unit, from), end: startOfUnit(instant, zone, unit, to + 1) };
}

function startOfUnit(instant: number, zone: string, unit: Unit, count: number): number {
  const day = dayAt(instant, zone);
  switch (unit) {
    case "minute":
      return unitAt(instant, unit, zone).start + count * MINUTE;
    case "hour": {
      // Walked, because a clock change can leave an hour that is shorter than sixty minutes.
      let hour = unitAt(instant, unit, zone);
      for (let left = Math.abs(count); left > 0; left--)
        hour = unitAt(count < 0 ? hour.start - 1 : hour.end, unit, zone);
      return hour.start;
    }
    case "day":
      return startOfDay(day + count, zone);
    case "week":
      return startOfDay(firstOfWeek(day, count), zone);
    case "month":
      return startOfDay(firstOfMonth(day, count), zone);
    case "year":
      return startOfDay(firstOfYear(day, count), zone);
  }
}

/** If the calendar runs out of on days, the span takes in only off days there, so no other day is mistaken for the one meant. */
function spanOfOnDays(day: number, zone: string, calendar: CalendarSpec, from: number, to: number): Span {
  const first = addOnDays(calendar, day, from) ?? day + Math.sign(from) * MAX_OFF_DAYS;
  const last = addOnDays(calendar, day, to) ?? day + Math.sign(to) * MAX_OFF_DAYS - 1;
  return { start: startOfDay(first, zone), end: startOfDay(Math.max(first, last + 1), zone) };
}
