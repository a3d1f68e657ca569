import type { Grain } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { clockTime, DAY, dateOfDay, dayOfDate, floorTo, HOUR, MINUTE, twoDigits } from "./days.ts";
import { clockChangeIn, dayAt, offsetAt, startOfDay, startOfWall, wallAt } from "./zone.ts";

export interface Span {
  start: number;
  /** Excluded. */
  end: number;
}

/** A period's key, and its start and end in milliseconds since 1970. The end is excluded. */
export interface Period extends Span {
  key: string;
}

export const GRAIN_LENGTH: Record<Grain, number> = { minute: MINUTE, hour: HOUR, day: DAY };

/** Ends the key of a time that the clocks show for the second time. */
const SECOND_PASS = "b";

const KEY_FORMS: Record<Grain, { noun: string; pattern: RegExp; wanted: string }> = {
  day: { noun: "a day", pattern: /^\d{4}-\d\d-\d\d$|^\d{8}$/, wanted: "2027-03-01 or 20270301" },
  hour: { noun: "an hour", pattern: /^\d{4}-\d\d-\d\dT\d\db?$|^\d{10}$/, wanted: "2027-03-01T08 or 2027030108" },
  minute: {
    noun: "a minute",
    pattern: /^\d{4}-\d\d-\d\dT\d\d:\d\db?$|^\d{12}$/,
    wanted: "2027-03-01T08:15 or 202703010815",
  },
};

/** Whether a period's key names a day, an hour or a minute. */
export function grainOf(key: string): Grain {
  if (key.length <= "yyyy-MM-dd".length) return "day";
  return key.length <= "yyyy-MM-ddTHHb".length ? "hour" : "minute";
}

/** Whether it is the key of a time that the clocks show for the second time, after going back. */
export function isSecondPass(key: string): boolean {
  return key.endsWith(SECOND_PASS);
}

export function coarser(a: Grain, b: Grain): Grain {
  return GRAIN_LENGTH[a] >= GRAIN_LENGTH[b] ? a : b;
}

export function keyOfWall(wall: number, grain: Grain): string {
  const day = Math.floor(wall / DAY);
  if (grain === "day") return dateOfDay(day);
  const minute = Math.floor((wall - day * DAY) / MINUTE);
  return `${dateOfDay(day)}T${grain === "hour" ? twoDigits(Math.floor(minute / 60)) : clockTime(minute)}`;
}

export function wallOfKey(key: string): number {
  const minutes = grainOf(key) === "minute" ? Number(key.slice(14, 16)) : 0;
  return dayOfDate(key) * DAY + Number(key.slice(11, 13)) * HOUR + minutes * MINUTE;
}

/** The minute, hour or day that holds the instant. A clock change ends a minute or an hour. */
export function unitAt(instant: number, grain: Grain, zone: string): Span {
  if (grain === "day") {
    const day = dayAt(instant, zone);
    return { start: startOfDay(day, zone), end: startOfDay(day + 1, zone) };
  }
  const offset = offsetAt(instant, zone);
  const start = floorTo(instant + offset, GRAIN_LENGTH[grain]) - offset;
  const end = start + GRAIN_LENGTH[grain];
  return { start: clockChangeIn(start, instant, zone) ?? start, end: clockChangeIn(instant, end, zone) ?? end };
}

/** The day, hour or minute that holds an instant, in a zone. */
export function periodAt(instant: number, grain: Grain, zone: string): Period {
  const { start, end } = unitAt(instant, grain, zone);
  const wall = floorTo(wallAt(instant, zone), GRAIN_LENGTH[grain]);
  const pass = grain !== "day" && start > startOfWall(wall, zone) ? SECOND_PASS : "";
  return { key: keyOfWall(wall, grain) + pass, start, end };
}

/** One unit long. A key that the clocks skip starts at the end of the gap, and is empty. */
export function periodOfKey(key: string, zone: string): Period {
  const grain = grainOf(key);
  const wall = wallOfKey(key);
  const nextWall = wall + GRAIN_LENGTH[grain];
  if (isSecondPass(key)) return { key, ...unitAt(nextWall - 1 - offsetAt(wall + DAY, zone), grain, zone) };
  const start = startOfWall(wall, zone);
  return { key, start, end: wallAt(start, zone) >= nextWall ? start : unitAt(start, grain, zone).end };
}

/** Every one-unit period that starts in the span. */
export function periodsIn(span: Span, grain: Grain, zone: string): Period[] {
  const periods: Period[] = [];
  for (let instant = span.start; instant < span.end; ) {
    const period = periodAt(instant, grain, zone);
    if (period.start >= span.start) periods.push(period);
    // Some zones once turned their clocks back across midnight, into a day that had ended. Step on, or this would loop.
    instant = period.end > instant ? period.end : instant + MINUTE;
  }
  return periods;
}

/** Turns a key, or its digits alone, into the canonical key. */
export function readKey(text: string, grain: Grain, zone: string): string {
  const { noun, pattern, wanted } = KEY_FORMS[grain];
  const refuse = (cause: string, fix: string): never => {
    throw new Refusal("invalid", `period ${JSON.stringify(text.slice(0, 40))} ${cause}`, { field: "period", fix });
  };
  const typed = text.trim();
  if (!pattern.test(typed))
    refuse(`is not the key of ${noun}, such as ${wanted}.`, `Give ${noun} in one of those forms.`);
  const key = typed
    .replace(/^(\d{4})(\d\d)(\d\d)(?=\d)/, "$1-$2-$3T")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")
    .replace(/T(\d\d)(\d\d)$/, "T$1:$2");
  const firstPass = keyOfWall(wallOfKey(key), grain);
  if (!key.startsWith(firstPass))
    refuse(`names ${noun} that does not exist.`, `Give the year, month and day in that order: ${wanted}.`);
  if (key !== firstPass && periodAt(periodOfKey(key, zone).start, grain, zone).key !== key) {
    refuse(`names a second pass, but the clocks in ${zone} do not repeat that time.`, `Use ${firstPass}.`);
  }
  return key;
}

export function comparePeriods(a: Pick<Period, "start" | "key">, b: Pick<Period, "start" | "key">): number {
  return a.start - b.start || (a.key < b.key ? -1 : Number(a.key > b.key));
}
