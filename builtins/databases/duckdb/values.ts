// DuckDB's values as the other databases give them, and ours as DuckDB binds them.
import {
  BIGINT,
  blobValue,
  type DuckDBBlobValue,
  type DuckDBDateValue,
  type DuckDBListValue,
  type DuckDBMapValue,
  type DuckDBStructValue,
  type DuckDBType,
  DuckDBTypeId,
  type DuckDBUnionValue,
  type DuckDBValue,
  listValue,
  timestampTZValue,
} from "@duckdb/node-api";
import { type Column, parseJson, RawJson, Refusal, stringifyJson } from "../../../extend.ts";
import { storedDateText, ticksReader } from "../../formats/epoch-times.ts";
import { shortestSingle } from "../../formats/single-float.ts";

export type ValueReader = (value: DuckDBValue) => unknown;

export interface TypeReader {
  column: Omit<Column, "name">;
  /** Takes any value but NULL. */
  read: ValueReader;
}

const same: ValueReader = (value) => value;

export function readerOf(type: DuckDBType): TypeReader {
  const as = (kind: Column["kind"], read: ValueReader, more?: Partial<Column>): TypeReader => ({
    column: { kind, ...more },
    read,
  });
  function time(unit: string, scale: number, kind: "timestamp" | "instant"): TypeReader {
    const text = ticksReader(scale, kind === "instant");
    return as(kind, (value) => text(Object(value)[unit]), { scale });
  }
  switch (type.typeId) {
    case DuckDBTypeId.BOOLEAN:
      return as("boolean", same);
    case DuckDBTypeId.TINYINT:
    case DuckDBTypeId.UTINYINT:
    case DuckDBTypeId.SMALLINT:
    case DuckDBTypeId.USMALLINT:
    case DuckDBTypeId.INTEGER:
      return as("integer", same);
    case DuckDBTypeId.UINTEGER:
      return as("integer", same, { isUnsigned: true });
    case DuckDBTypeId.BIGINT:
    case DuckDBTypeId.UBIGINT:
      return as("bigint", String, { isUnsigned: type.typeId === DuckDBTypeId.UBIGINT });
    // The type of a sum of integers. A 39th digit is rare, and makes its row dirty where it does not fit.
    case DuckDBTypeId.HUGEINT:
      return as("decimal", String, { precision: 38, scale: 0 });
    case DuckDBTypeId.UHUGEINT:
    case DuckDBTypeId.BIGNUM:
      return as("decimal", String, { scale: 0 });
    case DuckDBTypeId.DECIMAL:
      return as("decimal", String, { precision: type.width, scale: type.scale });
    case DuckDBTypeId.FLOAT:
      return as("float", (value) => shortestSingle(value as number), { isSingle: true });
    case DuckDBTypeId.DOUBLE:
      return as("float", same);
    case DuckDBTypeId.DATE:
      return as("date", (value) => storedDateText((value as DuckDBDateValue).days));
    case DuckDBTypeId.TIMESTAMP_S:
      return time("seconds", 0, "timestamp");
    case DuckDBTypeId.TIMESTAMP_MS:
      return time("millis", 3, "timestamp");
    case DuckDBTypeId.TIMESTAMP:
      return time("micros", 6, "timestamp");
    case DuckDBTypeId.TIMESTAMP_NS:
      return time("nanos", 9, "timestamp");
    case DuckDBTypeId.TIMESTAMP_TZ:
      return time("micros", 6, "instant");
    case DuckDBTypeId.TIMESTAMP_TZ_NS:
      return time("nanos", 9, "instant");
    case DuckDBTypeId.BLOB:
      return as("binary", (value) => Buffer.from((value as DuckDBBlobValue).bytes));
    case DuckDBTypeId.VARCHAR:
      return type.alias === "JSON" ? as("json", (value) => new RawJson(value as string)) : as("text", same);
    case DuckDBTypeId.TIME:
    case DuckDBTypeId.TIME_TZ:
    case DuckDBTypeId.INTERVAL:
      return as("text", String, { hasNoBlank: true, scale: 6 });
    case DuckDBTypeId.TIME_NS:
    case DuckDBTypeId.UUID:
    case DuckDBTypeId.BIT:
    case DuckDBTypeId.ENUM:
    case DuckDBTypeId.SQLNULL:
      return as("text", String, { hasNoBlank: true });
    default: {
      const toJson = jsonReader(type);
      return as("json", (value) => new RawJson(stringifyJson(toJson(value))));
    }
  }
}

/** Gives what `stringifyJson` writes with every digit. */
function jsonReader(type: DuckDBType): ValueReader {
  const part = (inner: DuckDBType): ValueReader => {
    const read = partReader(inner);
    return (value) => (value === null ? null : read(value));
  };
  switch (type.typeId) {
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY: {
      const read = part(type.valueType);
      return (value) => (value as DuckDBListValue).items.map(read);
    }
    case DuckDBTypeId.STRUCT: {
      const fields = type.entryNames.map((name) => [name, part(type.typeForEntry(name))] as const);
      return (value) =>
        Object.fromEntries(
          fields.map(([name, read]) => [name, read((value as DuckDBStructValue).entries[name] ?? null)]),
        );
    }
    case DuckDBTypeId.MAP: {
      const [readKey, read] = [readerOf(type.keyType).read, part(type.valueType)];
      const keyText = (key: unknown): string => (key instanceof Buffer ? `\\x${key.toString("hex")}` : String(key));
      return (map) =>
        Object.fromEntries(
          (map as DuckDBMapValue).entries.map(({ key, value }) => [keyText(readKey(key)), read(value)]),
        );
    }
    case DuckDBTypeId.UNION: {
      const members = new Map(type.memberTags.map((tag) => [tag, part(type.memberTypeForTag(tag))]));
      return (union) => members.get((union as DuckDBUnionValue).tag)?.((union as DuckDBUnionValue).value);
    }
    default:
      throw new Refusal("invalid", `DuckDB's type ${type} is not supported.`, {
        fix: "Cast the column to VARCHAR or JSON in a query.",
      });
  }
}

function partReader(type: DuckDBType): ValueReader {
  const { column, read } = readerOf(type);
  if (column.kind !== "bigint" && column.kind !== "decimal") return read;
  return (value) => parseJson(read(value) as string, "spelling");
}

/** A type of `undefined` is left to the library. */
export function bindable(value: unknown): { value: DuckDBValue; type?: DuckDBType } {
  const isLong = typeof value === "bigint" || (Number.isSafeInteger(value) && value !== ((value as number) | 0));
  if (isLong && BigInt.asIntN(64, BigInt(value as number)) === BigInt(value as number)) {
    return { value: BigInt(value as number), type: BIGINT };
  }
  if (typeof value !== "object" || value === null) return { value: (value ?? null) as DuckDBValue };
  if (value instanceof Date) return { value: timestampTZValue(BigInt(value.getTime()) * 1000n) };
  if (value instanceof Uint8Array) return { value: blobValue(value) };
  // Such as the files for read_parquet. Text casts to any other list.
  const isListOfText = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");
  return { value: isListOfText ? listValue(value) : stringifyJson(value) };
}
