// Rows kept in indexes, in ordered buckets. A simulation holds every row. The engine holds only those that it has
// loaded: reading past them records a gap, which the store fills before the transition is run again.
import { type BucketKey, Keyed } from "./keyed.ts";
import { SortedRows, type Test } from "./sorted-rows.ts";

export interface IndexDefinition<Row> {
  /** The bucket's key, or `null` to leave the row out of the index. */
  key(row: Row): BucketKey | null;
  /** The second part of the key, if it has one. */
  subkey?(row: Row): string;
  /** Negative if `a` is read first. It must tell all rows of a bucket apart. */
  order?(a: Row, b: Row): number;
  /** The fields that can change and that the above depend on. */
  follows?: (keyof Row)[];
}

/** Rows that were read but are not loaded: the first `limit` of a bucket. */
export interface MissingRange {
  table: string;
  index: string;
  key: BucketKey;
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
  /** At most one for each bucket. */
  gaps: Map<object, MissingRange>;
  changes: Change[];
}

const FIRST_LIMIT = 4;
const NO_ROWS: never[] = [];

/** Most buckets hold one row, which is stored bare to save a container. */
type Bucket<Row> = Row | SortedRows<Row> | undefined;

/** How much of a bucket is loaded. */
interface LoadedRange<Row> {
  /** 0 until it is loaded. */
  limit: number;
  /** The last row loaded, or `null` if the bucket is loaded whole. */
  last?: Row | null;
}

export class Index<Row extends object> {
  readonly follows: (keyof Row)[];
  readonly #name: { table: string; index: string };
  readonly #definition: IndexDefinition<Row>;
  readonly #order: (a: Row, b: Row) => number;
  readonly #journal: Journal | null;
  readonly #buckets = new Map<string, Keyed<Bucket<Row>>>();
  readonly #loadedRanges = new Map<BucketKey, Map<string, LoadedRange<Row>>>();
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

  /**
   * The first row of a bucket, or the first that passes `test`. `given` is passed to `test`, so that frequent
   * callers need not allocate a closure.
   */
  find<Given>(key: BucketKey, subkey = "", test?: Test<Row, Given>, given?: Given): Row | undefined {
    const row = firstOf(this.#bucket(key, subkey), test, given as Given);
    if (!this.#journal) return row;
    const range = this.#loadedRange(key, subkey);
    if (range.last === null || (row && this.#isLoaded(row, range))) return row;
    this.#noteGap(range, key, subkey, FIRST_LIMIT);
    return undefined;
  }

  list(key: BucketKey, subkey = "", limit = Number.POSITIVE_INFINITY): Row[] {
    const rows = rowsOf(this.#bucket(key, subkey), limit);
    if (!this.#journal) return rows;
    const range = this.#loadedRange(key, subkey);
    if (range.last === null) return rows;
    const loaded = rows.filter((row) => this.#isLoaded(row, range));
    if (loaded.length < limit) this.#noteGap(range, key, subkey, limit);
    return loaded;
  }

  *rows(): Generator<Row> {
    for (const buckets of this.#buckets.values()) {
      for (const rows of buckets.values()) {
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
    let buckets = this.#buckets.get(subkey);
    if (!buckets) {
      buckets = new Keyed();
      this.#buckets.set(subkey, buckets);
    }
    const rows = buckets.get(key);
    if (!rows) return void buckets.set(key, row);
    if (rows instanceof SortedRows) return rows.add(row);
    if (this.#order(rows, row) === 0) return rows;
    const sorted = new SortedRows(this.#order, rows);
    buckets.set(key, sorted);
    return sorted.add(row);
  }

  remove(row: Row): void {
    const key = this.#definition.key(row);
    if (key === null) return;
    const buckets = this.#buckets.get(this.#definition.subkey?.(row) ?? "");
    const rows = buckets?.get(key);
    if (rows instanceof SortedRows) rows.remove(row);
    // Keep the key. Most are used again, and a map that keeps losing and gaining keys keeps being rebuilt.
    if (rows === row || (rows instanceof SortedRows && rows.isEmpty)) buckets?.set(key, undefined);
  }

  markLoaded({ key, subkey, limit }: MissingRange, rows: Row[]): void {
    const range = this.#loadedRange(key, subkey);
    range.limit = limit;
    range.last = rows.length < limit ? null : { ...(rows.at(-1) as Row) };
  }

  #bucket(key: BucketKey, subkey: string): Bucket<Row> {
    if (this.#build) {
      const build = this.#build;
      this.#build = null;
      build();
    }
    return this.#buckets.get(subkey)?.get(key);
  }

  #loadedRange(key: BucketKey, subkey: string): LoadedRange<Row> {
    let ranges = this.#loadedRanges.get(key);
    if (!ranges) {
      ranges = new Map();
      this.#loadedRanges.set(key, ranges);
    }
    const known = ranges.get(subkey);
    if (known) return known;
    const range = { limit: 0, last: undefined };
    ranges.set(subkey, range);
    return range;
  }

  /** In a partly loaded bucket, rows that sort after the last one loaded may have unloaded rows before them. */
  #isLoaded(row: Row, { last }: LoadedRange<Row>): boolean {
    return last !== undefined && this.#order(row, last as Row) <= 0;
  }

  #noteGap(range: LoadedRange<Row>, key: BucketKey, subkey: string, wanted: number): void {
    const { gaps } = this.#journal as Journal;
    const { table, index } = this.#name;
    const limit = Math.max(wanted, FIRST_LIMIT, range.limit * 8, gaps.get(range)?.limit ?? 0);
    gaps.set(range, { table, index, key, subkey, limit });
  }
}

function firstOf<Row, Given>(rows: Bucket<Row>, test: Test<Row, Given> | undefined, given: Given): Row | undefined {
  if (rows instanceof SortedRows) return rows.find(test, given);
  return rows && (!test || test(rows, given)) ? rows : undefined;
}

function rowsOf<Row>(rows: Bucket<Row>, limit: number): Row[] {
  if (rows instanceof SortedRows) return rows.first(limit);
  return rows && limit > 0 ? [rows] : NO_ROWS;
}

export class Table<Row extends object, Name extends string> {
  readonly by: Record<Name, Index<Row>>;
  readonly #name: string;
  readonly #journal: Journal | null;
  readonly #primary: Index<Row>;
  /** The secondary indexes that have been read. The others are not built or kept up to date. */
  readonly #others: Index<Row>[] = [];

  /** The first index holds every row, and its key and order identify a row. */
  constructor(name: string, journal: Journal | null, definitions: Record<Name, IndexDefinition<Row>>) {
    this.#name = name;
    this.#journal = journal;
    const indexes = Object.entries<IndexDefinition<Row>>(definitions).map(([indexName, definition], position) => {
      const build = (): void => {
        for (const row of this.#primary.rows()) index.add(row);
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

  /** Adds the rows that the store loaded for a missing range. The ledger must have no uncommitted changes. */
  fill(gap: MissingRange, rows: Row[]): void {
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
    const moved = this.#others.filter(({ follows }) => follows.some((field) => field in patch));
    for (const index of moved) index.remove(row);
    Object.assign(row, patch);
    for (const index of moved) index.add(row);
  }
}
