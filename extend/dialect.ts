import type { Column, ColumnKind } from "./column.ts";
import type { Statement } from "./statement.ts";

/** Why a statement cannot be run, and what to do instead. */
export interface StatementFault {
  cause: string;
  fix: string;
}

/** How a database's SQL is written and behaves. Each trait has a default, which is that of standard SQL. */
export interface Dialect {
  /** A comment that runs to the end of its line. Default: from `--`. */
  lineComment: RegExp;
  /** Whether block comments nest. Default `false`. */
  nestsComments: boolean;
  /** What opens a string or a quoted name. Default: `'` or `"`. */
  quoteStart: RegExp;
  /** A whole string or quoted name. Placeholders and semicolons in it are plain text. */
  quoted: RegExp;
  /** Whether a `DELIMITER` line changes what ends a statement. Default `false`. */
  hasDelimiterLines: boolean;
  /**
   * Whether the last of a statement's words so far, in lower case, opens a body in which a semicolon ends nothing.
   * The body runs to its `END`. Default: after `BEGIN ATOMIC`.
   */
  opensBody(words: string[]): boolean;
  /** Refuses a statement that cannot work in a node, given its words in lower case. Default: refuses none. */
  statementFault(words: string[]): StatementFault | undefined;
  /**
   * Whether a statement commits the open transaction by itself. A script that has one is refused, unless it says
   * `transaction: false`. For `"maybe"`, the driver's `begin` is asked to guard the transaction. Default: none does.
   */
  commitsImplicitly(words: string[]): boolean | "maybe";
  /** What stands for `in (:list)` or `not in (:list)`. Default: a placeholder for each member. */
  inList(members: unknown[], isNegated: boolean): Statement;
  /**
   * Whether sessions take the task's zone, and columns can hold an instant with its offset. Default `false`: instants
   * are written as times in UTC, and `:period_start` is refused in other zones as ambiguous.
   */
  hasTimeZones: boolean;
  /** Whether a boolean column is a small integer, which may hold more than 0 and 1. Default `false`. */
  booleansAreIntegers: boolean;
  /** What ends a query that locks its rows until the transaction ends. Default `for update`. */
  rowLock: string;
  /** What `CREATE TABLE` must end with, for a table to have transactions and hold any text. Default: nothing. */
  tableOptions: string;
  /**
   * The type that `create` and `newColumns` give a column. It must hold every value that the source's column can.
   * `isKey`: it is part of an upsert's key. `undefined` refuses the column. Default: standard SQL's types.
   */
  columnType(column: Column, isKey: boolean): string | undefined;
  /** What follows the columns in `CREATE TABLE`, to make an upsert's key unique. Default: a primary key. */
  keyDefinitions(key: Column[], quote: (name: string) => string): string[];
}

export const STANDARD_SQL: Dialect = {
  lineComment: /--[^\r\n]*/,
  nestsComments: false,
  quoteStart: /['"]/,
  quoted: /'[^']*'|"[^"]*"/,
  hasDelimiterLines: false,
  opensBody: (words) => words.at(-2) === "begin" && words.at(-1) === "atomic",
  statementFault: () => undefined,
  commitsImplicitly: () => false,
  inList,
  hasTimeZones: false,
  booleansAreIntegers: false,
  rowLock: "for update",
  tableOptions: "",
  columnType: standardType,
  keyDefinitions: (key, quote) => [`primary key (${key.map(({ name }) => quote(name)).join(", ")})`],
};

function inList(members: unknown[], isNegated: boolean): Statement {
  const opening = isNegated ? "not in (" : "in (";
  // SQL has no empty list, but it has queries without rows.
  if (members.length === 0) return { parts: [`${opening}select null from (select 1) as one where 1 = 0)`], values: [] };
  return { parts: [opening, ...members.slice(1).map(() => ", "), ")"], values: members };
}

const STANDARD_TYPES: Partial<Record<ColumnKind, string>> = {
  // A source's integers may be unsigned, which four bytes would not hold.
  integer: "bigint",
  bigint: "bigint",
  float: "double precision",
  boolean: "boolean",
  date: "date",
  timestamp: "timestamp",
  instant: "timestamp with time zone",
  json: "json",
  binary: "blob",
  array: "text",
  text: "text",
};

function standardType({ kind, precision, scale = 0, isUnsigned }: Column): string | undefined {
  if (kind === "bigint" && isUnsigned) return "decimal(20, 0)";
  // A bare DECIMAL has few or no decimals in most databases.
  if (kind === "decimal") return precision === undefined ? undefined : `decimal(${precision}, ${scale})`;
  return STANDARD_TYPES[kind];
}
