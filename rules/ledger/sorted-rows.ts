const MAX_CHUNK_ROWS = 64;

export type Test<Row, Given> = (row: Row, given: Given) => boolean;

/** Rows in order, kept in short chunks, so that adding or removing one moves few others. */
export class SortedRows<Row> {
  readonly #order: (a: Row, b: Row) => number;
  /** No chunk is empty. */
  readonly #chunks: Row[][];

  constructor(order: (a: Row, b: Row) => number, first: Row) {
    this.#order = order;
    this.#chunks = [[first]];
  }

  get isEmpty(): boolean {
    return this.#chunks.length === 0;
  }

  find<Given>(test?: Test<Row, Given>, given?: Given): Row | undefined {
    if (!test) return this.#chunks[0]?.[0];
    for (const chunk of this.#chunks) for (const row of chunk) if (test(row, given as Given)) return row;
    return undefined;
  }

  first(limit: number): Row[] {
    const rows: Row[] = [];
    for (const chunk of this.#chunks) {
      for (const row of chunk) {
        if (rows.length >= limit) return rows;
        rows.push(row);
      }
    }
    return rows;
  }

  /** Returns the row that is there already, if one has the same place. */
  add(row: Row): Row | undefined {
    const index = this.#chunkFor(row);
    const chunk = this.#chunks[index] as Row[];
    const at = this.#placeIn(chunk, row);
    if (at === chunk.length) chunk.push(row);
    else if (this.#order(chunk[at] as Row, row) === 0) return chunk[at];
    else chunk.splice(at, 0, row);
    if (chunk.length > MAX_CHUNK_ROWS) this.#chunks.splice(index + 1, 0, chunk.splice(MAX_CHUNK_ROWS / 2));
    return undefined;
  }

  remove(row: Row): void {
    const isFirst = this.find() === row;
    const index = isFirst ? 0 : this.#chunkFor(row);
    const chunk = this.#chunks[index] as Row[];
    const at = chunk.indexOf(row);
    if (at === 0) chunk.shift();
    else if (at > 0) chunk.splice(at, 1);
    if (chunk.length === 0) this.#chunks.splice(index, 1);
  }

  /** The last chunk that does not start after `row`. */
  #chunkFor(row: Row): number {
    let low = 0;
    for (let high = this.#chunks.length - 1; low < high; ) {
      const middle = (low + high + 1) >>> 1;
      if (this.#order(this.#chunks[middle]?.[0] as Row, row) <= 0) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The first position whose row does not come before `row`. */
  #placeIn(chunk: Row[], row: Row): number {
    let low = 0;
    for (let high = chunk.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.#order(chunk[middle] as Row, row) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
