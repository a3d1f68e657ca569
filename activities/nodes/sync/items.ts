// What passes from a sync's source to its target.
import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { Cell, Column, RowFault } from "../connections/session.ts";

/** A row as its source gave it. It is a class for the same reason as `CsvRecord`. */
export class Item {
  /** In a file, its line. In a query's result, its position from 1. */
  readonly line: number;
  readonly row: Row;
  /** As a CSV file has them. */
  readonly cells: Cell[] | undefined;
  /** Why the source could not make a row of it. */
  readonly fault: RowFault | undefined;

  constructor(line: number, row: Row, cells?: Cell[], fault?: RowFault) {
    this.line = line;
    this.row = row;
    this.cells = cells;
    this.fault = fault;
  }
}

export interface Source {
  /** `undefined` if each row has its own. */
  names: string[] | undefined;
  /** Read either this or `copy`. */
  batches: AsyncIterable<{ items: Item[]; bytes: number }> | Iterable<{ items: Item[]; bytes: number }>;
  copy?: { columns: Column[]; text: AsyncIterable<Buffer> };
  /** The first rows of a CSV file, and its separator. */
  csv?: { sample: Cell[][]; separator: string };
  close?(): void;
}

export interface Target {
  /** Takes the row that the steps made of an item, or throws `BadValue`. */
  add(row: Row, item: Item): void;
  /** Called after each batch. It may return while the rows are still being written. */
  write(): Promise<void>;
  /** Takes PostgreSQL's own bytes unread, if it can. */
  copy?(source: NonNullable<Source["copy"]>): Promise<boolean>;
  /** Waits until every row is written or refused. */
  flush(): Promise<void>;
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
