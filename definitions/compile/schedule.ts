import { z } from "zod";
import { dateSchema, descriptionSchema, monthDaySchema, timeSchema, unitSchema } from "../../rules/manifest/values.ts";
import type { CalendarSpec, MonthDay, Recurrence, ScheduleSpec } from "../../rules/manifest.ts";
import { CalendarHandle } from "../declare/calendar-handle.ts";
import { optionOf } from "../declare/declaration.ts";
import type { ScheduleHandle } from "../declare/schedule.ts";
import type { Report } from "../options/faults.ts";
import { readOptions } from "../options/read-options.ts";
import { ascending, oneOrMore, weekdaySchema, zoneSchema } from "../options/values.ts";
import { scheduleFault } from "./schedule-faults.ts";

const LAST_MINUTE = 1439;
const ONCE = /^(\d{4}-\d\d-\d\d)[ T]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/;

const common = z.strictObject({
  description: descriptionSchema.optional(),
  timeZone: zoneSchema.optional(),
  for: z.enum(["current", "previous"]).optional(),
  covers: z.enum(["day", "week", "month", "quarter", "year"]).optional(),
  calendar: z.instanceof(CalendarHandle, { error: "is not a calendar. Use what calendar() returns." }).optional(),
  roll: z.enum(["next", "previous", "skip"]).optional(),
  effective: z.strictObject({ from: dateSchema.optional(), through: dateSchema.optional() }).optional(),
  catchUp: z.enum(["all", "latest", "none"]).optional(),
});
const every = unitSchema;
const at = timeSchema.optional();
const between = z.tuple([timeSchema, timeSchema]).optional();
const monthDays = oneOrMore(monthDaySchema).transform((days): MonthDay[] => [
  ...ascending(days.filter((day) => day !== "last")),
  ...(days.includes("last") ? (["last"] as const) : []),
]);
const once = z.string().transform((text, context): Recurrence => {
  const [, date = "", hour, minute, second = 0] = ONCE.exec(text) ?? [];
  if (!dateSchema.safeParse(date).success)
    context.addIssue('is not a local time. Write one like "2027-03-01 08:00:30".');
  return { every: "once", date, second: Number(hour) * 3600 + Number(minute) * 60 + Number(second) };
});

const FORMS = {
  minute: common.extend({ every, step: z.int().min(1).max(1440).optional(), between }),
  hour: common.extend({
    every,
    step: z.int().min(1).max(24).optional(),
    between,
    minute: z.int().min(0).max(59).optional(),
    hours: oneOrMore(z.int().min(0).max(23)).optional(),
  }),
  day: common.extend({ every, at }),
  week: common.extend({ every, at, on: oneOrMore(weekdaySchema) }),
  month: common.extend({ every, at, on: monthDays }),
  year: common.extend({ every, at, on: monthDays, months: oneOrMore(z.int().min(1).max(12)) }),
  once: common.extend({ once }),
  cron: common.extend({ cron: z.string().max(1000) }),
  unknown: common.extend({ every }).loose(),
};

export function compileSchedule(
  handle: ScheduleHandle,
  project: { timeZone: string; calendar(handle: CalendarHandle): CalendarSpec },
  reportFault: Report,
): ScheduleSpec {
  let isWellFormed = true;
  const report: Report = (message) => {
    isWellFormed = false;
    reportFault(message);
  };
  const [options, recurrence] = readForm(handle.options, report);
  const given = (option: string): boolean => optionOf(handle.options, option) !== undefined;
  if (options.roll && !given("calendar")) report("roll needs a calendar.");
  const spec: ScheduleSpec = {
    name: handle.name,
    description: options.description ?? "",
    recurrence,
    timeZone: options.timeZone ?? project.timeZone,
    for: options.for ?? "current",
    calendar: options.calendar ? project.calendar(options.calendar) : null,
    roll: options.roll ?? "skip",
    effective: { from: options.effective?.from ?? null, through: options.effective?.through ?? null },
    catchUp: options.catchUp ?? "all",
    // A day is what a key spans anyway, so stating it changes nothing that is deployed.
    ...(options.covers && options.covers !== "day" && { covers: options.covers }),
  };
  const fault = isWellFormed ? scheduleFault(spec, options.covers !== undefined, given("roll")) : undefined;
  if (fault) report(fault);
  return spec;
}

/** What is missing or faulty has been reported, and takes a value that causes no further fault. */
function readForm(raw: unknown, report: Report): [Partial<z.output<typeof common>>, Recurrence] {
  const stated = optionOf(raw, "every") ?? ["once", "cron"].find((key) => optionOf(raw, key) !== undefined);
  const form = stated as keyof typeof FORMS | undefined;
  switch (form) {
    case "minute": {
      const options = readOptions(FORMS.minute, raw, report);
      return [options, { every: form, step: options.step ?? 1, between: options.between ?? [0, LAST_MINUTE] }];
    }
    case "hour": {
      const options = readOptions(FORMS.hour, raw, report);
      return [options, hourly(options, report)];
    }
    case "day": {
      const options = readOptions(FORMS.day, raw, report);
      return [options, { every: form, at: options.at ?? 0 }];
    }
    case "week": {
      const options = readOptions(FORMS.week, raw, report);
      return [options, { every: form, on: ascending(options.on ?? [1]), at: options.at ?? 0 }];
    }
    case "month": {
      const options = readOptions(FORMS.month, raw, report);
      return [options, { every: form, on: options.on ?? [1], at: options.at ?? 0 }];
    }
    case "year": {
      const options = readOptions(FORMS.year, raw, report);
      const months = ascending(options.months ?? [1]);
      return [options, { every: form, months, on: options.on ?? [1], at: options.at ?? 0 }];
    }
    case "once": {
      const options = readOptions(FORMS.once, raw, report);
      return [options, options.once ?? { every: "day", at: 0 }];
    }
    case "cron": {
      const options = readOptions(FORMS.cron, raw, report);
      return [options, { every: form, cron: options.cron?.trim().replace(/\s+/g, " ") ?? "0 0 * * *" }];
    }
    case undefined:
      report('it does not say when. Give it every, once or cron, as in { every: "day", at: "02:00" }.');
      return [{}, { every: "day", at: 0 }];
    default:
      return [readOptions(FORMS.unknown, raw, report), { every: "day", at: 0 }];
  }
}

function hourly({ step, between, minute, hours }: Partial<z.output<typeof FORMS.hour>>, report: Report): Recurrence {
  if (hours && (step !== undefined || between)) report("hours cannot go with step or between. Keep one way.");
  if (hours) return { every: "hours", hours: ascending(hours), minute: minute ?? 0 };
  if (between && minute !== undefined) report("minute cannot go with between, whose start gives the minute.");
  return { every: "hour", step: step ?? 1, between: between ?? [minute ?? 0, LAST_MINUTE] };
}
