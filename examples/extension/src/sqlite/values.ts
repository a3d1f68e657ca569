// SQLite has five kinds of value, and a column's declared type is only a hint. This gives the hint its usual meaning.
import { bytesOf, type Cell, type ColumnKind, fitsNumber, RawJson, stringifyJson } from "tidegate/extend";

const KINDS: [RegExp, ColumnKind][] = [
  [/^bool/i, "boolean"],
  [/int/i, "bigint"],
  [/^(datetime|timestamp)/i, "timestamp"],
  [/^date/i, "date"],
  [/^json/i, "json"],
  [/blob/i, "binary"],
  [/real|floa|doub/i, "float"],
  [/^(decimal|numeric)/i, "decimal"],
];

export function kindOf(declaredType: string | null): ColumnKind {
  return KINDS.find(([pattern]) => pattern.test(declaredType ?? ""))?.[1] ?? "text";
}

/** A value of a result, as steps and outputs get it. */
export function fromSqlite(value: unknown, kind: ColumnKind | undefined): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return kind === "json" && typeof value === "string" ? new RawJson(value) : value;
}

/** One of a node's `values`. */
export function toSqlite(value: unknown): unknown {
  // The library would bind any number as a real.
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === "bigint" && BigInt.asIntN(64, value) !== value) throw new Error(`${value} has over 64 bits`);
  if (value instanceof Date) return value.toISOString().replace(/(\.000)?Z$/, "");
  if (value instanceof Uint8Array) return Buffer.from(value);
  return typeof value === "object" && value !== null ? stringifyJson(value) : value;
}

/** A cell of a load. */
export function cellToSqlite(cell: Cell, kind: ColumnKind | undefined): unknown {
  if (cell === null) return null;
  if (kind === "binary") return bytesOf(cell);
  return kind === "float" ? Number(cell) : cell;
}

/** Why the cell would not come back as it went in. SQLite itself refuses none of these. */
export function alteration(cell: string, kind: ColumnKind): string | undefined {
  if (kind === "bigint" && BigInt.asIntN(64, BigInt(cell)) !== BigInt(cell)) return "has over 64 bits";
  if (kind === "decimal" && !fitsNumber(cell)) return "has more digits than SQLite's numbers keep";
  if (kind === "float" && Number.isNaN(Number(cell))) return "is not a number that SQLite has";
  return cell.includes("\0") ? "holds a NUL character" : undefined;
}
