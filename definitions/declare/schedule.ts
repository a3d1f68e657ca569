import type { MonthDay, ScheduleSpec } from "../../rules/manifest.ts";
import type { Weekday } from "../options/values.ts";
import type { CalendarHandle } from "./calendar-handle.ts";
import { Declaration, type OneOrMore } from "./declaration.ts";
import { siteOf } from "./site.ts";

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

/** What `schedule` takes. */
export type ScheduleOptions = RecurrenceOptions & {
  description?: string;
  /** By default the project's. */
  timeZone?: string;
  /** `"previous"` keys each run by the period that has just ended. */
  for?: ScheduleSpec["for"];
  /**
   * How long a run's period is. It sets the period's start and end, and the default window of its inputs, but not its
   * key. With `for: "previous"` it is the last whole one before the firing. A weekly or rarer schedule must then state it.
   */
  covers?: "day" | "week" | "month" | "quarter" | "year";
  /** It applies to the key's date or, with `covers` of a week or more, to the day of firing. */
  calendar?: CalendarHandle;
  /** What becomes of a period on one of the calendar's off days. */
  roll?: ScheduleSpec["roll"];
  /** Dates, both included. */
  effective?: { from?: string; through?: string };
  /** Which missed periods run after an outage. */
  catchUp?: ScheduleSpec["catchUp"];
};

/** A declared schedule. Name it in the `on` of a task, a group or a poll. */
export class ScheduleHandle extends Declaration {
  readonly kind = "schedule";
}

/** Declares when periods fall due. */
export function schedule(name: string, options: ScheduleOptions): ScheduleHandle {
  return new ScheduleHandle(name, options, siteOf(schedule));
}
