import mysql from "mysql2";
import type { Column, ColumnKind } from "../../../extend.ts";
import { RawJson, stringifyJson } from "../../../extend.ts";

const { Types, TypedParameter } = mysql;
const KINDS: Record<number, ColumnKind> = {
  [Types.TINY]: "integer",
  [Types.SHORT]: "integer",
  [Types.INT24]: "integer",
  [Types.LONG]: "integer",
  [Types.LONGLONG]: "bigint",
  [Types.FLOAT]: "float",
  [Types.DOUBLE]: "float",
  [Types.GEOMETRY]: "binary",
  [Types.NEWDECIMAL]: "decimal",
  [Types.DATE]: "date",
  [Types.DATETIME]: "timestamp",
  [Types.TIMESTAMP]: "instant",
  [Types.JSON]: "json",
};

const INTEGER_TYPES = [Types.TINY, Types.SHORT, Types.INT24, Types.LONG, Types.LONGLONG];
const STRING_TYPES = [
  ...[Types.VARCHAR, Types.VAR_STRING, Types.STRING],
  ...[Types.TINY_BLOB, Types.BLOB, Types.MEDIUM_BLOB, Types.LONG_BLOB],
];
const BINARY_CHARSET = 63;
const UNSIGNED_FLAG = 32;
const ZEROFILL_FLAG = 64;
const NO_FIXED_DECIMALS = 31;

/** Names the columns of a result, and gives its rows the values that PostgreSQL's would have. */
export function resultReader(fields: mysql.FieldPacket[]): { columns: Column[]; read(row: unknown[]): unknown[] } {
  const columns = fields.map(columnOf);
  const readers = fields.map(numberReader);
  function readValue(value: unknown, index: number): unknown {
    const kind = columns[index]?.kind;
    if (value === null) return null;
    if (kind === "json") return new RawJson(String(value));
    if (kind === "timestamp" || kind === "instant")
      return String(value).replace(" ", "T") + (kind === "instant" ? "Z" : "");
    return readers[index] ? readers[index](value) : value;
  }
  return { columns, read: (row) => row.map(readValue) };
}

function columnOf(field: mysql.FieldPacket): Column {
  const { name, columnType = 0, columnLength = 0, decimals, extendedFormat, characterSet } = field;
  const isUnsigned = (Number(field.flags) & UNSIGNED_FLAG) !== 0;
  const kind = extendedFormat === "json" ? "json" : (KINDS[columnType] ?? "text");
  if (columnType === Types.BIT)
    return columnLength === 1 ? { name, kind: "boolean" } : { name, kind: "bigint", isUnsigned: true };
  if (kind === "text" && STRING_TYPES.includes(columnType)) {
    if (characterSet === BINARY_CHARSET) return { name, kind: "binary", length: columnLength || undefined };
    // It counts four bytes for each character of the session's utf8mb4.
    return { name, kind, length: Math.ceil(columnLength / 4) || undefined };
  }
  // Its leading zeros are part of the value.
  if (kind === "integer" && (Number(field.flags) & ZEROFILL_FLAG) !== 0) return { name, kind: "text" };
  if (kind === "bigint" || (columnType === Types.LONG && isUnsigned)) return { name, kind, isUnsigned };
  if (kind === "timestamp" || kind === "instant") return { name, kind, scale: Math.min(decimals, 6) };
  if (kind !== "decimal") return { name, kind };
  // The length counts a sign and a point.
  const precision = columnLength - Number(!isUnsigned) - Number(decimals > 0);
  return { name, kind, precision, scale: decimals };
}

/** Reads a number as MySQL shows it, where the driver gives something else. */
function numberReader(field: mysql.FieldPacket): ((value: unknown) => unknown) | undefined {
  const { columnType = 0, columnLength = 0, decimals, flags } = field;
  if (columnType === Types.BIT) return (value) => valueOfBits(value as Buffer, columnLength);
  // To a YEAR column, "0" is 2000.
  if (columnType === Types.YEAR) return (value) => (value === 0 ? "0000" : value);
  if (columnType === Types.FLOAT) {
    return (value) =>
      decimals < NO_FIXED_DECIMALS ? Number(Number(value).toFixed(decimals)) : shortestFloat(Number(value));
  }
  const isPadded = INTEGER_TYPES.includes(columnType) && (Number(flags) & ZEROFILL_FLAG) !== 0;
  return isPadded ? (value) => String(value).padStart(columnLength, "0") : undefined;
}

function valueOfBits(bytes: Buffer, width: number): boolean | number | RawJson {
  const value = BigInt(`0x0${bytes.toString("hex")}`);
  if (width === 1) return value === 1n;
  return value <= Number.MAX_SAFE_INTEGER ? Number(value) : new RawJson(String(value));
}

/** A FLOAT arrives widened, so that 0.1 is 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < 10; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter;
  }
  return value;
}

export function parameterOf(value: unknown): string | number | boolean | Buffer | mysql.TypedParameterValue | null {
  if (typeof value === "string") return value;
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return wholeNumber(BigInt(value as number));
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`MySQL has no ${value}`);
  // As 0.1 is in SQL. A double would make the server multiply an exact amount in floating point.
  if (typeof value === "number" && /^-?\d+\.\d+$/.test(String(value))) return TypedParameter.DECIMAL(String(value));
  if (value instanceof Date)
    return value
      .toISOString()
      .replace("T", " ")
      .replace(/(\.000)?Z/, "");
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (value === null || typeof value === "number" || typeof value === "boolean") return value;
  return typeof value === "object" ? stringifyJson(value) : String(value);
}

/** As a double or as text, it would make the server do its arithmetic in floating point. */
function wholeNumber(value: bigint): mysql.TypedParameterValue {
  if (BigInt.asIntN(32, value) === value) return TypedParameter.INT(value);
  if (BigInt.asIntN(64, value) === value) return TypedParameter.BIGINT(value);
  return BigInt.asUintN(64, value) === value ? TypedParameter.BIGINT.unsigned(value) : TypedParameter.DECIMAL(value);
}

const TYPE_KINDS: [RegExp, ColumnKind][] = [
  [/^tinyint\(1\)/, "boolean"],
  [/^(tiny|small|medium|big)?int\b/, "integer"],
  [/^decimal/, "decimal"],
  [/^(float|double)/, "float"],
  [/^datetime/, "timestamp"],
  [/^date/, "date"],
  [/^timestamp/, "instant"],
  [/^json/, "json"],
  [/^bit/, "bits"],
  [/^((var)?binary|\w*blob|vector|geom|(multi)?(point|linestring|polygon))/, "binary"],
];

export function kindOfType(type: string): ColumnKind {
  return TYPE_KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? "text";
}
