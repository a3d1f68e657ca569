// Fits rows to a table's columns, and gathers them into batches.
import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { columnKey } from "../../../rules/tabular/csv.ts";
import type { Cell, Table, TableColumn } from "../connections/session.ts";
import { type CellMaker, type CellOptions, cellMaker } from "./cells.ts";
import { BadValue, type Item } from "./items.ts";
import { type Layout, TableRow } from "./row-groups.ts";

interface Shape extends Layout {
  /** The row's properties that have a value. */
  names: string[];
  fields: { name: string | undefined; make: CellMaker }[];
  keyIndexes: number[];
}

const MOST_SHAPES = 4096;
/** Each layout needs a statement of its own, so a batch with several gathers more rows, up to a bound on memory. */
const BATCH = { charactersEach: 256 * 1024, mostLayouts: 16 };

export function columnNamed(table: Table, name: string): TableColumn {
  const exact = table.columns.filter((column) => column.name === name);
  const [column, rival] = exact.length > 0 ? exact : table.columns.filter((c) => columnKey(c.name) === columnKey(name));
  if (column && !rival) return column;
  throw new Refusal("invalid", `The table "${table.name}" has no column "${name}".`, {
    fix: `Rename it or leave it out in steps. The table has: ${table.columns.map((c) => c.name).join(", ")}.`,
  });
}

export class TableRows {
  #waiting: TableRow[] = [];
  readonly #layouts = new Set<string>();
  #characters = 0;
  readonly #shapes = new Map<string, Shape>();
  #shape: Shape | undefined;
  readonly #table: Table;
  readonly #key: string[] | undefined;
  readonly #options: CellOptions;

  constructor(table: Table, key: string[] | undefined, options: CellOptions) {
    this.#table = table;
    this.#key = key;
    this.#options = options;
  }

  /** Whether the rows that wait to be taken all have the same columns. */
  get areAlike(): boolean {
    return this.#layouts.size <= 1;
  }

  get isFull(): boolean {
    return this.#characters >= BATCH.charactersEach * Math.min(this.#layouts.size || 1, BATCH.mostLayouts);
  }

  add(row: Row, item: Item): void {
    const shape = this.#shapeOf(row);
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

  #keyOf({ keyIndexes }: Shape, cells: Cell[]): string {
    const values = keyIndexes.map((index) => cells[index] ?? null);
    // NULL equals nothing, so such a row would be added again by every load.
    if (values.includes(null))
      throw new BadValue(this.#key?.[values.indexOf(null)] ?? "", "is part of the key, and has no value");
    return values.join("\0");
  }

  #shapeOf(row: Row): Shape {
    let count = 0;
    let isSame = true;
    for (const name in row) if (row[name] !== undefined && this.#shape?.names[count++] !== name) isSame = false;
    if (isSame && this.#shape?.names.length === count) return this.#shape;
    const names = Object.keys(row).filter((name) => row[name] !== undefined);
    const id = JSON.stringify(names);
    if (this.#shapes.size === MOST_SHAPES) this.#shapes.clear();
    this.#shape = this.#shapes.get(id) ?? this.#newShape(names);
    this.#shapes.set(id, this.#shape);
    return this.#shape;
  }

  #newShape(names: string[]): Shape {
    if (names.length === 0) throw new BadValue("row", "has no values");
    const given = new Map(names.map((name) => [columnNamed(this.#table, name), name]));
    if (given.size < names.length) {
      throw new Refusal("invalid", `Two of ${names.join(", ")} are the same column of "${this.#table.name}".`, {
        fix: "Leave one out in steps.",
      });
    }
    // To an insert, NULL is the same as leaving out a column that has no default. So most rows share one shape.
    const columns = this.#table.columns.filter((c) => !c.isGenerated && (given.has(c) || !(this.#key || c.hasDefault)));
    return {
      id: columns.map(({ name }) => name).join("\0"),
      names,
      columns,
      fields: columns.map((column) => ({ name: given.get(column), make: cellMaker(column, this.#options) })),
      keyIndexes: this.#key?.map((name) => columns.findIndex((column) => column.name === name)) ?? [],
    };
  }
}
