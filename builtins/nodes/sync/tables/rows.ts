// Fits rows to a table's columns, and gathers them into batches.

import { type Cell, Refusal, type Table, type TableColumn } from "../../../../extend.ts";
import { columnKey } from "../../../formats/csv/read-table.ts";
import { type CellMaker, type CellOptions, cellMaker } from "../cells.ts";
import type { SourceColumns } from "../columns.ts";
import type { Row } from "../declare-steps.ts";
import { BadValue, type Item } from "../items.ts";
import { type Layout, nullInKey, TableRow } from "./row-groups.ts";

interface Shape extends Layout {
  /** The row's properties that have a value. */
  names: string[];
  fields: { name: string | undefined; make: CellMaker }[];
  keyIndexes: number[];
}

const MAX_SHAPES = 4096;
/** Each layout needs a statement of its own, so a batch with several gathers more rows, up to a bound on memory. */
const BATCH = { charactersEach: 256 * 1024, mostLayouts: 16 };

export function columnNamed(table: Table, name: string): TableColumn {
  const exact = table.columns.filter((column) => column.name === name);
  const [column, rival] = exact.length > 0 ? exact : table.columns.filter((c) => columnKey(c.name) === columnKey(name));
  if (column && !rival) return column;
  throw new Refusal("invalid", `The table "${table.name}" has no column "${name}".`, {
    fix: `Rename it or leave it out in steps, or set newColumns to "ignore", or to "add" if the source or a row schema gives its type. The table has: ${table.columns.map((c) => c.name).join(", ")}.`,
  });
}

export function isNewColumn(table: Table, name: string): boolean {
  return table.columns.every((column) => columnKey(column.name) !== columnKey(name));
}

export function columnsNamed(table: Table, names: string[]): TableColumn[] {
  const columns = names.map((name) => columnNamed(table, name));
  if (new Set(columns).size === columns.length) return columns;
  throw new Refusal("invalid", `Two of ${names.join(", ")} are the same column of "${table.name}".`, {
    fix: "Leave one out in steps.",
  });
}

export interface RowOptions extends CellOptions, SourceColumns {
  leftOut: TableColumn[];
  /** Those of the names that are to be loaded. */
  kept(names: string[]): string[];
}

export class TableRows {
  /** The columns that any row so far has had, if only as NULL. */
  readonly given = new Set<TableColumn>();
  /** The fields that the steps have left undefined, and that the source lacks. */
  readonly #unfilled = new Set<string>();
  #waiting: TableRow[] = [];
  readonly #layouts = new Set<string>();
  #characters = 0;
  readonly #shapes = new Map<string, Shape>();
  #shape: Shape | undefined;
  readonly #table: Table;
  readonly #key: string[] | undefined;
  readonly #options: RowOptions;

  constructor(table: Table, key: string[] | undefined, options: RowOptions) {
    this.#table = table;
    this.#key = key;
    this.#options = options;
  }

  /** Whether the rows that wait to be taken all have the same columns. */
  get areAlike(): boolean {
    return this.#layouts.size <= 1;
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  get isFull(): boolean {
    return this.#characters >= BATCH.charactersEach * Math.min(this.#layouts.size || 1, BATCH.mostLayouts);
  }

  add(row: Row, item: Item): void {
    const shape = this.#shapeOf(row, item);
    const cells = shape.fields.map(({ name, make }) => (name === undefined ? null : make(row[name], item)));
    const key = this.#key && this.#keyOf(shape, cells);
    if (this.#waiting.at(-1)?.layout !== shape) this.#layouts.add(shape.id);
    this.#waiting.push(new TableRow(shape, item.line, cells, key));
    for (const cell of cells) this.#characters += (cell?.length ?? 0) + 1;
  }

  take(): TableRow[] {
    const rows = this.#waiting;
    this.#waiting = [];
    this.#layouts.clear();
    this.#characters = 0;
    return rows;
  }

  /** An upsert keeps the old values of a column that no row has, so a misnamed field would change nothing. */
  checkNoneMisnamed(): void {
    if (!this.#key || this.given.size === 0) return;
    const { fields, columns: unused } = this.#options.unmatched();
    const hasKeyAlone = this.given.size === this.#key.length;
    if (!hasKeyAlone && unused.length === 0) return;
    const named = [...fields, ...this.#unfilled].map(columnKey);
    const absent = this.#table.columns.find(
      (column) =>
        named.includes(columnKey(column.name)) && !this.given.has(column) && !this.#options.leftOut.includes(column),
    );
    if (!absent) return;
    const hint = unused.length > 0 ? ` The steps do not use: ${unused.join(", ")}.` : "";
    const fault = `The steps name "${absent.name}", but no row has it, so the upsert would not update it.${hint}`;
    throw new Refusal("invalid", `${fault} Nothing was loaded.`, {
      fix: `Add a rename step. If the source may lack it, add leftOut: ["${absent.name}"] to "to".`,
    });
  }

  /** A generated column takes no value. Nothing is lost if the source only computed it too. */
  #checkNotGenerated(column: TableColumn, field: string): void {
    if (!column.isGenerated || this.#options.leftOut.includes(column) || this.#options.isGeneratedInSource(field))
      return;
    const fault = `${this.#table.name} computes its column "${column.name}", so the source's values would be dropped.`;
    throw new Refusal("invalid", `${fault} Nothing was loaded.`, {
      fix: `If that is meant, add leftOut: ["${column.name}"] to "to".`,
    });
  }

  #keyOf({ keyIndexes }: Shape, cells: Cell[]): string {
    const values = keyIndexes.map((index) => cells[index] ?? null);
    if (values.includes(null)) throw nullInKey(this.#key?.[values.indexOf(null)] ?? "");
    return values.join("\0");
  }

  #shapeOf(row: Row, item: Item): Shape {
    let count = 0;
    let isSame = true;
    for (const name in row) if (row[name] !== undefined && this.#shape?.names[count++] !== name) isSame = false;
    if (isSame && this.#shape?.names.length === count) return this.#shape;
    const names = Object.keys(row).filter((name) => row[name] !== undefined);
    const id = JSON.stringify(names);
    if (this.#shapes.size === MAX_SHAPES) this.#shapes.clear();
    this.#shape = this.#shapes.get(id) ?? this.#newShape(names);
    this.#shapes.set(id, this.#shape);
    this.#noteEmptyFields(row, item);
    return this.#shape;
  }

  /** A schema's optional field turns NULL into `undefined`, though the source has the column. */
  #noteEmptyFields(row: Row, item: Item): void {
    if (this.given.size === this.#table.columns.length) return;
    for (const name in row) {
      if (row[name] !== undefined) continue;
      const isInSource = this.#options.sourceNames()?.includes(name) ?? item.row[name] !== undefined;
      const column = isInSource && this.#table.columns.find((each) => columnKey(each.name) === columnKey(name));
      if (column) this.given.add(column);
      else this.#unfilled.add(name);
    }
  }

  #newShape(names: string[]): Shape {
    const kept = this.#options.kept(names);
    if (kept.length === 0) throw new BadValue("row", "has no values");
    const given = new Map(columnsNamed(this.#table, kept).map((column, index) => [column, kept[index]]));
    for (const [column, field = column.name] of given) {
      this.#checkNotGenerated(column, field);
      this.given.add(column);
    }
    // To an insert, NULL is the same as leaving out a column that has no default. So most rows share one shape.
    const columns = this.#table.columns.filter((c) => !c.isGenerated && (given.has(c) || !(this.#key || c.hasDefault)));
    return {
      id: columns.map(({ name }) => name).join("\0"),
      names,
      columns,
      fields: columns.map((column) => ({
        name: given.get(column),
        make: cellMaker(column, this.#options, given.get(column)),
      })),
      keyIndexes: this.#key?.map((name) => columns.findIndex((column) => column.name === name)) ?? [],
    };
  }
}
