// A value becomes a number or a date only if Excel keeps all of it. Otherwise it is text, which is never a formula.
import { type FileColumn, RawJson, type WriteContext } from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { DAY_SECONDS, parseTime } from "../epoch-times.ts";
import { FALSE_LEAP_DAY, SERIAL_OF_1970, SERIAL_OF_10000 } from "./number-formats.ts";
import { STYLES } from "./parts.ts";

const MAX_CELL_CHARACTERS = 32_767;
/** Excel drops any further digit when a cell is shown or edited. */
const MAX_DIGITS = 15;
const PLAIN_NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d{1,30})?$/;
const NUMBER_KIND = /^(integer|bigint|decimal|float)$/;
const SPECIAL = /[&<>"\uFFFE\uFFFF\p{Cs}]|[^\t\n\x20-\u{10FFFF}]|_(?=x[\da-fA-F]{4})/gu;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Gives a cell's XML after its reference. */
export type CellWriter = (value: NonNullable<unknown>) => string;

export function escaped(text: string): string {
  const code = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(SPECIAL, (character) => ENTITIES[character] ?? `_x${code(character)}_`);
}

export function textCell(text: string, column: string): string {
  if (text.length > MAX_CELL_CHARACTERS) {
    throw new BadValue(column, `is over the ${MAX_CELL_CHARACTERS} characters that a cell holds`);
  }
  return ` t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`;
}

export function cellWriter({ name, kind }: FileColumn, { textOf }: WriteContext): CellWriter {
  const holdsNumbers = NUMBER_KIND.test(kind ?? "");
  const holdsWallTimes = kind === "date" || kind === "timestamp";
  return (value) => {
    if (typeof value === "boolean") return ` t="b"><v>${Number(value)}</v></c>`;
    const text = textOf(value, name);
    const isNumber = holdsNumbers || typeof value === "bigint" || (value instanceof RawJson && kind !== "json");
    const isExact = typeof value === "number" ? isKeptAsNumber(value) : isNumber && fitsExcel(text);
    // Without a format, Excel shows twelve digits as 1.23457E+11.
    if (isExact) return `${/^-?\d{12,15}$/.test(text) ? ` s="${STYLES.integer}"` : ""}><v>${text}</v></c>`;
    return (holdsWallTimes && timeCell(text)) || textCell(text, name);
  };
}

function isKeptAsNumber(value: number): boolean {
  const isLongId = Number.isSafeInteger(value) && !fitsExcel(String(value));
  return Number.isFinite(value) && !isLongId;
}

function fitsExcel(text: string): boolean {
  return PLAIN_NUMBER.test(text) && text.replace(/\D/g, "").replace(/^0+|0+$/g, "").length <= MAX_DIGITS;
}

function timeCell(iso: string): string | undefined {
  const time = parseTime(iso);
  if (!time || time.hasOffset || /[1-9]/.test(time.fraction.slice(3))) return undefined;
  const fraction = Number(`0.${time.fraction}`);
  const serial = (time.seconds + fraction) / DAY_SECONDS + SERIAL_OF_1970.from1900;
  if (serial < FALSE_LEAP_DAY + 1 || serial >= SERIAL_OF_10000) return undefined;
  const style = !iso.includes(":") ? STYLES.date : fraction > 0 ? STYLES.milliseconds : STYLES.timestamp;
  return ` s="${style}"><v>${serial}</v></c>`;
}
