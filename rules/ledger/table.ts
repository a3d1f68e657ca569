// Rows kept in ordered, partitioned indexes. A simulation holds every row. The engine holds only those that it has
// loaded: reading past them records a gap, which the store fills before the transition is run again.
import { Keyed, type PartitionKey } from "./keyed.ts";
import { SortedRows, type Test } from "./sorted-rows.ts";

export interface IndexDefinition<Row> {
  /** The partition's key, or `null` to leave the row out of the index. */
  key(row: Row): PartitionKey | null;
  /** The second part of the key, if it has one. */
  subkey?(row: Row): string;
  /** Negative if `a` is read first. It must tell all rows of a partition apart. */
  order?(a: Row, b: Row): number;
  /** The fields that can change and that the above depend on. */
  follows?: (keyof Row)[];
}

/** Rows that were read but are not loaded: the first `limit` of a partition. */
export interface Gap {
  table: string;
  index: string;
  key: PartitionKey;
  subkey: string;
  limit: number;
}

export interface Change {
  table: string;
  row: object;
  kind: "insert" | "update" | "delete";
  /** For an update: the values that it replaced. */
  before: object | null;
  undo(): void;
}

/** What a partly loaded ledger notes while a transition runs. */
export interface Journal {
  /** At most one for each partition. */
  gaps: Map<object, Gap>;
  changes: Change[];
}

const FIRST_LIMIT = 4;
const NO_ROWS: never[] = [];

/** Most partitions hold one row, which then stands for itself. */
type Partition<Row> = Row | SortedRows<Row> | undefined;

/** How much of a partition is loaded. */
interface Reach<Row> {
  /** 0 until it is loaded. */
  limit: number;
  /** The last row loaded, or `null` if the partition is loaded whole. */
  last?: Row | null;
}

export class Index<Row extends object> {
  readonly follows: (keyof Row)[];
  readonly #name: { table: string; index: string };
  readonly #definition: IndexDefinition<Row>;
  readonly #order: (a: Row, b: Row) => number;
  readonly #journal: Journal | null;
  readonly #partitions = new Map<string, Keyed<Partition<Row>>>();
  readonly #reaches = new Map<PartitionKey, Map<string, Reach<Row>>>();
  #build: (() => void) | null;

  constructor(
    name: { table: string; index: string },
    definition: IndexDefinition<Row>,
    journal: Journal | null,
    build: (() => void) | null,
  ) {
    this.#name = name;
    this.#definition = definition;
    this.#order = definition.order ?? (() => 0);
    this.follows = definition.follows ?? [];
    this.#journal = journal;
    this.#build = build;
  }

  /** The first row of a partition, or the first that passes `test`. Handing that `given` spares a hot caller a closure. */
  find<Given>(key: PartitionKey, subkey = "", test?: Test<Row, Given>, given?: Given): Row | undefined {
    const row = firstOf(this.#partition(key, subkey), test, given as Given);
    if (!this.#journal) return row;
    const reach = this.#reach(key, subkey);
    if (reach.last === null || (row && this.#isLoaded(row, reach))) return row;
    this.#noteGap(reach, key, subkey, FIRST_LIMIT);
    return undefined;
  }

  list(key: PartitionKey, subkey = "", limit = Number.POSITIVE_INFINITY): Row[] {
    const rows = rowsOf(this.#partition(key, subkey), limit);
    if (!this.#journal) return rows;
    const reach = this.#reach(key, subkey);
    if (reach.last === null) return rows;
    const loaded = rows.filter((row) => this.#isLoaded(row, reach));
    if (loaded.length < limit) this.#noteGap(reach, key, subkey, limit);
    return loaded;
  }

  *rows(): Generator<Row> {
    for (const partitions of this.#partitions.values()) {
      for (const rows of partitions.values()) {
        if (rows instanceof SortedRows) yield* rows.first(Number.POSITIVE_INFINITY);
        else if (rows) yield rows;
      }
    }
  }

  /** Returns the row that is there already, if one has the same place. */
  add(row: Row): Row | undefined {
    const key = this.#definition.key(row);
    if (key === null) return undefined;
    const subkey = this.#definition.subkey?.(row) ?? "";
    let partitions = this.#partitions.get(subkey);
    if (!partitions) {
      partitions = new Keyed();
      this.#partitions.set(subkey, partitions);
    }
    const rows = partitions.get(key);
    if (!rows) return void partitions.set(key, row);
    if (rows instanceof SortedRows) return rows.add(row);
    if (this.#order(rows, row) === 0) return rows;
    const sorted = new SortedRows(this.#order, rows);
    partitions.set(key, sorted);
    return sorted.add(row);
  }

  remove(row: Row): void {
    const key = this.#definition.key(row);
    if (key === null) return;
    const partitions = this.#partitions.get(this.#definition.subkey?.(row) ?? "");
    const rows = partitions?.get(key);
    if (rows instanceof SortedRows) rows.remove(row);
    // The key stays: most come back, and a map that keeps losing and gaining keys keeps being rebuilt.
    if (rows === row || (rows instanceof SortedRows && rows.isEmpty)) partitions?.set(key, undefined);
  }

  markLoaded({ key, subkey, limit }: Gap, rows: Row[]): void {
    const reach = this.#reach(key, subkey);
    reach.limit = limit;
    reach.last = rows.length < limit ? null : { ...(rows.at(-1) as Row) };
  }

  #partition(key: PartitionKey, subkey: string): Partition<Row> {
    if (this.#build) {
      const build = this.#build;
      this.#build = null;
      build();
    }
    return this.#partitions.get(subkey)?.get(key);
  }

  #reach(key: PartitionKey, subkey: string): Reach<Row> {
    let reaches = this.#reaches.get(key);
    if (!reaches) {
      reaches = new Map();
      this.#reaches.set(key, reaches);
    }
    const known = reaches.get(subkey);
    if (known) return known;
    const reach = { limit: 0, last: undefined };
    reaches.set(subkey, reach);
    return reach;
  }

  /** In a partly loaded partition, rows that sort after the last one loaded may have unloaded rows before them. */
  #isLoaded(row: Row, { last }: Reach<Row>): boolean {
    return last !== undefined && this.#order(row, last as Row) <= 0;
  }

  #noteGap(reach: Reach<Row>, key: PartitionKey, subkey: string, wanted: number): void {
    const { gaps } = this.#journal as Journal;
    const { table, index } = this.#name;
    const limit = Math.max(wanted, FIRST_LIMIT, reach.limit * 8, gaps.get(reach)?.limit ?? 0);
    gaps.set(reach, { table, index, key, subkey, limit });
  }
}

function firstOf<Row, Given>(rows: Partition<Row>, test: Test<Row, Given> | undefined, given: Given): Row | undefined {
  if (rows instanceof SortedRows) return rows.find(test, given);
  return rows && (!test || test(rows, given)) ? rows : undefined;
}

function rowsOf<Row>(rows: Partition<Row>, limit: number): Row[] {
  if (rows instanceof SortedRows) return rows.first(limit);
  return rows && limit > 0 ? [rows] : NO_ROWS;
}

export class Table<Row extends object, Name extends string> {
  readonly by: Record<Name, Index<Row>>;
  readonly #name: string;
  readonly #journal: Journal | null;
  readonly #primary: Index<Row>;
  /** The other indexes that are in use. One that nothing reads costs nothing. */
  readonly #others: Index<Row>[] = [];
  /** By field, a bit for each of those that follows it. */
  readonly #followers = new Map<keyof Row, number>();

  /** The first index holds every row, and its key and order identify a row. */
  constructor(name: string, journal: Journal | null, definitions: Record<Name, IndexDefinition<Row>>) {
    this.#name = name;
    this.#journal = journal;
    const indexes = Object.entries<IndexDefinition<Row>>(definitions).map(([indexName, definition], position) => {
      const build = (): void => {
        for (const row of this.#primary.rows()) index.add(row);
        for (const field of index.follows)
          this.#followers.set(field, (this.#followers.get(field) ?? 0) | (1 << this.#others.length));
        this.#others.push(index);
      };
      const index: Index<Row> = new Index(
        { table: name, index: indexName },
        definition,
        journal,
        position === 0 ? null : build,
      );
      return [indexName, index] as const;
    });
    this.by = Object.fromEntries(indexes) as Record<Name, Index<Row>>;
    this.#primary = indexes[0]?.[1] as Index<Row>;
  }

  /** If the table has a row with the same identity, that one stays, and is returned. */
  insert(row: Row): Row {
    const there = this.#add(row);
    if (!there)
      this.#journal?.changes.push({
        table: this.#name,
        row,
        kind: "insert",
        before: null,
        undo: () => this.#remove(row),
      });
    return there ?? row;
  }

  update(row: Row, patch: Partial<Row>): void {
    if (this.#journal) {
      const before: Partial<Row> = {};
      for (const field in patch) before[field] = row[field];
      this.#journal.changes.push({
        table: this.#name,
        row,
        kind: "update",
        before,
        undo: () => this.#assign(row, before),
      });
    }
    this.#assign(row, patch);
  }

  delete(row: Row): void {
    this.#remove(row);
    this.#journal?.changes.push({ table: this.#name, row, kind: "delete", before: null, undo: () => this.#add(row) });
  }

  rows(): Iterable<Row> {
    return this.#primary.rows();
  }

  /** Takes the stored rows of a gap. The ledger must have no changes. */
  fill(gap: Gap, rows: Row[]): void {
    for (const row of rows) this.#add(row);
    this.by[gap.index as Name].markLoaded(gap, rows);
  }

  #add(row: Row): Row | undefined {
    const there = this.#primary.add(row);
    if (!there) for (const index of this.#others) index.add(row);
    return there;
  }

  #remove(row: Row): void {
    this.#primary.remove(row);
    for (const index of this.#others) index.remove(row);
  }

  #assign(row: Row, patch: Partial<Row>): void {
    const others = this.#others;
    let moved = 0;
    for (const field in patch) moved |= this.#followers.get(field) ?? 0;
    for (let at = 0; moved >> at; at++) if ((moved >> at) & 1) others[at]?.remove(row);
    Object.assign(row, patch);
    for (let at = 0; moved >> at; at++) if ((moved >> at) & 1) others[at]?.add(row);
  }
}
