import { dirname, resolve } from "node:path";
import { z } from "zod";
import { LIMITS } from "../../rules/manifest/limits.ts";
import { dateSchema, descriptionSchema } from "../../rules/manifest/values.ts";
import type { CalendarSpec } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { CalendarHandle } from "../declare/calendar-handle.ts";
import type { OneOrMore } from "../declare/declaration.ts";
import { placeOf, type Site, siteOf } from "../declare/site.ts";
import { messageOf, type Report } from "../options/faults.ts";
import { readOptions, readWhole } from "../options/read-options.ts";
import { ascending, oneOrMore, type Weekday, weekdaySchema } from "../options/values.ts";
import type { TitlePattern } from "./entries.ts";
import { readCalendarEntries } from "./file.ts";
import { type FileEntries, holidayTakenOn, observanceTakenOff, shortDayTakenOff, workdayTakenOff } from "./workdays.ts";

/** What `calendar` takes. */
export interface CalendarOptions {
  description?: string;
  /** By default all seven. */
  weekdays?: readonly Weekday[];
  /** Days that are off, as `"yyyy-MM-dd"` or in files. */
  except?: OneOrMore<string | CalendarFile>;
  /** Days that are on, whatever else says so. */
  plus?: OneOrMore<string | CalendarFile>;
  /**
   * The last day whose holidays are listed, as `"yyyy-MM-dd"`, or `"always"`. Runs for later days fail.
   * With a file in `except`, it is by default the end of the last year that is listed.
   */
  knownThrough?: string;
  /**
   * The first such day, or `"always"`. Runs for earlier days fail. With a file in `except`, it is by default the start
   * of the first year that is listed, unless `knownThrough` is `"always"`.
   */
  knownFrom?: string;
}

/** How `calendarFile` reads a file, and which of its entries it takes. */
export interface CalendarFileOptions {
  /** Says if the day or the month comes first in a CSV date such as 03/05/2027. */
  dateOrder?: "dmy" | "mdy";
  /** Takes only the entries whose title holds one of these texts, in any case, or matches one of these patterns. */
  titles?: OneOrMore<TitlePattern>;
  /** Leaves out the entries whose title holds or matches one of these. */
  exceptTitles?: OneOrMore<TitlePattern>;
}

/** A file of days, as `calendarFile` gives it. It is read when the project is compiled. */
export class CalendarFile {
  readonly request: unknown;
  readonly site: Site;

  constructor(request: unknown, site: Site) {
    this.request = request;
    this.site = site;
  }
}

/** Declares which days are on, such as business days. */
export function calendar(name: string, options: CalendarOptions = {}): CalendarHandle {
  return new CalendarHandle(name, options, siteOf(calendar), compileOrRefuse);
}

function compileOrRefuse(handle: CalendarHandle): CalendarSpec {
  return compileCalendar(handle, new Set(), (message) => {
    throw new Refusal("invalid", `calendar "${handle.name}": ${message}`);
  });
}

/** The dates in an iCalendar or CSV file, named relative to the declaring file. */
export function calendarFile(path: string, options: CalendarFileOptions = {}): CalendarFile {
  return new CalendarFile({ ...options, path }, siteOf(calendarFile));
}

const daysSchema = oneOrMore(
  z.custom<string | CalendarFile>(
    (value) => value instanceof CalendarFile || dateSchema.safeParse(value).success,
    'is not a date. Write one like "2027-03-01", or use calendarFile().',
  ),
  0,
);
const knownSchema = z.custom<string>(
  (value) => value === "always" || dateSchema.safeParse(value).success,
  'is not a date. Write one like "2027-12-31", or "always".',
);
const optionsSchema = z.strictObject({
  description: descriptionSchema.optional(),
  weekdays: oneOrMore(weekdaySchema, 0).optional(),
  except: daysSchema.optional(),
  plus: daysSchema.optional(),
  knownFrom: knownSchema.optional(),
  knownThrough: knownSchema.optional(),
});
const titlesSchema = oneOrMore(
  z.custom<TitlePattern>(
    (value) => value instanceof RegExp || (typeof value === "string" && value.trim() !== ""),
    "is not a title. Give some of its text, or a regular expression.",
  ),
);
const fileSchema = z.strictObject({
  path: z.string().min(1),
  dateOrder: z.enum(["dmy", "mdy"]).optional(),
  titles: titlesSchema.optional(),
  exceptTitles: titlesSchema.optional(),
});

/** Adds the files that it reads to `files`. */
export function compileCalendar(handle: CalendarHandle, files: Set<string>, report: Report): CalendarSpec {
  const options = readOptions(optionsSchema, handle.options, report);
  const readOption = (option: "except" | "plus"): { dates: Set<string>; files: FileEntries[] } => {
    const given = options[option] ?? [];
    const read = given.flatMap((each) => (each instanceof CalendarFile ? (readFile(each, files, report) ?? []) : []));
    const fromFiles = read.flatMap(({ entries }) => entries.flatMap(({ dates }) => dates));
    const dates = new Set([...given.filter((each) => typeof each === "string"), ...fromFiles]);
    if (dates.size > LIMITS.calendarDates) report(`${option} is over the limit of ${LIMITS.calendarDates} dates.`);
    return { dates, files: read };
  };
  const except = readOption("except");
  const plus = readOption("plus");
  const mixUps = [
    ...except.files.map((file) => workdayTakenOff(file, plus.dates)),
    ...except.files.map(observanceTakenOff),
    ...except.files.map(shortDayTakenOff),
    ...plus.files.map(holidayTakenOn),
  ];
  for (const mixUp of mixUps) if (mixUp) report(mixUp);
  if (options.weekdays?.length === 0 && !options.plus?.length) report("no day is on. Give it weekdays or plus.");
  const daysOff = [...except.dates].sort();
  const knownThrough = options.knownThrough ?? (except.files.length > 0 ? endOfList(daysOff) : "always");
  const listsYears = except.files.length > 0 && knownThrough !== "always";
  const knownFrom = options.knownFrom ?? (listsYears ? startOfList(daysOff) : "always");
  return {
    name: handle.name,
    description: options.description ?? "",
    weekdays: ascending(options.weekdays ?? [1, 2, 3, 4, 5, 6, 7]),
    except: daysOff,
    plus: [...plus.dates].sort(),
    ...(knownFrom !== "always" && { knownFrom }),
    ...(knownThrough !== "always" && { knownThrough }),
  };
}

/** A year's list may start with the Christmas before, which says nothing of the rest of that year. */
function startOfList(sortedDates: string[]): string {
  const first = sortedDates[0] as string;
  const year = first.slice(0, 4);
  const startsAtChristmas = first.startsWith(`${year}-12`) && !sortedDates.at(-1)?.startsWith(year);
  return startsAtChristmas ? first : `${year}-01-01`;
}

/** A year's list often ends with the next New Year, which says nothing of the rest of that year. */
function endOfList(sortedDates: string[]): string {
  const last = sortedDates.at(-1) as string;
  const year = last.slice(0, 4);
  const endsAtNewYear = last.startsWith(`${year}-01`) && !sortedDates[0]?.startsWith(year);
  return endsAtNewYear ? last : `${year}-12-31`;
}

function readFile(file: CalendarFile, files: Set<string>, report: Report): FileEntries | undefined {
  const request = readWhole(fileSchema, file.request, (message) => report(`calendarFile: ${message}`));
  if (!request) return undefined;
  const path = resolve(dirname(placeOf(file.site).file), request.path);
  files.add(path);
  try {
    return { path: request.path, filter: request, entries: readCalendarEntries(path, request) };
  } catch (error) {
    const fix = error instanceof Refusal && error.fix ? ` ${error.fix}` : "";
    report(`${messageOf(error).replaceAll(path, request.path)}${fix}`);
    return undefined;
  }
}
