// What SQL nodes and syncs need from a database, whichever kind it is.

import type { Writable } from "node:stream";
import type { Column, ColumnKind } from "./column.ts";
import type { Dialect, StatementFault } from "./dialect.ts";
import type { Statement } from "./statement.ts";

/** A column that rows can be loaded into. */
export interface TableColumn extends Column {
  /** As the database names it in a cast. */
  type: string;
  hasDefault: boolean;
  /** If its default is a constant: a SQL condition for the rows that hold another value. */
  differsFromDefault?: string;
  isGenerated: boolean;
  /** Set if `select *` leaves it out, though it holds the user's data. */
  isInvisible?: boolean;
  /** The kind of an `array`'s elements. */
  elementKind?: ColumnKind;
  /** Set if it refuses NULL. */
  isRequired?: boolean;
  /** Set if an insert may give it a value, and an update may not. */
  isFixed?: boolean;
}

/** A foreign key that deletes or changes its own table's rows when the rows that they refer to are deleted. */
export interface Reference {
  name: string;
  /** The table that has the key, spelled as in `Table`. */
  sqlName: string;
  /** What follows ON DELETE, if that is known. */
  action?: string;
  columns: string[];
  /** Absent if they are not the loaded table's own, as under a view. Any row that refers to anything then counts. */
  referencedColumns?: string[];
  /** Set if the session cannot read all the rows of the key's table. */
  isHidden?: boolean;
}

/** Takes a COPY's text. Once it has finished, `count` is the number of rows that the table took. */
export type CopyStream = Writable & { count?: number };

/** Lets a COPY pass over the rows that break a constraint, so that they do not undo the others. */
export interface CopyScreen {
  /** Takes the error of a COPY that has been undone. Whether `copyIn` now passes over more rows than before. */
  learn(error: unknown): Promise<boolean>;
  copyIn(columns: TableColumn[]): Promise<CopyStream>;
  /**
   * After a COPY: the fault of each row that it passed over, by the row's index from 0. `rowsAt` takes rising indexes.
   * `undefined` if the table would not refuse them all. The COPY is then undone, as it is after any error.
   */
  refused(columns: TableColumn[], rowsAt: (indexes: number[]) => Cell[][]): Promise<Map<number, RowFault> | undefined>;
}

/** What a load needs to know of a table. */
export interface Table {
  /** As the user wrote it. */
  name: string;
  /** Quoted, with its schema. */
  sqlName: string;
  sqlSchema: string;
  columns: TableColumn[];
  /** The columns of each unique index. */
  keys: string[][];
  /** If it is a view or a partition: the tables whose rows it shows, spelled as `sqlName`. Their replaces take turns. */
  baseTables?: string[];
  /** Only PostgreSQL can tell: MySQL hides triggers from most users. */
  hasNoTriggers?: boolean;
  /** Set if row-level security applies to the session. */
  hasRowSecurity?: boolean;
  /** MySQL: its engine, if that cannot roll back. */
  engineWithoutTransactions?: string;
}

/** A value as a database reads it from text. Binary data is `\x` and hex digits, and bits are binary digits. */
export type Cell = string | null;

/** The result of a query, to be streamed. */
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

/** `pending`: ask again. */
export type TransactionOutcome = "committed" | "aborted" | "pending" | "unknown";

/** One connection to a database, as a driver opens it. It is given one statement at a time. */
export interface DriverSession {
  /** Set if the database serves one session at a time. Nodes then take turns, and a sync's two ends share it. */
  readonly isEmbedded?: boolean;
  /** Quotes the name of a table or a column. */
  quote(name: string): string;
  /** Readies the session for a node. It fails if the server has gone away meanwhile. */
  wake?(onNotice: (message: string) => void): Promise<void>;
  /** Undoes all that the node did to the session, and lets the process exit. Without it, no session is used twice. */
  rest?(): Promise<void>;
  /** Cancels the running statement, if any, and disconnects, which rolls back. It may be called twice. */
  close(): Promise<void>;
  /**
   * Starts a transaction, if asked to. Tidegate ends it with `COMMIT` or `ROLLBACK`, and uses savepoints.
   * If `isGuarded`, a statement that would commit it implicitly must fail instead.
   */
  begin(options: {
    timeZone: string;
    transaction: boolean;
    readOnly?: boolean;
    /** Fail, rather than leave out rows that a security policy hides. */
    allRows?: boolean;
    /** What is read after `lock` must include all that its last holder committed, whatever the default isolation. */
    seesLatest?: boolean;
    isGuarded?: boolean;
  }): Promise<void>;
  /** As the dialect's `statementFault`, for what depends on the server. It is asked before any of a script runs. */
  statementFault?(words: string[], script: { transaction: boolean }): StatementFault | undefined;
  /** Whether a transaction is open. A script that leaves one open fails. */
  inTransaction(): Promise<boolean>;
  /** For a driver that cannot end each of its transactions with `COMMIT`. */
  commit?(): Promise<void>;
  /** Names the open transaction for `outcomeOf`. `undefined` if it has changed nothing; empty if it has no name. */
  transactionId?(): Promise<string | undefined>;
  /** What became of another session's transaction. Without it, a lost answer to `COMMIT` is "outcome unknown". */
  outcomeOf?(transactionId: string): Promise<TransactionOutcome>;
  /** Marks this session with a name, until the node is done. */
  mark?(name: string): Promise<void>;
  /** Ends the session that has this mark, whose worker was lost, and so frees its locks. Whether there was one. */
  endMarked?(name: string): Promise<boolean>;
  /** Gives the number of rows changed or returned. If `onRow` throws, so does this. */
  run(statement: Statement | string, onRow?: (values: unknown[], columns: Column[]) => void): Promise<number>;
  /** Starts a query whose rows are read in batches. */
  select(statement: Statement): Promise<Selection>;
  /** Names the open transactions that may be writing to the tables that this one has read. A cursor waits for their rows. */
  openWriters?(): Promise<string[]>;
  /** Waits for others who hold the name, and holds it until the node is done. */
  lock(name: string): Promise<void>;
  /** `path` is `["orders"]` for the table "orders", and `["sales", "orders"]` for "sales.orders". */
  findTable(path: string[]): Promise<Omit<Table, "name"> | undefined>;
  /** With a `key`, rows that have it are updated. If triggers can drop rows, it gives the number that the table took. */
  insert(table: Table, columns: TableColumn[], rows: Cell[][], key: string[] | undefined): Promise<unknown>;
  /**
   * For a database without savepoints, in place of `insert`. It writes the rows that the table takes, and gives the
   * fault of each other by its index. An error fails the load.
   */
  insertAccepted?(
    table: Table,
    columns: TableColumn[],
    rows: Cell[][],
    key: string[] | undefined,
  ): Promise<Map<number, RowFault>>;
  /** The foreign keys through which deleting the table's rows could change others. A replace is refused if one would. */
  findReferences?(table: Table): Promise<Reference[]>;
  /** Why `findReferences` may miss keys, and the fix. A replace that would delete rows is then refused. */
  hiddenReferences?(table: Table): Promise<{ cause: string; fix: string } | undefined>;
  /** Runs a replace's `DELETE` in place of `run`, if keys that neither of those finds could act on it. */
  deleteRows?(table: Table, statement: Statement): Promise<number>;
  /** For an error of a sync that the server gives no fix for, such as a missing privilege: one that has it. */
  explain?(error: unknown): Error | undefined;
  /** Called as a load begins. What it gives is called before the commit, to move counters past the ids loaded. */
  watchSequences?(table: Table): Promise<(loaded: TableColumn[]) => Promise<void>>;
  /** Begins a COPY, which takes text in the format of `copyText`. */
  copyIn?: (table: Table, columns: TableColumn[]) => Promise<CopyStream>;
  /** Makes a load with many refused rows faster. It is used once a COPY has been refused. */
  screenCopies?(table: Table): CopyScreen;
  /** For an upsert of whole rows: an empty table for `copyIn`, and how to move its rows on. It must refuse a NULL key. */
  stageUpsert?(table: Table, key: string[]): Promise<{ table: Table; merge(): Promise<void> } | undefined>;
  /** Which of the rows given to `insert`, from 0, the error names, if that row would be refused by itself too. */
  refusedIndex?(error: unknown): number | undefined;
  /** `undefined` if the error is not the fault of a row. */
  rowFault(error: unknown): RowFault | undefined;
}

/** A driver's session, as nodes get it. */
export interface Session extends DriverSession {
  readonly dialect: Dialect;
}

/** A statement whose values are bound. */
export function bound(parts: TemplateStringsArray, ...values: unknown[]): Statement {
  return { parts: [...parts], values };
}

/** The SQL to send. `placeholder` spells each value's place, such as `?` or `$1`, given its index from 0. */
export function statementText({ parts }: Statement, placeholder: (index: number) => string): string {
  return parts.reduce((text, part, index) => text + placeholder(index - 1) + part);
}

/** Runs a statement and gives its rows, each as a list of values. */
export async function allRows(session: DriverSession, statement: Statement | string): Promise<unknown[][]> {
  const rows: unknown[][] = [];
  await session.run(statement, (values) => rows.push(values));
  return rows;
}

/** Binary data as a `Cell`. */
export function hexOf(bytes: Uint8Array): string {
  return `\\x${Buffer.from(bytes).toString("hex")}`;
}

/** The binary data in a `Cell`. */
export function bytesOf(hex: string): Buffer {
  return Buffer.from(hex.slice(2), "hex");
}
