// A column that the source has lost would load as NULL or its default. This notices, if the table has values in it.
import { allRows, Refusal, type Session, type Table, type TableColumn } from "../../../../extend.ts";
import type { Slice } from "./slice.ts";

export class LostColumns {
  /** The columns that no row has had yet and the table has values in, with their NULLs before the load. */
  readonly #nulls = new Map<TableColumn, number>();
  /** The columns that no row has had yet, in which the slice has values other than the default. */
  readonly #customised: TableColumn[] = [];
  readonly #slice: Slice | undefined;
  readonly #session: Session;
  readonly #table: Table;

  constructor(session: Session, table: Table, slice: Slice | undefined) {
    this.#slice = slice;
    this.#session = session;
    this.#table = table;
  }

  /** Call it before anything is deleted. `accounted` are the columns that rows have, or that are meant to be absent. */
  async find(accounted: Set<TableColumn>): Promise<void> {
    for (const column of this.#table.columns) {
      if (accounted.has(column) || column.isGenerated) continue;
      if (await this.#hasOtherThanDefault(column)) this.#customised.push(column);
      if (column.hasDefault || column.isRequired) continue;
      const anyValue = `select 1 from ${this.#table.sqlName} where ${this.#session.quote(column.name)} is not null limit 1`;
      const found = await allRows(this.#session, anyValue).catch((error: Error) => this.#unreadable(column, error));
      if (found.length > 0) this.#nulls.set(column, 0);
    }
  }

  /** Call it before anything is written. NULLs are counted since a trigger may fill them, and an upsert may add none. */
  async countNulls(): Promise<void> {
    const columns = [...this.#nulls.keys()];
    const counts = await this.#count(columns);
    for (const [index, column] of columns.entries()) this.#nulls.set(column, counts[index] ?? 0);
  }

  async check(given: Set<TableColumn>): Promise<void> {
    await this.#checkDefaults(given);
    const absent = [...this.#nulls.keys()].filter((column) => !given.has(column));
    const counts = await this.#count(absent);
    const lost = absent.filter((column, index) => (counts[index] ?? 0) > (this.#nulls.get(column) ?? 0));
    if (lost.length === 0) return;
    const names = lost.map(({ name }) => `"${name}"`).join(" or ");
    const fault = `The source has no column ${names}, so new rows would get NULL where ${this.#table.name} has values.`;
    throw new Refusal("invalid", `${fault} Nothing was loaded.`, { fix: leftOutFix(lost) });
  }

  async #checkDefaults(given: Set<TableColumn>): Promise<void> {
    for (const column of this.#customised) {
      // A trigger may have filled it.
      if (given.has(column) || (await this.#hasOtherThanDefault(column))) continue;
      const fault = `The source has no column "${column.name}", so its default would replace the values in ${this.#table.name}.`;
      throw new Refusal("invalid", `${fault} Nothing was loaded.`, { fix: leftOutFix([column]) });
    }
  }

  async #hasOtherThanDefault(column: TableColumn): Promise<boolean> {
    if (!this.#slice || !column.differsFromDefault) return false;
    return this.#slice.hasRowWhere(column.differsFromDefault).catch((error: Error) => this.#unreadable(column, error));
  }

  #unreadable(column: TableColumn, error: Error): never {
    const fault = `The source has no column "${column.name}", and ${this.#table.name} cannot be read to see if that loses values`;
    throw new Refusal("invalid", `${fault}: ${error.message}.`, { fix: leftOutFix([column]) });
  }

  async #count(columns: TableColumn[]): Promise<number[]> {
    if (columns.length === 0) return [];
    const counts = columns.map(({ name }) => `count(*) - count(${this.#session.quote(name)})`);
    const [row = []] = await allRows(this.#session, `select ${counts} from ${this.#table.sqlName}`);
    return row.map(Number);
  }
}

function leftOutFix(columns: TableColumn[]): string {
  return `Correct the source. If it is meant, add leftOut: ${JSON.stringify(columns.map(({ name }) => name))} to "to".`;
}
