import { type Column, type ColumnKind, type Database, defineDatabase } from "../../../extend.ts";

const MAX_DECIMAL_DIGITS = 38;
const TYPES: Partial<Record<ColumnKind, string>> = {
  integer: "bigint",
  float: "double",
  boolean: "boolean",
  date: "date",
  instant: "timestamptz",
  json: "json",
  binary: "blob",
  bits: "varchar",
  array: "varchar",
  text: "varchar",
};

/**
 * DuckDB, which runs in the node's own process. Its URL is `duckdb:PATH`, or `duckdb::memory:` for SQL over files.
 *
 * @example
 * ```ts
 * const lake = connection("lake", { kind: duckdb, urlFrom: "LAKE_URL" });
 * ```
 */
export const duckdb: Database = defineDatabase({
  name: "duckdb",
  urlPrefixes: ["duckdb:"],
  urlExample: "duckdb:PATH or duckdb::memory:",
  dialect: {
    nestsComments: true,
    quoteStart: /e?'|"|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/iu,
    quoted: /e'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$).*?\1/isu,
    hasTimeZones: true,
    rowLock: "",
    columnType,
  },
  peers: { packages: ["@duckdb/node-api"], from: import.meta.url },
  load: () => import("./driver.ts"),
});

function columnType({ kind, precision, scale = 0, isUnsigned }: Column): string | undefined {
  if (kind === "bigint") return isUnsigned ? "ubigint" : "bigint";
  if (kind === "timestamp") return scale > 6 ? "timestamp_ns" : "timestamp";
  if (kind !== "decimal") return TYPES[kind];
  const fits = precision !== undefined && precision <= MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision;
  return fits ? `decimal(${precision}, ${scale})` : undefined;
}
