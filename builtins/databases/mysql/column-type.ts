import type { Column, ColumnKind } from "../../../extend.ts";
import { keyLength } from "./key.ts";

const MAX_PRECISION = 65;
const MAX_SCALE = 30;
const MAX_BITS = 64;
/** By default "a", "A" and "a " would be one key. MariaDB runs the first comment, and MySQL the second. */
const EXACT_COLLATION = "/*M! collate utf8mb4_nopad_bin */ /*!80017 collate utf8mb4_0900_bin */";

const TYPES: Partial<Record<ColumnKind, string>> = {
  integer: "bigint",
  bigint: "bigint",
  float: "double",
  boolean: "boolean",
  date: "date",
  timestamp: "datetime(6)",
  // A TIMESTAMP holds only the years from 1970 to 2038.
  instant: "datetime(6)",
  json: "json",
  binary: "longblob",
  array: "longtext",
  text: "longtext",
};

export function columnType(column: Column, isKey: boolean): string | undefined {
  const { kind, precision, scale = 0, isUnsigned, width = Number.POSITIVE_INFINITY } = column;
  if (kind === "bigint" && isUnsigned) return "bigint unsigned";
  if (kind === "bits") return width <= MAX_BITS ? `bit(${width})` : "longtext";
  if (kind === "decimal") {
    if (precision === undefined) return undefined;
    // PostgreSQL allows a scale that is negative, or larger than the precision.
    const digits = Math.max(precision - Math.min(scale, 0), scale);
    return digits <= MAX_PRECISION && scale <= MAX_SCALE ? `decimal(${digits}, ${Math.max(scale, 0)})` : undefined;
  }
  const length = isKey ? keyLength(column) : undefined;
  if (isKey && kind === "text") return `${length ? `varchar(${length})` : "longtext"} ${EXACT_COLLATION}`;
  return length && kind === "binary" ? `varbinary(${length})` : TYPES[kind];
}
