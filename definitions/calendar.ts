import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { CalendarSpec } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import { readCalendarFile } from "./calendar-file.ts";
import { Declaration, type OneOrMore } from "./declaration.ts";
import { messageOf, type Report } from "./faults.ts";
import { LIMITS } from "./limits.ts";
import { readOptions, readWhole } from "./read-options.ts";
import { placeOf, type Site, siteOf } from "./site.ts";
import { ascending, dateSchema, descriptionSchema, oneOrMore, type Weekday, weekdaySchema } from "./values.ts";

export interface CalendarOptions {
  description?: string;
  /** By default all seven. */
  weekdays?: readonly Weekday[];
  /** Days that are off, as `"yyyy-MM-dd"` or in files. */
  except?: OneOrMore<string | CalendarFile>;
  /** Days that are on, whatever else says so. */
  plus?: OneOrMore<string | CalendarFile>;
}

export class CalendarFile {
  readonly request: unknown;
  readonly site: Site;

  constructor(request: unknown, site: Site) {
    this.request = request;
    this.site = site;
  }
}

export class CalendarHandle extends Declaration {
  readonly kind = "calendar";
  #spec: CalendarSpec | undefined;

  /** For a node's period arithmetic, which may use a calendar that no schedule does. */
  get spec(): CalendarSpec {
    this.#spec ??= compileCalendar(this, new Set(), (message) => {
      throw new Refusal("invalid", `calendar "${this.name}": ${message}`);
    });
    return this.#spec;
  }
}

/** Declares which days are on, such as business days. */
export function calendar(name: string, options: CalendarOptions = {}): CalendarHandle {
  return new CalendarHandle(name, options, siteOf(calendar));
}

/** The dates in an iCalendar or CSV file, named relative to the declaring file. */
export function calendarFile(path: string, options: { dateOrder?: "dmy" | "mdy" } = {}): CalendarFile {
  return new CalendarFile({ ...options, path }, siteOf(calendarFile));
}

const daysSchema = oneOrMore(
  z.custom<string | CalendarFile>(
    (value) => value instanceof CalendarFile || dateSchema.safeParse(value).success,
    'is not a date. Write one like "2027-03-01", or use calendarFile().',
  ),
  0,
);
const optionsSchema = z.strictObject({
  description: descriptionSchema.optional(),
  weekdays: oneOrMore(weekdaySchema, 0).optional(),
  except: daysSchema.optional(),
  plus: daysSchema.optional(),
});
const fileSchema = z.strictObject({ path: z.string().min(1), dateOrder: z.enum(["dmy", "mdy"]).optional() });

/** Adds the files that it reads to `files`. */
export function compileCalendar(handle: CalendarHandle, files: Set<string>, report: Report): CalendarSpec {
  const options = readOptions(optionsSchema, handle.options, report);
  const datesOf = (option: "except" | "plus"): string[] => {
    const dates = new Set(
      options[option]?.flatMap((day) => (typeof day === "string" ? day : read(day, files, report))),
    );
    if (dates.size > LIMITS.calendarDates) report(`${option} is over the limit of ${LIMITS.calendarDates} dates.`);
    return [...dates].sort();
  };
  if (options.weekdays?.length === 0 && !options.plus?.length) report("no day is on. Give it weekdays or plus.");
  return {
    name: handle.name,
    description: options.description ?? "",
    weekdays: ascending(options.weekdays ?? [1, 2, 3, 4, 5, 6, 7]),
    except: datesOf("except"),
    plus: datesOf("plus"),
  };
}

function read(file: CalendarFile, files: Set<string>, report: Report): string[] {
  const request = readWhole(fileSchema, file.request, (message) => report(`calendarFile: ${message}`));
  if (!request) return [];
  const path = resolve(dirname(placeOf(file.site).file), request.path);
  files.add(path);
  try {
    return readCalendarFile(path, request);
  } catch (error) {
    const fix = error instanceof Refusal && error.fix ? ` ${error.fix}` : "";
    report(`${messageOf(error).replaceAll(path, request.path)}${fix}`);
    return [];
  }
}
