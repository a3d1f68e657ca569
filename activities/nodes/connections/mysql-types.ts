import mysql from "mysql2";
import { RawJson, stringifyJson } from "./raw-json.ts";
import type { Column, ColumnKind } from "./session.ts";

const { Types, TypedParameter } = mysql;
const KINDS: Record<number, ColumnKind> = {
  [Types.LONGLONG]: "bigint",
  [Types.NEWDECIMAL]: "decimal",
  [Types.DATE]: "date",
  [Types.DATETIME]: "timestamp",
  [Types.TIMESTAMP]: "instant",
  [Types.JSON]: "json",
};

/** Names the columns of a result, and gives its rows the values that PostgreSQL's would have. */
export function resultReader(fields: mysql.FieldPacket[]): { columns: Column[]; read(row: unknown[]): unknown[] } {
  const columns = fields.map(({ name, columnType = 0, extendedFormat }): Column => {
    return { name, kind: extendedFormat === "json" ? "json" : (KINDS[columnType] ?? "text") };
  });
  function readValue(value: unknown, index: number): unknown {
    const kind = columns[index]?.kind;
    if (value === null) return null;
    if (kind === "json") return new RawJson(String(value));
    if (kind === "timestamp" || kind === "instant")
      return String(value).replace(" ", "T") + (kind === "instant" ? "Z" : "");
    return fields[index]?.columnType === Types.FLOAT ? shortestFloat(Number(value)) : value;
  }
  return { columns, read: (row) => row.map(readValue) };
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
