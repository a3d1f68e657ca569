// A workbook stores dates and times as numbers. Only a cell's format tells them apart.
import { clockText, DAY_SECONDS, dateText, timestampText } from "../epoch-times.ts";

/** `digits` is for a code such as 00000, which shows a postcode's leading zeros. */
export type NumberFormat = "number" | "date" | "timestamp" | "time" | { digits: number };

/** The serial of 1 January 1970. */
export const SERIAL_OF_1970 = { from1900: 25_569, from1904: 24_107 };
/** Excel counts a 29 February 1900, which never was. */
export const FALSE_LEAP_DAY = 60;
export const SERIAL_OF_10000 = 2_958_466;
const DAY_MS = DAY_SECONDS * 1000;

/** Those from 27 on depend on an East Asian or Thai locale. */
export function builtInFormat(id: number): NumberFormat {
  const within = (...ranges: [number, number][]): boolean => ranges.some(([from, to]) => id >= from && id <= to);
  if (id === 22 || id === 77) return "timestamp";
  if (within([18, 21], [32, 33], [45, 47], [75, 76], [78, 80])) return "time";
  return within([14, 17], [27, 36], [50, 58], [71, 74], [81, 81]) ? "date" : "number";
}

export function formatOfCode(code: string): NumberFormat {
  if (/^0{2,}$/.test(code)) return { digits: code.length };
  if (/\[(h+|m+|s+)\]/i.test(code)) return "time";
  const letters = code.replace(/"[^"]*"|[\\_*].|\[[^\]]*\]|general|am\/pm|e[+-]/gi, "").toLowerCase();
  const hasTime = /[hs]/.test(letters);
  if (/[dy]/.test(letters)) return hasTime ? "timestamp" : "date";
  return hasTime ? "time" : letters.includes("m") ? "date" : "number";
}

/** ISO text, to the millisecond. `undefined` if there is no such day. */
export function timeOfSerial(serial: number, format: NumberFormat, isFrom1904: boolean): string | undefined {
  const ms = Math.round(Math.abs(serial) * DAY_MS);
  if (format === "time") return (serial < 0 ? "-" : "") + clockText(Math.floor(ms / 1000), ms % 1000, 3);
  const day = Math.floor(ms / DAY_MS);
  if (serial < 0 || day >= SERIAL_OF_10000 || (!isFrom1904 && (day === 0 || day === FALSE_LEAP_DAY))) return undefined;
  const days = isFrom1904
    ? day - SERIAL_OF_1970.from1904
    : day - SERIAL_OF_1970.from1900 + Number(day < FALSE_LEAP_DAY);
  const rest = ms % DAY_MS;
  // A format may hide a time, which is still part of the value.
  if (format === "date" && rest === 0) return dateText(days);
  return timestampText(days * DAY_SECONDS + Math.floor(rest / 1000), rest % 1000, 3, "");
}
