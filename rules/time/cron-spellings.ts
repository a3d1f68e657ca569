// Other schedulers' spellings of cron. Those with one meaning are read as Unix cron. For the rest, a hint says what to write.
import { clockTime, MONTH_NAMES, range, WEEKDAY_NAMES } from "./days.ts";

const MACROS = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@quarterly", "0 0 1 */3 *"],
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
]);

interface Field {
  first: number;
  last: number;
  /** Three letters each, starting with that of `first`. */
  names?: string[];
}

const short = (name: string): string => name.slice(0, 3).toLowerCase();
const MONTH_DAY: Field = { first: 1, last: 31 };
const WEEKDAY = { first: 0, last: 6, names: ["Sunday", ...WEEKDAY_NAMES].map(short) };
const FIELDS: Field[] = [
  { first: 0, last: 59 },
  { first: 0, last: 23 },
  MONTH_DAY,
  { first: 1, last: 12, names: MONTH_NAMES.map(short) },
  WEEKDAY,
];
const FULL_NAME = new RegExp(String.raw`\b(${[...WEEKDAY_NAMES, ...MONTH_NAMES].join("|")})\b`, "gi");

/** The expression's fields, in Unix cron's spelling where there is one. */
export function unixFields(text: string): string[] {
  const expression = MACROS.get(text.trim().toLowerCase()) ?? text.trim();
  const fields = expression.replace(FULL_NAME, short).split(/\s+/);
  if (fields.length !== FIELDS.length) return fields;
  const isQuartz = hasQuartzWeekdays(fields);
  return fields.map((written, position) => {
    const field = FIELDS[position] as Field;
    if (written === "?" && (field === MONTH_DAY || field === WEEKDAY) && !isQuartz) return "*";
    return written.replace(/[^,]+/g, (term) => unixTerm(term, field));
  });
}

/** Quartz and AWS, where `?` comes from, number the weekdays from 1 for Sunday. Unix cron and Spring have 1 for Monday. */
function hasQuartzWeekdays([, , monthDay, , weekday = ""]: string[]): boolean {
  return monthDay === "?" && /\d/.test(weekday);
}

function unixTerm(term: string, field: Field): string {
  const { first, last } = field;
  const [, start, step] = /^(\w+)\/(\d+)$/.exec(term) ?? [];
  // Programs disagree on whether a step through the weekdays ends at Saturday or Sunday.
  if (start && field !== WEEKDAY && numberOf(start, field) <= last)
    return start === "0" && first === 0 ? `*/${step}` : `${numberOf(start, field)}-${last}/${step}`;
  const isUnixAlready = field === WEEKDAY && /^\w+-sun$/i.test(term);
  return isUnixAlready ? term : (wrappedValues(term, field)?.join() ?? term);
}

/** The values of a range that passes the end of its field, such as the hours 22-2. */
function wrappedValues(term: string, field: Field): number[] | undefined {
  const [, from = "", to = ""] = /^(\w+)-(\w+)$/.exec(term) ?? [];
  const [start, end] = [numberOf(from, field), numberOf(to, field)];
  const highest = field === WEEKDAY ? 7 : field.last;
  if (!(start > end && start <= highest && end >= field.first)) return undefined;
  return [...range(start, field.last), ...range(field.first, end)];
}

/** NaN if it is neither a number nor a name. */
function numberOf(text: string, { first, names = [] }: Field): number {
  const index = names.indexOf(text.toLowerCase());
  return index >= 0 ? first + index : /^\d+$/.test(text) ? Number(text) : Number.NaN;
}

/** What to write in place of fields that were refused, to follow the fault. It is empty if nothing is known. */
export function rewriteHint(fields: string[]): string {
  const [first = "", ...rest] = fields;
  const zone = /^(?:CRON_)?TZ=(.+)/i.exec(first)?.[1];
  if (zone) return `. Write { cron: "${rest.join(" ")}", timeZone: "${zone}" }`;
  if (first.startsWith("@"))
    return `. The shorthands are ${[...MACROS.keys()].join(", ")}. For an interval, write { every: "minute", step: 5 }`;
  if (fields.length === 6 || fields.length === 7) {
    const endsInYear = fields.length === 6 && (fields[2] === "?" || fields[4] === "?");
    return endsInYear
      ? `. If the last is the year, as in AWS, write "${fromQuartz(fields.slice(0, 5))}"`
      : `. If the first is seconds, write ${withoutSeconds(rest.slice(0, 5))}`;
  }
  if (fields.length !== FIELDS.length) return "";
  return dayHint(fields) ?? wrappedStepHint(fields) ?? "";
}

function withoutSeconds(fields: string[]): string {
  const quartz = fromQuartz(fields);
  const spring = fromQuartz(fields, 0);
  return quartz === spring ? `"${quartz}"` : `"${quartz}" if 1 is Sunday, as in Quartz, or "${spring}" if it is Monday`;
}

/** Weekdays are given by name, counting from `sunday`. */
function fromQuartz(fields: string[], sunday = 1): string {
  const weekdays = (fields[4] ?? "").replace(/(?<![/#\d])\d+/g, (day) => WEEKDAY.names[Number(day) - sunday] ?? day);
  return unixFields(fields.with(4, weekdays).join(" ")).join(" ");
}

function dayHint(fields: string[]): string | undefined {
  const [minute = "", hour = "", monthDay = "", , weekday = ""] = fields;
  const at = /^\d+ \d+$/.test(`${hour} ${minute}`) ? `, at: "${clockTime(Number(hour) * 60 + Number(minute))}"` : "";
  if (/^L$/i.test(monthDay)) return `. Write { every: "month", on: "last"${at} }`;
  if (/^LW$/i.test(monthDay))
    return `. Write { every: "month", on: "last"${at}, calendar, roll: "previous" }, with a calendar of workdays`;
  if (/^\d+W$/i.test(monthDay))
    return `. Write { every: "month", on: ${Number.parseInt(monthDay, 10)}${at}, calendar }, with a calendar of workdays, and roll: "next" or "previous"`;
  if (/[#L]/i.test(weekday))
    return `. For a month's first Monday, write { every: "month", on: 1${at}, calendar, roll: "next" }, with a calendar whose weekdays are ["mon"]. For its second, use on: 8. For its last, use on: "last" and roll: "previous"`;
  if (hasQuartzWeekdays(fields)) return `. Name the weekdays: write ${withoutSeconds(fields)}`;
  return /^\w+\/\d+$/.test(weekday) ? ". List the days, as in mon,wed,fri" : undefined;
}

function wrappedStepHint(fields: string[]): string | undefined {
  const listed = fields.map((written, position) =>
    written.replace(/(\w+-\w+)\/([1-9]\d*)/g, (term, span: string, step: string) => {
      const values = wrappedValues(span, FIELDS[position] as Field);
      return values?.filter((_, index) => index % Number(step) === 0).join() ?? term;
    }),
  );
  return listed.join() === fields.join() ? undefined : `. Write "${listed.join(" ")}"`;
}
