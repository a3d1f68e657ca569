// Fits rows to a table's columns, and groups them into the statements that will write them.
import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { columnKey } from "../../../rules/tabular/csv.ts";
import type { Cell, Table, TableColumn } from "../connections/session.ts";
import { type CellMaker, type CellOptions, cellMaker } from "./cells.ts";
import { BadValue, type Item } from "./items.ts";

/** Rows that one statement can write. */
export interface Group {
  columns: TableColumn[];
  lines: number[];
  rows: Cell[][];
}

interface Shape {
  id: string;
  /** The row's properties that have a value. */
  names: string[];
  columns: TableColumn[];
  fields: { name: string | undefined; make: CellMaker }[];
  keyIndexes: number[];
}

const MOST_SHAPES = 1000;

export function columnNamed(table: Table, name: string): TableColumn {
  const exact = table.columns.filter((column) => column.name === name);
  const [column, rival] = exact.length > 0 ? exact : table.columns.filter((c) => columnKey(c.name) === columnKey(name));
  if (column && !rival) return column;
  throw new Refusal("invalid", `The table "${table.name}" has no column "${name}".`, {
    fix: `Rename it or leave it out in steps. The table has: ${table.columns.map((c) => c.name).join(", ")}.`,
  });
}

export class TableRows {
  /** The size of the rows that wait to be taken. */
  characters = 0;
  /** An upsert cannot touch a key twice in one statement, so each repeat goes in a later round. */
  #rounds: Map<string, Group>[] = [];
  readonly #repeats = new Map<string, number>();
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

  add(row: Row, item: Item): void {
    const shape = this.#shapeOf(row);
    const cells = shape.fields.map(({ name, make }) => (name === undefined ? null : make(row[name], item)));
    const round = this.#key ? this.#roundOf(shape, cells) : 0;
    this.#rounds[round] ??= new Map();
    let group = this.#rounds[round].get(shape.id);
    if (!group) {
      group = { columns: shape.columns, lines: [], rows: [] };
      this.#rounds[round].set(shape.id, group);
    }
    group.lines.push(item.line);
    group.rows.push(cells);
    for (const cell of cells) this.characters += (cell?.length ?? 0) + 1;
  }

  take(): Group[] {
    const groups = this.#rounds.flatMap((round) => [...round.values()]);
    this.#rounds = [];
    this.#repeats.clear();
    this.characters = 0;
    return groups;
  }

  #roundOf({ keyIndexes }: Shape, cells: Cell[]): number {
    const values = keyIndexes.map((index) => cells[index] ?? null);
    // NULL equals nothing, so such a row would be added again by every load.
    if (values.includes(null))
      throw new BadValue(this.#key?.[values.indexOf(null)] ?? "", "is part of the key, and has no value");
    const key = values.join("\0");
    const round = this.#repeats.get(key) ?? 0;
    this.#repeats.set(key, round + 1);
    return round;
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
