// Writes batches inside the load's transaction. A batch that the table refuses is halved until its dirty rows are found.
import { countLines, fromCopyText } from "../connections/copy-text.ts";
import type { RowFault, Session, Table, TableColumn } from "../connections/session.ts";
import { rowOf } from "./items.ts";
import type { Group } from "./table-rows.ts";
import type { Tally } from "./tally.ts";

const COPY_BATCH_BYTES = 2 * 1024 * 1024;

export class TableWriter {
  #writing: Promise<void> = Promise.resolve();
  readonly #session: Session;
  readonly #table: Table;
  readonly #key: string[] | undefined;
  readonly #tally: Tally;

  constructor(session: Session, table: Table, key: string[] | undefined, tally: Tally) {
    this.#session = session;
    this.#table = table;
    this.#key = key;
    this.#tally = tally;
  }

  write(groups: Group[]): Promise<void> {
    return this.#next(async () => {
      for (const group of groups) await this.#insert(group);
    });
  }

  async copy(columns: TableColumn[], text: AsyncIterable<Buffer>): Promise<void> {
    let pieces: Buffer[] = [];
    let bytes = 0;
    let line = 1;
    const send = async (): Promise<void> => {
      const [batch, firstLine] = [pieces, line];
      const count = batch.reduce((sum, piece) => sum + countLines(piece), 0);
      line += count;
      this.#tally.read += count;
      this.#tally.bytes += bytes;
      pieces = [];
      bytes = 0;
      await this.#next(async () => {
        if (await this.#attempt(async () => this.#session.copyIn?.(this.#table, columns, batch))) {
          const rows = fromCopyText(Buffer.concat(batch));
          await this.#insert({ columns, rows, lines: rows.map((_, index) => firstLine + index) });
        } else this.#tally.written += count;
      });
      await this.#tally.report();
    };
    for await (const piece of text) {
      pieces.push(piece);
      bytes += piece.length;
      if (bytes >= COPY_BATCH_BYTES) await send();
    }
    await send();
  }

  idle(): Promise<void> {
    return this.#writing;
  }

  /** Waits for the batch before, and not for this one: the next is read while the database works. */
  async #next(write: () => Promise<void>): Promise<void> {
    await this.#writing;
    this.#writing = write();
    this.#writing.catch(() => undefined);
  }

  async #insert({ columns, lines, rows }: Group): Promise<void> {
    const fault = await this.#attempt(() => this.#session.insert(this.#table, columns, rows, this.#key));
    if (!fault) {
      this.#tally.written += rows.length;
    } else if (rows.length <= 1) {
      this.#tally.refuse(
        lines[0] ?? 0,
        fault,
        rowOf(
          columns.map(({ name }) => name),
          rows[0] ?? [],
        ),
      );
      this.#tally.checkTolerance();
    } else {
      const half = rows.length >> 1;
      await this.#insert({ columns, lines: lines.slice(0, half), rows: rows.slice(0, half) });
      await this.#insert({ columns, lines: lines.slice(half), rows: rows.slice(half) });
    }
  }

  async #attempt(write: () => Promise<void>): Promise<RowFault | undefined> {
    let fault: RowFault | undefined;
    await this.#session.run("savepoint batch");
    try {
      await write();
    } catch (error) {
      fault = this.#session.rowFault(error);
      if (!fault) throw error;
      await this.#session.run("rollback to savepoint batch");
    }
    await this.#session.run("release savepoint batch");
    return fault;
  }
}
