// Chooses the Parquet type of each column that is written.
import type { SchemaElement } from "hyparquet";
import { type FileColumn, fitsNumber, RawJson } from "../../../extend.ts";
import { DECIMAL_TYPE, MAX_DECIMAL_DIGITS, type ParquetType, type PlainType } from "./type-names.ts";

type Type = Omit<SchemaElement, "name">;

const JSON_NUMBER = /^-?\d/;
const INTEGER = /^-?\d+$/;

const TYPES: Record<PlainType, Type> = {
  text: { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } },
  json: { type: "BYTE_ARRAY", converted_type: "JSON", logical_type: { type: "JSON" } },
  binary: { type: "BYTE_ARRAY" },
  boolean: { type: "BOOLEAN" },
  integer: { type: "INT32" },
  bigint: { type: "INT64" },
  real: { type: "FLOAT" },
  float: { type: "DOUBLE" },
  date: { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } },
  timestamp: timestampType(false, "MICROS"),
  instant: { ...timestampType(true, "MICROS"), converted_type: "TIMESTAMP_MICROS" },
};
const UNSIGNED: Type = {
  type: "INT64",
  converted_type: "UINT_64",
  logical_type: { type: "INTEGER", bitWidth: 64, isSigned: false },
};

function timestampType(isAdjustedToUTC: boolean, unit: "MICROS" | "NANOS"): Type {
  return { type: "INT64", logical_type: { type: "TIMESTAMP", isAdjustedToUTC, unit } };
}

function decimalType(precision: number, scale: number): Type {
  const stored: Type = precision <= 18 ? { type: "INT64" } : { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16 };
  const logical_type = { type: "DECIMAL", precision, scale } as const;
  return {
    ...stored,
    ...(precision <= 9 && { type: "INT32" }),
    converted_type: "DECIMAL",
    precision,
    scale,
    logical_type,
  };
}

export function typeNamed(name: ParquetType): Type {
  const [, precision, scale] = DECIMAL_TYPE.exec(name) ?? [];
  return precision ? decimalType(Number(precision), Number(scale)) : TYPES[name as PlainType];
}

/** Whether no Parquet decimal that other programs read could hold every value of the column. */
export function isUnboundedDecimal({ kind, precision, scale = 0 }: FileColumn): boolean {
  return kind === "decimal" && !(precision && precision <= MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision);
}

/** `undefined` if only its values can tell. */
export function typeOfColumn(column: FileColumn): Type | undefined {
  const { kind, precision = 0, scale, isUnsigned, isSingle } = column;
  switch (kind) {
    case undefined:
      return undefined;
    case "decimal":
      return isUnboundedDecimal(column) ? TYPES.text : decimalType(precision, scale ?? 0);
    case "integer":
      return isUnsigned ? TYPES.bigint : TYPES.integer;
    case "bigint":
      return isUnsigned ? UNSIGNED : TYPES.bigint;
    case "float":
      return isSingle ? TYPES.real : TYPES.float;
    case "timestamp":
    case "instant":
      return (scale ?? 0) > 6 ? timestampType(kind === "instant", "NANOS") : TYPES[kind];
    case "bits":
    case "array":
      return TYPES.text;
    default:
      return TYPES[kind];
  }
}

/** A type that holds them all. Whole numbers are floats too, or a column's type would change with the day's values. */
export function typeOfValues(values: unknown[]): Type {
  const present = values.filter((value) => value !== null && value !== undefined);
  const types = new Set(present.map(typeOfValue));
  if (types.has("bigint") && present.every((value) => typeOfValue(value) !== "text" && isInt64(value))) {
    return TYPES.bigint;
  }
  const [only = "text"] = types;
  return TYPES[types.size > 1 ? "json" : only];
}

function typeOfValue(value: unknown): PlainType {
  if (typeof value === "string") return "text";
  if (typeof value === "number") return "float";
  if (typeof value === "boolean") return "boolean";
  if (value instanceof Date) return "instant";
  if (value instanceof Uint8Array) return "binary";
  if (value instanceof RawJson && JSON_NUMBER.test(value.text) && fitsNumber(value.text)) return "float";
  return isInt64(value) ? "bigint" : "json";
}

function isInt64(value: unknown): boolean {
  if (typeof value === "object" && !(value instanceof RawJson)) return false;
  return INTEGER.test(String(value)) && BigInt.asIntN(64, BigInt(String(value))) === BigInt(String(value));
}
