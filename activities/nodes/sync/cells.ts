// Turns a row's values into the text that a database reads for each kind of column.
import type { Dialect } from "../../../rules/sql/split.ts";
import { RawJson, stringifyJson } from "../connections/raw-json.ts";
import { type Cell, hexOf, type TableColumn } from "../connections/session.ts";
import { BadValue, type Item } from "./items.ts";
import { isBlank } from "./schema-fields.ts";
import { hasOffset, type Spelling, withoutTime } from "./spelling.ts";

export type CellMaker = (value: unknown, item: Item) => Cell;

export interface CellOptions {
  dialect: Dialect;
  spelling: Spelling;
  /** Whether text bound for a JSON column is a JSON string, as in JSON Lines, or is itself JSON. */
  textIsJsonString: boolean;
}

// Far quicker to look for than one that lacks its pair.
const SURROGATE = /[\ud800-\udfff]/;
const HEX = /^\\x[\da-f]*$/i;

/** A value as text, where nothing says what kind it should be. */
export function textOf(value: NonNullable<unknown>, column: string): string {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof RawJson) return value.text;
  if (value instanceof Uint8Array) return hexOf(value);
  if (!(value instanceof Date)) return stringifyJson(value);
  if (Number.isNaN(value.getTime())) throw new BadValue(column, "is an invalid Date");
  return value.toISOString();
}

export function cellMaker(column: TableColumn, options: CellOptions): CellMaker {
  const make = presentCellMaker(column, options);
  const keepsBlank =
    column.kind === "text" || column.kind === "binary" || (column.kind === "json" && options.textIsJsonString);
  return (value, item) => {
    if (value === null || value === undefined) return null;
    return !keepsBlank && typeof value === "string" && isBlank(value) ? null : make(value, item);
  };
}

function presentCellMaker(
  { name, kind, type }: TableColumn,
  { dialect, spelling, textIsJsonString }: CellOptions,
): (value: NonNullable<unknown>, item: Item) => string {
  const isMysql = dialect === "mysql";
  const isoOf = (value: NonNullable<unknown>, item: Item): string => spelling.dateTime(textOf(value, name), name, item);
  switch (kind) {
    case "integer":
    case "bigint":
      return (value, item) => {
        if (Number.isSafeInteger(value) || typeof value === "boolean") return String(Number(value));
        return spelling.integer(textOf(value, name), name, item);
      };
    case "decimal":
    case "float":
      return (value, item) => (typeof value === "string" ? spelling.number(value, name, item) : textOf(value, name));
    case "boolean":
      return (value, item) => {
        // MySQL's boolean is a small integer, which may hold more than 0 and 1.
        if (isMysql && /^-?\d+$/.test(String(value))) return String(value);
        return (typeof value === "boolean" ? value : spelling.boolean(textOf(value, name), name, item)) ? "1" : "0";
      };
    case "date":
      return (value, item) => {
        const iso =
          value instanceof Date ? spelling.wallTime(isoOf(value, item), spelling.timeZone, name) : isoOf(value, item);
        return withoutTime(iso);
      };
    case "timestamp":
      // Both databases would drop an offset without applying it.
      return (value, item) => {
        const iso = isoOf(value, item);
        return hasOffset(iso) ? spelling.wallTime(iso, isMysql ? "UTC" : spelling.timeZone, name) : iso;
      };
    case "instant":
      return isMysql ? (value, item) => spelling.wallTime(isoOf(value, item), "UTC", name) : isoOf;
    case "json":
      return (value) =>
        typeof value === "string" && !textIsJsonString
          ? value
          : value instanceof RawJson
            ? value.text
            : stringifyJson(value);
    case "binary":
      return (value) => {
        const text = textOf(value, name);
        return HEX.test(text) && text.length % 2 === 0 ? text : hexOf(Buffer.from(text));
      };
    case "bits":
      return (value, item) => {
        const text = textOf(value, name).trim();
        if (HEX.test(text) && text.length % 2 === 0) return text;
        // One digit for each bit is how PostgreSQL writes them, and would not fit as a decimal number.
        const isBitString = /^[01]+$/.test(text) && type === `bit(${text.length})`;
        const number = isBitString ? `0b${text}` : /^\d+$/.test(text) ? text : spelling.boolean(text, name, item);
        return `\\x${BigInt(number)
          .toString(16)
          .replace(/^.(..)*$/, "0$&")}`;
      };
    case "array":
      return (value) => (Array.isArray(value) ? arrayText(value, name) : textOf(value, name));
    case "text":
      return (value) => {
        const text = textOf(value, name);
        if (SURROGATE.test(text) && /\p{Cs}/u.test(text)) throw new BadValue(name, "holds half of a surrogate pair");
        return text;
      };
  }
}

function arrayText(values: unknown[], column: string): string {
  const elements = values.map((value) => {
    if (value === null || value === undefined) return "NULL";
    return Array.isArray(value) ? arrayText(value, column) : `"${textOf(value, column).replace(/["\\]/g, "\\$&")}"`;
  });
  return `{${elements}}`;
}
