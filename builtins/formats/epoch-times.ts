// Dates and times as counts since 1970, and as the ISO text that rows carry. `Date` would drop microseconds.

export const DAY_SECONDS = 86_400;
/** How DuckDB stores `infinity`, in Parquet too. Its negation is `-infinity`. */
export const INFINITE = { days: 2 ** 31 - 1, ticks: 2n ** 63n - 1n };
const DAY_MS = DAY_SECONDS * 1000;
/** The calendar repeats every 400 years, which brings any year into the range of `Date`. */
const ERA = { years: 400, days: 146_097 };
const MAX_REMEMBERED_DAYS = 50_000;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, "0"));
const MINUTES_AND_SECONDS = TWO_DIGITS.flatMap((minutes) =>
  TWO_DIGITS.map((seconds) => ["", minutes, seconds].join(":")),
);
const ISO =
  /^(\d{4,7}-\d\d-\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(Z|[+-]\d\d(?::\d\d(?::\d\d)?)?)?)?( BC)?$/;

const textOfDay = new Map<number, string>();
const dayOfText = new Map<string, number>();

/** A column holds few different days, and `Date` is slow. */
function remember<Key, Value>(known: Map<Key, Value>, key: Key, value: Value): Value {
  if (known.size >= MAX_REMEMBERED_DAYS) known.clear();
  known.set(key, value);
  return value;
}

/** Years before 1 end in " BC", as PostgreSQL writes them. */
export function dateText(days: number): string {
  const known = textOfDay.get(days);
  if (known) return known;
  const eras = Math.floor(days / ERA.days);
  const iso = new Date((days - eras * ERA.days) * DAY_MS).toISOString();
  const year = Number(iso.slice(0, 4)) + eras * ERA.years;
  const digits = String(year > 0 ? year : 1 - year).padStart(4, "0");
  return remember(textOfDay, days, `${digits}${iso.slice(4, 10)}${year > 0 ? "" : " BC"}`);
}

/** `fraction` counts units of `digits` decimal places. Its zeros at the end are left out. */
export function clockText(seconds: number, fraction: number, digits: number): string {
  const hours = Math.floor(seconds / 3600);
  const clock = `${TWO_DIGITS[hours] ?? hours}${MINUTES_AND_SECONDS[seconds % 3600]}`;
  if (fraction === 0) return clock;
  let rest = fraction;
  let places = digits;
  for (; rest % 10 === 0; places--) rest /= 10;
  return `${clock}.${String(rest).padStart(places, "0")}`;
}

export function timestampText(
  seconds: number,
  fraction: number,
  digits: number,
  offset: "" | "Z",
  separator = "T",
): string {
  const days = Math.floor(seconds / DAY_SECONDS);
  const date = dateText(days);
  const time = `${separator}${clockText(seconds - days * DAY_SECONDS, fraction, digits)}${offset}`;
  return days < 0 && date.endsWith(" BC") ? `${date.slice(0, -3)}${time} BC` : date + time;
}

export function storedDateText(days: number): string {
  return Math.abs(days) === INFINITE.days ? infinityText(days) : dateText(days);
}

/** For times that are counted in units of `digits` decimal places of a second. */
export function ticksReader(digits: number, isInstant: boolean, separator = "T"): (ticks: bigint) => string {
  const perSecond = 10 ** digits;
  const offset = isInstant ? "Z" : "";
  return (ticks) => {
    const number = Number(ticks);
    if (Number.isSafeInteger(number)) {
      const fraction = ((number % perSecond) + perSecond) % perSecond;
      return timestampText(Math.round((number - fraction) / perSecond), fraction, digits, offset, separator);
    }
    if (ticks === INFINITE.ticks || ticks === -INFINITE.ticks) return infinityText(ticks);
    const unit = BigInt(perSecond);
    const fraction = ((ticks % unit) + unit) % unit;
    return timestampText(Number((ticks - fraction) / unit), Number(fraction), digits, offset, separator);
  };
}

function infinityText(stored: number | bigint): string {
  return stored > 0 ? "infinity" : "-infinity";
}

export interface EpochTime {
  /** Since 1970: in UTC if it has an offset, and otherwise on the wall clock. */
  seconds: number;
  /** The digits after the seconds' point. */
  fraction: string;
  hasOffset: boolean;
}

/** `undefined` if it is not ISO 8601, or if there is no such day or time. */
export function parseTime(iso: string): EpochTime | undefined {
  const match = ISO.exec(iso);
  if (!match) return undefined;
  const days = daysOf(match[7] ? `${match[1]} BC` : (match[1] as string));
  const [hours, minutes, seconds] = [Number(match[2] ?? 0), Number(match[3] ?? 0), Number(match[4] ?? 0)];
  if (days === undefined || hours > 23 || minutes > 59 || seconds > 59) return undefined;
  const wall = days * DAY_SECONDS + hours * 3600 + minutes * 60 + seconds;
  const offset = match[6];
  return { seconds: wall - offsetSeconds(offset), fraction: match[5] ?? "", hasOffset: offset !== undefined };
}

/** The days since 1970 of a date as `dateText` writes it. */
export function daysOf(date: string): number | undefined {
  const known = dayOfText.get(date);
  if (known !== undefined) return known;
  const [, written, month, day, bc] = /^(\d{4,7})-(\d\d)-(\d\d)( BC)?$/.exec(date) ?? [];
  if (written === undefined) return undefined;
  const year = bc ? 1 - Number(written) : Number(written);
  const eras = Math.floor((year - 2000) / ERA.years);
  const days = Date.UTC(year - eras * ERA.years, Number(month) - 1, Number(day)) / DAY_MS + eras * ERA.days;
  return dateText(days) === date ? remember(dayOfText, date, days) : undefined;
}

function offsetSeconds(offset: string | undefined): number {
  if (offset === undefined || offset === "Z" || offset === "+00:00") return 0;
  const size = Number(offset.slice(1, 3)) * 3600 + Number(offset.slice(4, 6)) * 60 + Number(offset.slice(7, 9));
  return offset[0] === "-" ? -size : size;
}
