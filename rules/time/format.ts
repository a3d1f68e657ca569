import { Refusal } from "../refusal.ts";
import {
  clockTime,
  DAY,
  type DateParts,
  firstOfMonth,
  MINUTE,
  MONTH_NAMES,
  partsOfDay,
  twoDigits,
  WEEKDAY_NAMES,
  weekdayOf,
} from "./days.ts";

interface Reading extends DateParts {
  day: number;
  minuteOfDay: number;
  offset: number;
}

const FIELDS = new Map<string, (reading: Reading) => string | number | undefined>([
  ["yyyy", ({ year }) => year],
  ["yy", ({ year }) => twoDigits(year % 100)],
  ["Q", ({ month }) => Math.ceil(month / 3)],
  ["MMMM", ({ month }) => MONTH_NAMES[month - 1]],
  ["MMM", ({ month }) => MONTH_NAMES[month - 1]?.slice(0, 3)],
  ["MM", ({ month }) => twoDigits(month)],
  ["M", ({ month }) => month],
  ["dd", ({ dayOfMonth }) => twoDigits(dayOfMonth)],
  ["d", ({ dayOfMonth }) => dayOfMonth],
  ["DDD", ({ day, month }) => `${day + 1 - firstOfMonth(day, 1 - month)}`.padStart(3, "0")],
  ["EEEE", ({ day }) => WEEKDAY_NAMES[weekdayOf(day) - 1]],
  ["EEE", ({ day }) => WEEKDAY_NAMES[weekdayOf(day) - 1]?.slice(0, 3)],
  ["HH", ({ minuteOfDay }) => twoDigits(Math.floor(minuteOfDay / 60))],
  ["H", ({ minuteOfDay }) => Math.floor(minuteOfDay / 60)],
  ["mm", ({ minuteOfDay }) => twoDigits(minuteOfDay % 60)],
  ["ss", () => "00"],
  ["SSS", () => "000"],
  ["XXX", ({ offset }) => (offset === 0 ? "Z" : (offset < 0 ? "-" : "+") + clockTime(Math.abs(offset) / MINUTE))],
]);

/** Spellings from other tools, some of which would give a plausible but wrong value. */
const MEANT = new Map(Object.entries({ YYYY: "yyyy", YY: "yy", DD: "dd", hh: "HH", SS: "ss", T: "'T'", Z: "XXX" }));

const QUOTE_LETTERS = `Put plain letters in single quotes, as in "'dt='yyyy/MM/dd".`;

/** Patterns that are well formed, but cannot be what was meant. */
const SLIPS = [
  { shape: /y[-/._]?mm|mm[-/._]?[dy]/, cause: 'has "mm", the minute, in a date', fix: 'Write "MM" for the month.' },
  { shape: /H:?MM/, cause: 'has "MM", the month, in a time', fix: 'Write "mm" for the minute.' },
  { shape: /[A-Za-z]=/, cause: 'has a field where a name belongs, before "="', fix: QUOTE_LETTERS },
];

const TOKEN = /''|'(?:[^']|'')+'|'|%[A-Za-z]|([A-Za-z])\1*/g;

/** Writes a clock's reading by a pattern in the style of Java's and Spark's. Other letters must be quoted. */
export function formatWall(wall: number, offset: number, pattern: string): string {
  const day = Math.floor(wall / DAY);
  const reading = { ...partsOfDay(day), day, minuteOfDay: Math.floor((wall - day * DAY) / MINUTE), offset };
  const refuse = (cause: string, fix: string): never => {
    throw new Refusal("invalid", `The date pattern "${pattern}" ${cause}. ${fix}`);
  };
  const unquoted = withoutQuoted(pattern);
  const text = pattern.replace(TOKEN, (token) => {
    if (token === "''") return "'";
    if (token === "'") return refuse("has a quote that is not closed", "Close it, or write '' for a quote itself.");
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (token.startsWith("%")) return refuse(`has "${token}"`, "Write fields as in yyyy-MM-dd HH:mm:ss.");
    const field = FIELDS.get(token) ?? refuse(`has "${token}", which is not a field`, fixFor(token));
    return `${field(reading)}`;
  });
  const slip = SLIPS.find(({ shape }) => shape.test(unquoted));
  return slip ? refuse(slip.cause, slip.fix) : text;
}

export function showsHourWithoutOffset(pattern: string): boolean {
  const fields = withoutQuoted(pattern);
  return fields.includes("H") && !fields.includes("XXX");
}

export function showsDay(pattern: string): boolean {
  return /[dDE]/.test(withoutQuoted(pattern));
}

function withoutQuoted(pattern: string): string {
  return pattern.replace(/'[^']*'/g, " ");
}

function fixFor(token: string): string {
  const meant = MEANT.get(token);
  if (meant) return `Write "${meant}".`;
  return `${QUOTE_LETTERS} The fields are ${[...FIELDS.keys()].join(", ")}.`;
}
