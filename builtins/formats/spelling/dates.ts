// Dates and times as people and spreadsheets spell them.
import { Refusal } from "../../../extend.ts";
import { Ambiguity, valueInWords } from "./ambiguity.ts";

export type DateOrder = "dmy" | "mdy";

export interface DateOptions {
  /** Settles dates such as 01/02/2027. */
  dateOrder?: DateOrder | undefined;
  /** The date cannot be decades in the past, so the year 45 is 2045. */
  isRecent?: boolean;
  /** Named in refusals. */
  line?: number | undefined;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const LONGEST = 80;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/i;
const TIME =
  /(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
/** yyyyMMddHHmmss, with or without a T or a space before the hour. */
const COMPACT_TIME = /^((?:19|20)\d{6})[T ]?(\d\d)(\d\d)(\d\d)(?!\d)/;
const SPELLINGS = [
  /^(?<year>\d{4})\s?[-/.年]\s?(?<month>\d{1,2})\s?[-/.月]\s?(?<day>\d{1,2})[日.]?$/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$/,
  /^(?<first>\d{1,2})[-/.]\s?(?<second>\d{1,2})[-/.]\s?(?<year>\d{4}|\d\d)$/,
  /^(?<day>\d{1,2})(?:st|nd|rd|th|\.)?[-/\s]?(?<name>[a-z]{3,9})\.?,?[-/\s]?(?<year>\d{4}|\d\d)$/i,
  /^(?<name>[a-z]{3,9})\.?[-/\s](?<day>\d{1,2})(?:st|nd|rd|th)?,?[-/\s](?<year>\d{4}|\d\d)$/i,
  /^(?<year>\d{4})[-/\s](?<name>[a-z]{3,9})[-/\s](?<day>\d{1,2})$/i,
];

/** Whether the text is spelled like a date, even an ambiguous or impossible one. */
export function looksLikeDate(text: string): boolean {
  return split(text) !== undefined;
}

/** The date as yyyy-MM-dd. A time of day after it is left out. */
export function readDate(text: string, options: DateOptions = {}): string {
  return readDateTime(text, options).slice(0, 10);
}

/** ISO 8601, with a time and an offset only if the text has them. Fractions of a second keep every digit. */
export function readDateTime(text: string, options: DateOptions = {}): string {
  const parts = split(text);
  if (!parts) throw refuse(text, "is not a date", "Write it as yyyy-MM-dd.", options);
  const { date, time } = parts;
  const year = date.year?.length === 2 ? fullYear(text, Number(date.year), options) : Number(date.year);
  const [month, day] = date.first ? monthAndDay(text, date, options) : [monthOf(date), Number(date.day)];
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1] ?? 0;
  if (day < 1 || day > days) {
    const order = date.first && options.dateOrder ? ` in the order "${options.dateOrder}"` : "";
    throw refuse(text, `is not a day of the calendar${order}`, "Write it as yyyy-MM-dd.", options);
  }
  return `${pad(year, 4)}-${pad(month)}-${pad(day)}${time ? timeOfDay(text, time, options) : ""}`;
}

/** The order that a date such as 13/02/2027 can only be in. It settles the others in its column. */
export function dateOrderShown(text: string): DateOrder | undefined {
  const date = split(text)?.date;
  if (date?.year?.length !== 4) return undefined;
  const [first, second] = [Number(date.first), Number(date.second)];
  if (first > 12 && second <= 12) return "dmy";
  return second > 12 && first <= 12 ? "mdy" : undefined;
}

type DateParts = Partial<Record<"year" | "month" | "name" | "day" | "first" | "second", string>>;

function split(text: string): { date: DateParts; time: RegExpExecArray | null } | undefined {
  if (text.length > LONGEST) return undefined;
  const plain = text.normalize("NFKC").trim().replace(WEEKDAY, "").replace(COMPACT_TIME, "$1T$2:$3:$4");
  const time = TIME.exec(plain);
  const dateText = time ? plain.slice(0, time.index) : plain;
  for (const spelling of SPELLINGS) {
    const date: DateParts | undefined = spelling.exec(dateText)?.groups;
    if (date && (date.name === undefined || monthOf(date) > 0)) return { date, time };
  }
  return undefined;
}

/** Spreadsheets begin the 1900s at 30, and POSIX at 69. Between those, a year could be in either century. */
function fullYear(text: string, year: number, { isRecent, line }: DateOptions): number {
  if (year >= 69) return 1900 + year;
  if (year < 30 || isRecent) return 2000 + year;
  throw new Ambiguity(
    `${valueInWords(text, line)} is ambiguous: the year could be ${1900 + year} or ${2000 + year}`,
    "Write the year in four digits, or add its century in a map step.",
  );
}

function monthOf({ month, name }: DateParts): number {
  return name === undefined ? Number(month) : MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
}

function monthAndDay(text: string, date: DateParts, options: DateOptions): [number, number] {
  const [first, second] = [Number(date.first), Number(date.second)];
  const order = options.dateOrder ?? dateOrderShown(text);
  const readsAlike = date.year?.length === 4 && (first === second || (first > 12 && second > 12));
  if (order === undefined && !readsAlike) {
    const fix = 'Set dateOrder to "dmy" or "mdy", or write dates as yyyy-MM-dd.';
    throw new Ambiguity(`${valueInWords(text, options.line)} is ambiguous: the day or the month could come first`, fix);
  }
  return order === "dmy" ? [second, first] : [first, second];
}

function timeOfDay(text: string, time: RegExpExecArray, options: DateOptions): string {
  const [, hours, minute, second = "00", fraction, half, zone] = time;
  if (Number(hours) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) {
    throw refuse(text, "has no such time of day", "Write times as HH:mm:ss.", options);
  }
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  return `T${pad(hour)}:${minute}:${second}${fraction ? `.${fraction}` : ""}${zone ? offsetOf(zone) : ""}`;
}

function offsetOf(zone: string): string {
  return /^[a-z]/i.test(zone) ? "Z" : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}`;
}

function pad(value: number, digits = 2): string {
  return String(value).padStart(digits, "0");
}

function refuse(text: string, fault: string, fix: string, { line }: DateOptions): Refusal {
  return new Refusal("invalid", `${valueInWords(text, line)} ${fault}`, { fix });
}
