// Takes the text of PostgreSQL's COPY into Parquet's columns. Usual values are read straight from its bytes.
import type { SchemaElement } from "hyparquet";
import type { Column } from "../../../extend.ts";
import { fromCopyText } from "../../databases/postgres/copy-text.ts";
import { valueOfText } from "../../databases/postgres/types.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { DAY_SECONDS, daysOf } from "../epoch-times.ts";
import type { ChunkWriter } from "./column-chunk.ts";
import type { Encoder, Stored } from "./encode.ts";
import { logicalTypeOf } from "./footer.ts";

const code = (character: string): number => character.charCodeAt(0);
const [TAB, LINE_FEED, BACKSLASH, SPACE] = [code("\t"), code("\n"), code("\\"), code(" ")];
const [ZERO, MINUS, PLUS, POINT, COLON] = [code("0"), code("-"), code("+"), code("."), code(":")];
const [NULL_MARK, TRUE, FALSE, UTC] = [code("N"), code("t"), code("f"), code("Z")];
const POWERS = Array.from({ length: 16 }, (_, power) => 10 ** power);
const [DATE_LENGTH, TIMESTAMP_LENGTH, MICRO_DIGITS] = ["yyyy-MM-dd".length, "yyyy-MM-dd HH:mm:ss".length, 6];
const MAX_REMEMBERED_DAYS = 50_000;

/** Gives NaN for any cell that is not plain, which the column's encoder then reads. */
type Parser = (text: Buffer, start: number, end: number) => number;

export interface CopiedColumn {
  source: Column;
  chunk: ChunkWriter;
  encode: Encoder;
}

class Slot {
  /** `undefined`: the text from `start` to `end`, as it is. */
  stored: Stored | null | undefined = null;
  start = 0;
  end = 0;
  readonly column: CopiedColumn;
  readonly isText: boolean;
  readonly parse: Parser;

  constructor(column: CopiedColumn) {
    this.column = column;
    this.isText = logicalTypeOf(column.chunk.element)?.type === "STRING";
    this.parse = parserOf(column.chunk.element) ?? (() => Number.NaN);
  }
}

/** The function takes lines from `start` on. It gives the offset of the first that it cannot take, or of the end. */
export function copierOf(columns: CopiedColumn[], onRow: () => void): (text: Buffer, start: number) => number {
  const slots = columns.map((column) => new Slot(column));
  return (text, start) => {
    let line = start;
    while (line < text.length) {
      const next = readLine(slots, text, line);
      if (next === undefined) break;
      for (const { column, stored, start, end } of slots) {
        if (stored === undefined) column.chunk.addText(text, start, end);
        else column.chunk.add(stored);
      }
      onRow();
      line = next;
    }
    return line;
  };
}

/** Gives the start of the next line, unless this one is dirty. */
function readLine(slots: Slot[], text: Buffer, line: number): number | undefined {
  let end = line;
  for (const slot of slots) {
    const start = end;
    let hasEscape = false;
    for (let byte = text[end]; byte !== TAB && byte !== LINE_FEED && byte !== undefined; byte = text[++end]) {
      if (byte === BACKSLASH) hasEscape = true;
    }
    if (hasEscape && end - start === 2 && text[start + 1] === NULL_MARK) slot.stored = null;
    else if (slot.isText && !hasEscape) {
      slot.stored = undefined;
      slot.start = start;
      slot.end = end;
    } else {
      const number = slot.parse(text, start, end);
      slot.stored = Number.isNaN(number) ? encoded(slot.column, text, start, end, hasEscape) : number;
      if (slot.stored === undefined) return undefined;
    }
    end++;
  }
  return end;
}

function encoded(
  { source, encode }: CopiedColumn,
  text: Buffer,
  start: number,
  end: number,
  hasEscape: boolean,
): Stored | undefined {
  const cell = hasEscape
    ? fromCopyText(Buffer.concat([text.subarray(start, end), Buffer.of(LINE_FEED)]))[0]?.[0]
    : text.toString("utf8", start, end);
  // Only PostgreSQL's booleans are letters.
  if (source.kind === "boolean") return undefined;
  try {
    return encode(valueOfText(cell ?? "", source.kind) ?? "");
  } catch (error) {
    if (error instanceof BadValue) return undefined;
    throw error;
  }
}

function parserOf(element: SchemaElement): Parser | undefined {
  const logical = logicalTypeOf(element);
  switch (logical?.type) {
    case "DECIMAL":
      return numberParser(logical.scale, 10 ** logical.precision);
    case "DATE": {
      const days = dayParser();
      return (text, start, end) => (end - start === DATE_LENGTH ? days(text, start, end) : Number.NaN);
    }
    case "TIMESTAMP":
      return logical.unit === "MICROS" ? microsParser(logical.isAdjustedToUTC) : undefined;
    case undefined:
      if (element.type === "BOOLEAN")
        return (text, at) => (text[at] === TRUE ? 1 : text[at] === FALSE ? 0 : Number.NaN);
      if (element.type === "INT32") return numberParser(0, 2 ** 31);
      return element.type === "INT64" ? numberParser(0, 2 ** 63) : undefined;
    default:
      return undefined;
  }
}

function digitsAt(text: Buffer, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) {
    const digit = (text[at] as number) - ZERO;
    if (!(digit >= 0 && digit <= 9)) return Number.NaN;
    number = number * 10 + digit;
  }
  return number;
}

/** For a number that has exactly `scale` decimals. */
function numberParser(scale: number, limit: number): Parser {
  const most = Math.min(limit, Number.MAX_SAFE_INTEGER);
  const unit = POWERS[scale] ?? Number.NaN;
  return (text, start, end) => {
    const first = text[start] === MINUS ? start + 1 : start;
    const point = scale === 0 ? end : end - scale - 1;
    if (point <= first || (scale > 0 && text[point] !== POINT)) return Number.NaN;
    const size = digitsAt(text, first, point) * unit + digitsAt(text, point + 1, end);
    if (!(size < most)) return Number.NaN;
    return first === start ? size : -size;
  };
}

function dayParser(): Parser {
  const known = new Map<number, number>();
  return (text, start) => {
    if (text[start + 4] !== MINUS || text[start + 7] !== MINUS) return Number.NaN;
    const year = digitsAt(text, start, start + 4);
    const month = digitsAt(text, start + 5, start + 7);
    const key = (year * 100 + month) * 100 + digitsAt(text, start + 8, start + DATE_LENGTH);
    let days = known.get(key);
    if (days === undefined) {
      if (known.size === MAX_REMEMBERED_DAYS) known.clear();
      days = daysOf(text.toString("latin1", start, start + DATE_LENGTH)) ?? Number.NaN;
      known.set(key, days);
    }
    return days;
  };
}

/** For `2027-03-01 10:00:00.5`, which an instant ends with `Z` or with whole hours such as `+01`. */
function microsParser(isInstant: boolean): Parser {
  const days = dayParser();
  return (text, start, end) => {
    const offsetLength = !isInstant ? 0 : text[end - 1] === UTC ? 1 : 3;
    const clockEnd = end - offsetLength;
    const point = start + TIMESTAMP_LENGTH;
    if (clockEnd < point || text[start + DATE_LENGTH] !== SPACE || text[point - 3] !== COLON) return Number.NaN;
    const places = Math.max(clockEnd - point - 1, 0);
    if (places > MICRO_DIGITS || (clockEnd > point && text[point] !== POINT)) return Number.NaN;
    let hours = digitsAt(text, point - 8, point - 6);
    if (offsetLength === 3) {
      const sign = text[clockEnd] === PLUS ? 1 : text[clockEnd] === MINUS ? -1 : Number.NaN;
      hours -= sign * digitsAt(text, clockEnd + 1, end);
    }
    const clock = hours * 3600 + digitsAt(text, point - 5, point - 3) * 60 + digitsAt(text, point - 2, point);
    const whole = (days(text, start, end) * DAY_SECONDS + clock) * 1e6;
    const fraction = digitsAt(text, point + 1, clockEnd) * (POWERS[MICRO_DIGITS - places] as number);
    return Math.abs(whole) + fraction <= Number.MAX_SAFE_INTEGER ? whole + fraction : Number.NaN;
  };
}
