import type { Column, ColumnKind } from "../../../extend.ts";

const TYPES: Record<ColumnKind, string> = {
  // A source's integers may be unsigned, which four bytes would not hold.
  integer: "bigint",
  bigint: "bigint",
  decimal: "numeric",
  float: "double precision",
  boolean: "boolean",
  date: "date",
  timestamp: "timestamp",
  instant: "timestamptz",
  json: "jsonb",
  binary: "bytea",
  bits: "bit varying",
  array: "text",
  text: "text",
};

export function columnType({ kind, native, precision, scale = 0, isUnsigned }: Column): string {
  if (native?.database === "postgres") return native.type;
  if (kind === "bigint" && isUnsigned) return "numeric(20, 0)";
  return kind === "decimal" && precision !== undefined ? `numeric(${precision}, ${scale})` : TYPES[kind];
}
