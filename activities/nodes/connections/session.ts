// What SQL nodes and syncs need from a database, whichever kind it is.
import type { Writable } from "node:stream";
import type { Dialect } from "../../../rules/sql/split.ts";

/** `timestamp` has no zone; `instant` has one. `bits` is MySQL's BIT. */
export type ColumnKind =
  | "integer"
  | "bigint"
  | "decimal"
  | "float"
  | "boolean"
  | "date"
  | "timestamp"
  | "instant"
  | "json"
  | "binary"
  | "bits"
  | "array"
  | "text";

export interface Column {
  name: string;
  kind: ColumnKind;
}

export interface TableColumn extends Column {
  /** As the database names it in a cast. */
  type: string;
  hasDefault: boolean;
  isGenerated: boolean;
}

export interface Table {
  /** As the user wrote it. */
  name: string;
  /** Quoted, with its schema. */
  sqlName: string;
  sqlSchema: string;
  columns: TableColumn[];
  /** The columns of each unique index. */
  keys: string[][];
  /** Only PostgreSQL can tell: MySQL hides triggers from most users. */
  hasNoTriggers?: boolean;
  /** MySQL: its engine, if that cannot roll back. */
  engineWithoutTransactions?: string;
}

/** A placeholder goes between each two `parts`. */
export interface Statement {
  parts: string[];
  values: unknown[];
}

/** A value as a database reads it from text. Binary data is `\x` and hex digits. */
export type Cell = string | null;

export interface Selection {
  columns: Column[];
  /** Read either this or `copyText`. */
  rows: AsyncIterable<{ rows: unknown[][]; bytes: number }>;
  /** Whole lines in the text format of PostgreSQL's COPY. */
  copyText?: AsyncIterable<Buffer>;
}

/** Why a database refused a row: `category` leaves the row's values out, so that refusals can be counted. */
export interface RowFault {
  category: string;
  reason: string;
}

export interface Session {
  readonly dialect: Dialect;
  /** PGlite: it has one backend, so it serves one session at a time. */
  readonly isEmbedded: boolean;
  quote(name: string): string;
  /** Readies the session for a node. It fails if the server has gone away meanwhile. */
  wake(onNotice: (message: string) => void): Promise<void>;
  /** Undoes all that the node did to the session, and lets the process exit. */
  rest(): Promise<void>;
  /** Cancels the running statement, if any, and disconnects, which rolls back. */
  close(): Promise<void>;
  begin(options: { timeZone: string; transaction: boolean; readOnly?: boolean }): Promise<void>;
  /** Gives the number of rows changed or returned. If `onRow` throws, so does this. */
  run(statement: Statement | string, onRow?: (values: unknown[], columns: Column[]) => void): Promise<number>;
  select(statement: Statement): Promise<Selection>;
  /** Waits for others who hold the name, and holds it until the node is done. */
  lock(name: string): Promise<void>;
  findTable(path: string[]): Promise<Omit<Table, "name"> | undefined>;
  /** With a `key`, rows that have it are updated. */
  insert(table: Table, columns: TableColumn[], rows: Cell[][], key: string[] | undefined): Promise<void>;
  /** Begins a COPY, which takes text in the format of `copyText`. */
  copyIn?: (table: Table, columns: TableColumn[]) => Promise<Writable>;
  /** `undefined` if the error is not the fault of a row. */
  rowFault(error: unknown): RowFault | undefined;
}

/** A statement whose values are bound. */
export function bound(parts: TemplateStringsArray, ...values: unknown[]): Statement {
  return { parts: [...parts], values };
}

export function statementText({ parts }: Statement, placeholder: (index: number) => string): string {
  return parts.reduce((text, part, index) => text + placeholder(index - 1) + part);
}

export async function allRows(session: Session, statement: Statement | string): Promise<unknown[][]> {
  const rows: unknown[][] = [];
  await session.run(statement, (values) => rows.push(values));
  return rows;
}

export function hexOf(bytes: Uint8Array): string {
  return `\\x${Buffer.from(bytes).toString("hex")}`;
}

export function bytesOf(hex: string): Buffer {
  return Buffer.from(hex.slice(2), "hex");
}
