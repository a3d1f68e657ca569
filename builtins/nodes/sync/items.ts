// What passes from a sync's source to its target.

import { type Column, type FileRow, Refusal, type RowBatch, type RowFault } from "../../../extend.ts";
import type { FileSample } from "./column-spellings.ts";
import type { MarkOwner, Marks } from "./cursor/marks.ts";
import type { Row } from "./declare-steps.ts";

/** A row as its source gave it. It is a class for the same reason as `CsvRecord`. */
export class Item implements FileRow {
  /** In a file, its line. In a query's result, its position from 1. */
  readonly line: number;
  readonly row: Row;
  /** Why the source could not make a row of it. */
  readonly fault?: RowFault | undefined;

  constructor(line: number, row: Row, fault?: RowFault) {
    this.line = line;
    this.row = row;
    this.fault = fault;
  }
}

export interface SourceBatch extends RowBatch {
  /** Of a pattern's files, the one that these rows are from, relative to the pattern's folder. */
  file?: string;
}

export interface Source {
  /** `undefined` if each row has its own. */
  names: string[] | undefined;
  /** Only a database or a typed format knows its columns' kinds. */
  columns?: Column[] | undefined;
  /** The columns that a source table computes from its others. */
  generated?: string[] | undefined;
  /** Read either this or `copy`. */
  batches: AsyncIterable<SourceBatch> | Iterable<SourceBatch>;
  /** Each batch says which `file` it is from. */
  namesFiles?: boolean;
  copy?: { columns: Column[]; text: AsyncIterable<Buffer> } | undefined;
  /** Only a file has one. Of a pattern, it is that of the file that is being read. */
  sample?(): FileSample | undefined;
  close?(): Promise<void>;
}

export interface Target {
  /** A table's columns, which help to find the header of a source file. */
  names?: string[];
  /** Refuses columns that it lacks, whether or not any row comes. */
  expect?(names: string[]): void | Promise<void>;
  /** Takes the row that the steps made of an item, or throws `BadValue`. */
  add(row: Row, item: Item): void;
  /** Whether so many bytes wait that `write` should not wait for the end of the batch. */
  isFull(): boolean;
  /** Called after each batch. It may return while the rows are still being written. */
  write(): Promise<void>;
  /** Takes PostgreSQL's own bytes unread, if it can. */
  copy?(source: NonNullable<Source["copy"]>): Promise<boolean>;
  /** Waits until the rows so far are written or refused, if `write` may return before that. More rows may follow. */
  settle?(): Promise<void>;
  /** Waits until every row is written or refused. */
  flush(): Promise<void>;
  /** Asked if no row was written: whether committing would delete any. */
  deletesRows?(): Promise<boolean>;
  /** For a target that keeps a cursor's mark itself, and is not a table. */
  marks?(owner: MarkOwner): Marks;
  commit(): Promise<void>;
  /** Called last, whatever happened. */
  close?(): Promise<void>;
}

/** Thrown to make one row dirty. */
export class BadValue extends Refusal implements RowFault {
  readonly reason: string;
  readonly category: string;

  constructor(column: string, fault: string, reason = `${column}: ${fault}`) {
    super("invalid", reason);
    this.category = `${column}: ${fault}`;
    this.reason = reason;
  }
}

export function rowOf(names: string[], values: unknown[]): Row {
  const row: Row = {};
  for (let index = 0; index < names.length; index++) row[names[index] as string] = values[index];
  return row;
}

/** A driver may come from any package, and a row of another shape would lose values without an error. */
export function checkDriverRow(names: string[], values: unknown[]): void {
  if (Array.isArray(values) && values.length === names.length) return;
  const given = Array.isArray(values) ? `has a length of ${values.length}` : "is not an array";
  throw new Refusal("invalid", `The database's driver gave a row that ${given}, for the columns ${names.join(", ")}.`, {
    fix: "The driver must give each row as an array, with one value for each column.",
  });
}

export function checkNames(names: string[]): string[] {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name) || name === "__proto__") {
      const fault = seen.has(name) ? `Two columns are named "${name}".` : `A column cannot be named "${name}".`;
      throw new Refusal("invalid", fault, { fix: "Give it another name." });
    }
    seen.add(name);
  }
  return names;
}
