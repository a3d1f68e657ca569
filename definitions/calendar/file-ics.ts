import { createRequire } from "node:module";
import type ICAL from "ical.js";
import { Refusal } from "../../rules/refusal.ts";
import { DAY, dateOfDay, dayOfDate, HOUR, SECOND } from "../../rules/time/days.ts";
import { readInstant } from "../../rules/time/instant.ts";
import { dayAt } from "../../rules/time/zone.ts";
import { isTimeZone } from "../../rules/time/zone-rules.ts";
import { type Entry, isChosen, OBSERVANCE, type TitleFilter } from "./entries.ts";
import { type Rule, readRule } from "./ics-rule.ts";
import { ruleDays } from "./ics-rule-days.ts";

type Library = typeof ICAL;
type Component = InstanceType<Library["Component"]>;

/** These are fixed, so that the same file gives the same manifest on any day. */
const LAST_DAY_OF_ENDLESS_RULES = dayOfDate("2060-12-31");
const LAST_DAY_OF_COUNTED_RULES = dayOfDate("9999-12-31");
/** Published calendars often start every rule on 1 January of a year long past, which is not meant as a day off. */
const FIRST_START_THAT_MATTERS = dayOfDate("2025-01-01");
const MAX_DAYS = 200_000;
const MAX_DAYS_SEARCHED = 5_000_000;

const FOLD = /(?:\r\n?|\n)[ \t]/g;
const MIDNIGHT = /^(\d{4}-\d\d-\d\d)(T::|T00:00:00Z?)?$/;
const END_OF_DAY = /T23:59:\d\dZ?$/;
/** In every language, Google follows the word with a line on how to hide such days in its settings. */
const DESCRIBES_OBSERVANCE = /^Observance(\n|$)|^.{1,40}\n.{0,100}Google.{0,100}>/;
/** The library keeps a property that it does not know as it was written, so RRULE is given this name. */
const RAW_RULE = "x-tidegate-rrule";

/** The chosen all-day entries, with the days that they cover. */
export function entriesInIcs(text: string, filter: TitleFilter): Entry[] {
  // Required here, since most projects never read an iCalendar file.
  const ical: Library = createRequire(import.meta.url)("ical.js");
  const all = parseEntries(ical, text);
  const titlesOf = titleReader(all);
  const chosen = all.filter((entry) => isChosen(titlesOf(entry), filter));
  const replaced = replacedOccurrences(all, chosen);
  const countDays = limitTo(MAX_DAYS, `its entries run over more than ${MAX_DAYS} days in all`);
  const countSearched = limitTo(MAX_DAYS_SEARCHED, `its rules search more than ${MAX_DAYS_SEARCHED} days in all`);
  const strayStarts: { entry: Component; start: number }[] = [];

  const entries = chosen
    .filter((entry) => valuesOf(entry, "status")[0]?.toUpperCase() !== "CANCELLED")
    .map((entry): Entry => {
      const [start = refuse(entry, "has no DTSTART", "Give it a date.")] = daysOf(entry, "dtstart");
      const length = lengthOf(ical, entry, start);
      const excluded = new Set(daysOf(entry, "exdate"));
      const isKept = (day: number): boolean => !excluded.has(day) && !replaced.has(occurrenceId(entry, day));
      const starts = entry.hasProperty("recurrence-id")
        ? [start]
        : startsOf(entry, start, countSearched).filter(isKept);
      if (start >= FIRST_START_THAT_MATTERS && isKept(start) && !starts.includes(start))
        strayStarts.push({ entry, start });
      countDays(starts.length * length);
      const dates = starts.flatMap((first) => Array.from({ length }, (_, index) => dateOfDay(first + index)));
      return { titles: titlesOf(entry), dates };
    });

  // Some programs count a start that is not one of the rule's days, and others do not.
  const given = new Set(entries.flatMap(({ dates }) => dates));
  const stray = strayStarts.find(({ start }) => !given.has(dateOfDay(start)));
  if (!stray) return entries;
  return refuse(
    stray.entry,
    `starts on ${dateOfDay(stray.start)}, which is not a day of its rule`,
    "Set DTSTART to the rule's first day. If the other day is meant too, add it with RDATE.",
  );
}

function parseEntries(ical: Library, text: string): Component[] {
  // The library would pass over an entry whose BEGIN line ends in a space.
  const lines = text
    .trim()
    .replace(FOLD, "")
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd().replace(/^RRULE(;[^:]*)?:/i, `${RAW_RULE}:`));
  try {
    const parsed = ical.parse(lines.join("\n"));
    const calendars: unknown[][] = typeof parsed[0] === "string" ? [parsed] : parsed;
    return calendars.flatMap((calendar) => new ical.Component(calendar).getAllSubcomponents("vevent"));
  } catch (error) {
    const cause = (error as Error).message.slice(0, 200);
    throw new Refusal("invalid", `it is not valid iCalendar: ${cause}`, { fix: "Export the calendar again." });
  }
}

/** A moved occurrence with no title of its own has that of its series. */
function titleReader(all: Component[]): (entry: Component) => string[] {
  const series = all.filter((entry) => !entry.hasProperty("recurrence-id"));
  const byUid = new Map(series.map((entry) => [uidOf(entry), ownTitles(entry)]));
  return (entry) =>
    entry.hasProperty("recurrence-id") && !entry.hasProperty("summary")
      ? (byUid.get(uidOf(entry)) ?? [])
      : ownTitles(entry);
}

function ownTitles(entry: Component): string[] {
  const isObservance = valuesOf(entry, "description").some((text) => DESCRIBES_OBSERVANCE.test(text));
  return [...valuesOf(entry, "summary"), ...(isObservance ? [OBSERVANCE] : [])];
}

/** The occurrences of the chosen series that another entry moves, renames or cancels. */
function replacedOccurrences(all: Component[], chosen: Component[]): Set<string> {
  const uids = new Set(chosen.map(uidOf));
  const related = all.filter((entry) => uids.has(uidOf(entry)));
  for (const entry of related) {
    if (entry.hasProperty("exrule") || entry.getFirstProperty("recurrence-id")?.getParameter("range")) {
      refuse(entry, "uses EXRULE or RANGE, which are not read", "Split the series, or remove single days with EXDATE.");
    }
  }
  return new Set(related.flatMap((entry) => daysOf(entry, "recurrence-id").map((day) => occurrenceId(entry, day))));
}

function limitTo(limit: number, cause: string): (days: number) => void {
  let total = 0;
  return (days) => {
    total += days;
    if (total <= limit) return;
    throw new Refusal("too-large", cause, {
      fix: "End its rules with UNTIL, and leave weekends to the calendar's weekdays.",
    });
  };
}

function startsOf(entry: Component, start: number, countSearched: (days: number) => void): number[] {
  const rules = valuesOf(entry, RAW_RULE).map((text) => readRule(text, (cause, fix) => refuse(entry, cause, fix)));
  const repeated = rules.flatMap((rule) => {
    const { last, isDoubtful } = lastDayOf(entry, rule);
    const days = ruleDays(rule, start, last, countSearched);
    if (!isDoubtful || days.at(-1) !== last) return days;
    return refuse(
      entry,
      `has UNTIL=${rule.until} and no time zone, so it is unclear if ${dateOfDay(last)} counts`,
      "Write UNTIL as its last date, yyyyMMdd.",
    );
  });
  return [...(rules.length === 0 ? [start] : repeated), ...daysOf(entry, "rdate")];
}

/** The last day that a rule can give. It is doubtful if it depends on a zone that the entry does not name. */
function lastDayOf(entry: Component, { until, count }: Rule): { last: number; isDoubtful?: boolean } {
  if (!until) return { last: count ? LAST_DAY_OF_COUNTED_RULES : LAST_DAY_OF_ENDLESS_RULES };
  const iso = until.replace(/^(\d{4})(\d\d)(\d\d)/, "$1-$2-$3").replace(/T(\d\d)(\d\d)(\d\d)/, "T$1:$2:$3");
  const instant =
    readInstant(iso) ?? refuse(entry, `has UNTIL=${until.slice(0, 60)} in its rule`, "Write dates as yyyyMMdd.");
  const day = Math.floor(instant / DAY);
  if (!until.endsWith("Z") || valuesOf(entry, "dtstart")[0]?.endsWith("Z")) return { last: day };
  const zone = String(entry.getFirstProperty("dtstart")?.getParameter("tzid") ?? "");
  if (isTimeZone(zone)) return { last: dayAt(instant, zone) };

  // Programs write the first or the last second of the last day, by their own clocks, and convert it to UTC.
  const time = instant - day * DAY;
  if (time === 0 || END_OF_DAY.test(iso)) return { last: day };
  if (until.endsWith("59Z")) return { last: day, isDoubtful: time < 12 * HOUR };
  return time < 10 * HOUR ? { last: day } : { last: day + 1, isDoubtful: true };
}

/** In days. An entry's end is excluded, but some programs write its last day's last minute, or its start again. */
function lengthOf(ical: Library, entry: Component, start: number): number {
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

function daysOf(entry: Component, property: string): number[] {
  return valuesOf(entry, property).map((value) => readDay(entry, value));
}

function readDay(entry: Component, value: string): number {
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
function valuesOf(entry: Component, property: string): string[] {
  return entry.getAllProperties(property).flatMap((found) => found.toJSON().slice(3).map(String));
}

function uidOf(entry: Component): string {
  return valuesOf(entry, "uid").join();
}

function occurrenceId(entry: Component, day: number): string {
  return `${uidOf(entry)} ${day}`;
}

function refuse(entry: Component, cause: string, fix: string): never {
  const [name = "with no name"] = [...valuesOf(entry, "summary"), ...valuesOf(entry, "uid")];
  throw new Refusal("invalid", `the entry ${JSON.stringify(name.slice(0, 80))} ${cause}`, { fix });
}
