import { createRequire } from "node:module";
import type ICAL from "ical.js";
import { Refusal } from "../rules/refusal.ts";
import { DAY, dateOfDay, dayOfDate, partsOfDay, SECOND } from "../rules/time/days.ts";

type Library = typeof ICAL;
type Rule = InstanceType<Library["Recur"]>;
type Entry = InstanceType<Library["Component"]>;

/** Fixed, so that the same file gives the same manifest on any day. */
const LAST_YEAR_OF_ENDLESS_RULES = 2060;
const MOST_DAYS_EXAMINED = 200_000;

const FOLD = /(?:\r\n?|\n)[ \t]/g;
const MIDNIGHT = /^(\d{4}-\d\d-\d\d)(T::|T00:00:00Z?)?$/;
const WITHIN_A_DAY = /HOUR|MINUTE|SECOND/;
const END_OF_DAY = /T23:59:\d\dZ?$/;

/** The days that the file's all-day entries cover. */
export function datesInIcs(text: string): string[] {
  // Required here, since most projects never read an iCalendar file.
  const ical: Library = createRequire(import.meta.url)("ical.js");
  const entries = parseEntries(ical, text);
  const count = dayCounter();
  const replaced = new Set(
    entries.flatMap((entry) => daysOf(entry, "recurrence-id").map((day) => occurrenceId(entry, day))),
  );
  const dates: string[] = [];
  for (const entry of entries) {
    if (valuesOf(entry, "status")[0]?.toUpperCase() === "CANCELLED") continue;
    const [start = refuse(entry, "has no DTSTART", "Give it a date.")] = daysOf(entry, "dtstart");
    const length = lengthOf(ical, entry, start);
    const excluded = new Set(daysOf(entry, "exdate"));
    const starts = entry.hasProperty("recurrence-id")
      ? [start]
      : startsOf(ical, entry, start, count).filter(
          (day) => !excluded.has(day) && !replaced.has(occurrenceId(entry, day)),
        );
    count(starts.length * length);
    for (const first of starts) for (let day = first; day < first + length; day++) dates.push(dateOfDay(day));
  }
  return dates;
}

function parseEntries(ical: Library, text: string): Entry[] {
  // The library would pass over an entry whose BEGIN line ends in a space.
  const lines = text
    .trim()
    .replace(FOLD, "")
    .split(/[\r\n]+/);
  let entries: Entry[];
  try {
    const parsed = ical.parse(lines.map((line) => line.trimEnd()).join("\n"));
    const calendars: unknown[][] = typeof parsed[0] === "string" ? [parsed] : parsed;
    entries = calendars.flatMap((calendar) => new ical.Component(calendar).getAllSubcomponents("vevent"));
  } catch (error) {
    const cause = (error as Error).message.slice(0, 200);
    throw new Refusal("invalid", `it is not valid iCalendar: ${cause}`, { fix: "Export the calendar again." });
  }
  for (const entry of entries) {
    if (entry.hasProperty("exrule") || entry.getFirstProperty("recurrence-id")?.getParameter("range")) {
      refuse(entry, "uses EXRULE or RANGE, which are not read", "Split the series, or remove single days with EXDATE.");
    }
  }
  return entries;
}

function dayCounter(): (days: number) => void {
  let total = 0;
  return (days) => {
    total += days;
    if (total <= MOST_DAYS_EXAMINED) return;
    throw new Refusal("too-large", `its entries run over more than ${MOST_DAYS_EXAMINED} days in all`, {
      fix: "End its rules with UNTIL, and leave weekends to the calendar's weekdays.",
    });
  };
}

function startsOf(ical: Library, entry: Entry, start: number, count: (days: number) => void): number[] {
  const rules = entry.getAllProperties("rrule");
  const starts = rules.length === 0 ? [start] : [];
  for (const property of rules) {
    try {
      const rule = property.getFirstValue() as Rule;
      if (WITHIN_A_DAY.test(rule.toString())) refuse(entry, "repeats within a day", "Make it all-day, or remove it.");
      const lastYear = rule.until?.year ?? (rule.count ? 9999 : LAST_YEAR_OF_ENDLESS_RULES);
      const iterator = rule.iterator(ical.Time.fromDateString(dateOfDay(start)));
      // The library would search for ever for a day that cannot be, such as 30 February in a daily rule.
      const matches = iterator.check_contracting_rules.bind(iterator);
      iterator.check_contracting_rules = () => {
        count(1);
        return iterator.last.year > lastYear || (matches() && !hasSpilled(rule, start, iterator.last.day));
      };
      for (let time = iterator.next(); time && time.year <= lastYear; time = iterator.next()) {
        starts.push(dayOfDate(time.toString()));
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
      refuse(entry, `has a rule that cannot be read: ${(error as Error).message}`, "Correct its RRULE.");
    }
  }
  return [...starts, ...daysOf(entry, "rdate")];
}

/** The library turns a yearly 29 February into 1 March, where the standard has no occurrence. */
function hasSpilled({ freq, parts }: Rule, start: number, dayOfMonth: number): boolean {
  if (freq !== "YEARLY" || parts.BYDAY || parts.BYYEARDAY || parts.BYWEEKNO) return false;
  return (parts.BYMONTHDAY ?? [partsOfDay(start).dayOfMonth]).every((wanted) => wanted > 0 && wanted !== dayOfMonth);
}

/** In days. An entry's end is excluded, but some programs write its last day's last minute, or its start again. */
function lengthOf(ical: Library, entry: Entry, start: number): number {
  const [end] = valuesOf(entry, "dtend");
  const [duration = "P1D"] = valuesOf(entry, "duration");
  let days = Number.NaN;
  if (end) days = readDay(entry, end.replace(END_OF_DAY, "")) + Number(END_OF_DAY.test(end)) - start;
  else if (/^P(\d+[WD])?(T(\d+[HMS])+)?$/.test(duration) && /\d/.test(duration)) {
    days = (ical.Duration.fromString(duration).toSeconds() * SECOND) / DAY;
  }
  if (Number.isInteger(days) && days >= 0) return Math.max(days, 1);
  return refuse(entry, "does not end a whole number of days after it starts", "Correct its DTEND or DURATION.");
}

function daysOf(entry: Entry, property: string): number[] {
  return valuesOf(entry, property).map((value) => readDay(entry, value));
}

function readDay(entry: Entry, value: string): number {
  const date = MIDNIGHT.exec(value)?.[1];
  if (date && dateOfDay(dayOfDate(date)) === date) return dayOfDate(date);
  if (!date && /T\d\d:/.test(value)) {
    refuse(
      entry,
      `has a time of day (${value}), so it is unclear which days it takes`,
      "Make it all-day, or remove it.",
    );
  }
  return refuse(entry, `has "${value.replace("T::", "")}" for a date`, "Write dates as yyyyMMdd.");
}

/** As written: the library's own times would be moved between zones, and would turn 30 February into March. */
function valuesOf(entry: Entry, property: string): string[] {
  return entry.getAllProperties(property).flatMap((found) => found.toJSON().slice(3).map(String));
}

function occurrenceId(entry: Entry, day: number): string {
  return `${valuesOf(entry, "uid")} ${day}`;
}

function refuse(entry: Entry, cause: string, fix: string): never {
  const [name = "with no name"] = [...valuesOf(entry, "summary"), ...valuesOf(entry, "uid")];
  throw new Refusal("invalid", `the entry ${JSON.stringify(name.slice(0, 80))} ${cause}`, { fix });
}
