// Groups rows into the few statements that have the effect of writing them one by one, if none is refused.
import type { Cell, TableColumn } from "../../../../extend.ts";
import { BadValue } from "../items.ts";

/** The columns that a row has. */
export interface Layout {
  id: string;
  columns: TableColumn[];
}

/** It is a class for the same reason as `CsvRecord`. */
export class TableRow {
  readonly layout: Layout;
  readonly line: number;
  readonly cells: Cell[];
  /** Only in an upsert. */
  readonly key: string | undefined;

  constructor(layout: Layout, line: number, cells: Cell[], key?: string) {
    this.layout = layout;
    this.line = line;
    this.cells = cells;
    this.key = key;
  }
}

/** NULL equals nothing, so such a row would be added again by every load. */
export function nullInKey(column: string): BadValue {
  return new BadValue(column, "is part of the key, and has no value");
}

/** Rows that one statement can write. */
export interface Group {
  columns: TableColumn[];
  rows: Cell[][];
}

/** An upsert cannot touch a key twice in one statement, so each repeat goes in a later round. */
export function groupsOf(rows: TableRow[]): Group[] {
  const rounds: Map<string, Group>[] = [];
  const repeats = new Map<string, number>();
  for (const { layout, cells, key } of rows) {
    const folded = key === undefined ? undefined : foldKey(key);
    const round = folded === undefined ? 0 : (repeats.get(folded) ?? 0);
    if (folded !== undefined) repeats.set(folded, round + 1);
    rounds[round] ??= new Map();
    const group = rounds[round].get(layout.id);
    if (group) group.rows.push(cells);
    else rounds[round].set(layout.id, { columns: layout.columns, rows: [cells] });
  }
  return rounds.flatMap((round) => [...round.values()]);
}

/** A table may take "a" and "A ", or 1 and 01, for one key. Folding too much only costs a round. */
function foldKey(key: string): string {
  if (/^[1-9]\d*$/.test(key)) return key;
  return key
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}| |(?<!\d)0+(?=\d)/gu, "");
}

/** Leaves out each row of an upsert that a later one with the same key and columns overwrites. */
export function withoutOverwritten(rows: TableRow[]): TableRow[] {
  const last = new Map<string, Map<string | undefined, TableRow>>();
  for (const row of rows) last.set(row.layout.id, (last.get(row.layout.id) ?? new Map()).set(row.key, row));
  return rows.filter((row) => last.get(row.layout.id)?.get(row.key) === row);
}
