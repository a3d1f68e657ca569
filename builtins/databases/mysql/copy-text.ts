// Turns the rows of a prepared statement, in the binary protocol, into lines of PostgreSQL's COPY text.
// The driver's own reading of a row makes a string of each value, and takes several times as long.
import mysql from "mysql2";
import type { Column } from "../../../extend.ts";
import { resultReader } from "./types.ts";

/** The driver's packet. It is used again for the next row. */
export interface RowPacket {
  buffer: Buffer;
  offset: number;
  end: number;
}

/** Reads a value at `at`, writes its text, and gives where the next value is. */
type ValueWriter = (row: Buffer, at: number, text: CopyText) => number;

const { Types } = mysql;
const PIECE_BYTES = 128 * 1024;
/** The most text that a value of a few bytes can give, as a time or a double does. */
const MAX_FIXED_TEXT = 32;
/** A row's map of NULLs starts with two unused bits. */
const NULL_MAP_OFFSET = 2;
const UNSIGNED_FLAG = 32;
const ZEROFILL_FLAG = 64;
const INTEGER_BYTES: Record<number, number> = { [Types.TINY]: 1, [Types.SHORT]: 2, [Types.INT24]: 4, [Types.LONG]: 4 };
const TEXT_TYPES = [
  ...[Types.NEWDECIMAL, Types.JSON, Types.VARCHAR, Types.VAR_STRING, Types.STRING],
  ...[Types.TINY_BLOB, Types.BLOB, Types.MEDIUM_BLOB, Types.LONG_BLOB],
];

const code = (character: string): number => character.charCodeAt(0);
const [TAB, LF, BACKSLASH, ZERO] = [9, 10, 92, 48];
const [DASH, COLON] = [code("-"), code(":")];
const ESCAPES = new Uint8Array(256);
for (const [character, letter] of Object.entries({ "\\": "\\", "\t": "t", "\n": "n", "\r": "r" })) {
  ESCAPES[code(character)] = code(letter);
}

export class CopyText {
  bytes = Buffer.allocUnsafe(0);
  end = 0;
  readonly #writers: ValueWriter[];

  /** `undefined` if a column's type is one that only the driver reads. */
  static of(fields: mysql.FieldPacket[]): CopyText | undefined {
    const { columns } = resultReader(fields);
    const writers = fields.flatMap((field, index) => writerOf(field, columns[index] as Column) ?? []);
    return writers.length === fields.length ? new CopyText(writers) : undefined;
  }

  private constructor(writers: ValueWriter[]) {
    this.#writers = writers;
  }

  /** Adds a row, and gives the lines so far once they are enough for a piece. */
  next({ buffer: row, offset, end }: RowPacket): Buffer | undefined {
    const writers = this.#writers;
    this.#reserve((end - offset) * 2 + writers.length * MAX_FIXED_TEXT);
    const nullMap = offset + 1;
    let at = nullMap + ((writers.length + NULL_MAP_OFFSET + 7) >> 3);
    for (let index = 0; index < writers.length; index++) {
      const bit = index + NULL_MAP_OFFSET;
      if ((row[nullMap + (bit >> 3)] as number) & (1 << (bit & 7))) this.add("\\N");
      else at = (writers[index] as ValueWriter)(row, at, this);
      this.bytes[this.end++] = TAB;
    }
    if (at !== end) throw new Error("The server sent a row that does not fit its columns.");
    this.bytes[this.end - 1] = LF;
    return this.end >= PIECE_BYTES ? this.take() : undefined;
  }

  take(): Buffer | undefined {
    const piece = this.end > 0 ? this.bytes.subarray(0, this.end) : undefined;
    this.bytes = Buffer.allocUnsafe(0);
    this.end = 0;
    return piece;
  }

  add(ascii: string): void {
    for (let at = 0; at < ascii.length; at++) this.bytes[this.end++] = ascii.charCodeAt(at);
  }

  /** `value` with zeros before it, as `count` digits. */
  addDigits(value: number, count: number): void {
    for (let rest = value, at = this.end + count - 1; at >= this.end; at--, rest = (rest / 10) | 0) {
      this.bytes[at] = ZERO + (rest % 10);
    }
    this.end += count;
  }

  #reserve(more: number): void {
    if (this.end + more <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.end + more, PIECE_BYTES + 4096));
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
  }
}

function writerOf({ columnType = 0, flags, decimals }: mysql.FieldPacket, { kind }: Column): ValueWriter | undefined {
  const isUnsigned = (Number(flags) & UNSIGNED_FLAG) !== 0;
  if (TEXT_TYPES.includes(columnType)) return kind === "binary" ? writeHex : writeText;
  if (kind === "date" || kind === "timestamp" || kind === "instant") return timeWriter(kind, Math.min(decimals, 6));
  if ((Number(flags) & ZEROFILL_FLAG) !== 0) return undefined;
  if (columnType === Types.DOUBLE) return writeDouble;
  if (columnType === Types.LONGLONG) return bigintWriter(isUnsigned);
  const size = INTEGER_BYTES[columnType];
  if (size === undefined) return undefined;
  return (row, at, text) => {
    text.add(String(isUnsigned ? row.readUIntLE(at, size) : row.readIntLE(at, size)));
    return at + size;
  };
}

function bigintWriter(isUnsigned: boolean): ValueWriter {
  return (row, at, text) => {
    const isSmall = row.readInt32LE(at + 4) === 0;
    text.add(String(isSmall ? row.readUInt32LE(at) : isUnsigned ? row.readBigUInt64LE(at) : row.readBigInt64LE(at)));
    return at + 8;
  };
}

function writeDouble(row: Buffer, at: number, text: CopyText): number {
  const value = row.readDoubleLE(at);
  text.add(Object.is(value, -0) ? "-0" : String(value));
  return at + 8;
}

/** How many bytes the length before a string takes. Its first byte is the length itself, or says how many follow. */
function lengthSize(first: number): number {
  return first < 0xfb ? 1 : first === 0xfc ? 3 : first === 0xfd ? 4 : 9;
}

function stringEnd(row: Buffer, at: number, size: number): number {
  return at + size + (size === 1 ? (row[at] as number) : row.readUIntLE(at + 1, Math.min(size - 1, 6)));
}

function writeText(row: Buffer, at: number, text: CopyText): number {
  const size = lengthSize(row[at] as number);
  const end = stringEnd(row, at, size);
  const { bytes } = text;
  let to = text.end;
  for (let from = at + size; from < end; from++) {
    const byte = row[from] as number;
    const letter = ESCAPES[byte] as number;
    if (letter !== 0) bytes[to++] = BACKSLASH;
    bytes[to++] = letter || byte;
  }
  text.end = to;
  return end;
}

function writeHex(row: Buffer, at: number, text: CopyText): number {
  const size = lengthSize(row[at] as number);
  const end = stringEnd(row, at, size);
  text.add("\\\\x");
  text.end += text.bytes.write(row.toString("hex", at + size, end), text.end, "latin1");
  return end;
}

/** A time is its length, then a year of two bytes, a byte for each smaller unit, and microseconds. Zeros at its end are left off. */
function timeWriter(kind: "date" | "timestamp" | "instant", decimals: number): ValueWriter {
  const marks = kind === "date" ? [DASH, DASH] : [DASH, DASH, code(" "), COLON, COLON];
  return (row, at, text) => {
    const length = row[at] as number;
    text.addDigits(length > 0 ? row.readUInt16LE(at + 1) : 0, 4);
    for (let unit = 0; unit < marks.length; unit++) {
      text.bytes[text.end++] = marks[unit] as number;
      text.addDigits(unit + 2 < length ? (row[at + 3 + unit] as number) : 0, 2);
    }
    if (kind !== "date" && decimals > 0) {
      text.add(".");
      text.addDigits(length > 7 ? Math.floor(row.readUInt32LE(at + 8) / 10 ** (6 - decimals)) : 0, decimals);
    }
    if (kind === "instant") text.add("Z");
    return at + 1 + length;
  };
}
