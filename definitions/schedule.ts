import type { MonthDay, ScheduleSpec } from "../rules/manifest.ts";
import type { CalendarHandle } from "./calendar.ts";
import { Declaration, type OneOrMore } from "./declaration.ts";
import { siteOf } from "./site.ts";
import type { Weekday } from "./values.ts";

type Between = readonly [from: string, through: string];

/** Times of day are `"HH:mm"`, and `at` defaults to `"00:00"`. */
type RecurrenceOptions =
  | { every: "minute"; step?: number; between?: Between }
  | { every: "hour"; step?: number; between?: Between; minute?: number; hours?: OneOrMore<number> }
  | { every: "day"; at?: string }
  | { every: "week"; on: OneOrMore<Weekday>; at?: string }
  | { every: "month"; on: OneOrMore<MonthDay>; at?: string }
  | { every: "year"; months: OneOrMore<number>; on: OneOrMore<MonthDay>; at?: string }
  | { every?: never; once: string }
  | { every?: never; cron: string };

export type ScheduleOptions = RecurrenceOptions & {
  description?: string;
  /** By default the project's. */
  timeZone?: string;
  /** `"previous"` keys each run by the period that has just ended. */
  for?: ScheduleSpec["for"];
  calendar?: CalendarHandle;
  /** What becomes of a period on one of the calendar's off days. */
  roll?: ScheduleSpec["roll"];
  /** Dates, both included. */
  effective?: { from?: string; through?: string };
  /** Which missed periods run after an outage. */
  catchUp?: ScheduleSpec["catchUp"];
};

export class ScheduleHandle extends Declaration {
  readonly kind = "schedule";
}

/** Declares when periods fall due. */
export function schedule(name: string, options: ScheduleOptions): ScheduleHandle {
  return new ScheduleHandle(name, options, siteOf(schedule));
}
