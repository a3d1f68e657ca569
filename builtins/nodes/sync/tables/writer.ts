// Writes rows inside the load's transaction. What the table refuses is undone, and halved until its dirty rows are found.
import { finished } from "node:stream/promises";
import type { Cell, CopyScreen, CopyStream, RowFault, Session, Table, TableColumn } from "../../../../extend.ts";
import { fromCopyText, toCopyText } from "../../../databases/postgres/copy-text.ts";
import { rowOf } from "../items.ts";
import type { Tally } from "../tally.ts";
import { type CopyPiece, lineOf, rowsAt } from "./copy-pieces.ts";
import { groupsOf, type Layout, nullInKey, TableRow, withoutOverwritten } from "./row-groups.ts";

/** One COPY's text is held until the server accepts it, so this bounds memory. */
const COPY_BYTES = 8 * 1024 * 1024;
/** How far past a refused row the next is looked for. All these are sent, however early it comes. */
const TRIED_ROWS = 256;

type Stage = Awaited<ReturnType<NonNullable<Session["stageUpsert"]>>>;

interface Refused {
  error: unknown;
  fault: RowFault;
  /** Which row, if the database says. */
  index: number | undefined;
}

interface Copy {
  columns: TableColumn[];
  stream: CopyStream;
  ended: Promise<void>;
  pieces: CopyPiece[];
  bytes: number;
}

export class TableWriter {
  /** COPY cannot update, and an embedded database has none. */
  readonly canCopy: boolean;
  /** How many rows the table's triggers kept out. */
  dropped = 0;
  #copy: Copy | undefined;
  #screen: CopyScreen | undefined;
  /** Set while copies go through the screen. */
  #isScreening = false;
  #staging: Promise<Stage> | undefined;
  #inserting: Promise<void> = Promise.resolve();
  readonly #session: Session;
  readonly #table: Table;
  readonly #key: string[] | undefined;
  readonly #tally: Tally;

  constructor(session: Session, table: Table, key: string[] | undefined, tally: Tally) {
    this.canCopy = session.copyIn !== undefined && key === undefined;
    this.#session = session;
    this.#table = table;
    this.#key = key;
    this.#tally = tally;
    this.#screen = this.canCopy && tally.isTolerant ? session.screenCopies?.(table) : undefined;
  }

  /** Whether `copy` takes rows with these columns. An upsert's must be whole, and go through a table of their own. */
  async takesCopyOf(columns: TableColumn[]): Promise<boolean> {
    if (!this.#key || !this.#session.copyIn) return this.canCopy;
    if (!this.#table.columns.every((column) => column.isGenerated || columns.includes(column))) return false;
    this.#staging ??= this.#session.stageUpsert?.(this.#table, this.#key);
    return (await this.#staging) !== undefined;
  }

  /** Returns before the database is done, so that the next rows are read while it works. */
  async write(rows: TableRow[]): Promise<void> {
    await this.#inserting;
    const layout = rows[0]?.layout;
    if (!layout) return;
    if (rows.every((row) => row.layout.id === layout.id) && (await this.takesCopyOf(layout.columns))) {
      const text = toCopyText(rows.map(({ cells }) => cells));
      return this.copy(layout.columns, {
        text,
        count: rows.length,
        lines: new Float64Array(rows.map(({ line }) => line)),
      });
    }
    await this.#endCopy();
    this.#inserting = this.#insert(rows);
    this.#inserting.catch(() => undefined);
  }

  async copy(columns: TableColumn[], piece: CopyPiece): Promise<void> {
    const open = this.#copy?.columns;
    if (open?.length !== columns.length || open.some((column, index) => column !== columns[index]))
      await this.#endCopy();
    const copy = this.#copy ?? (await this.#beginCopy(columns));
    copy.pieces.push(piece);
    copy.bytes += piece.text.length;
    await send(copy.stream, piece.text);
    if (copy.bytes >= COPY_BYTES || copy.stream.destroyed) await this.#endCopy();
  }

  /** Waits until every row is written or refused. */
  async flush(): Promise<void> {
    await this.#inserting;
    await this.#endCopy();
  }

  async #beginCopy(columns: TableColumn[]): Promise<Copy> {
    await this.#session.run("savepoint batch");
    const screened = this.#isScreening ? await this.#screen?.copyIn(columns).catch(() => undefined) : undefined;
    if (this.#isScreening && !screened) {
      await this.#dropScreen();
      return this.#beginCopy(columns);
    }
    const table = (await this.#staging)?.table ?? this.#table;
    const stream = screened ?? ((await this.#session.copyIn?.(table, columns)) as CopyStream);
    this.#copy = { columns, stream, ended: finished(stream), pieces: [], bytes: 0 };
    this.#copy.ended.catch(() => undefined);
    return this.#copy;
  }

  async #endCopy(): Promise<void> {
    const copy = this.#copy;
    if (!copy) return;
    this.#copy = undefined;
    copy.stream.end();
    const outcome = await (this.#isScreening ? this.#keepScreened(copy) : this.#keep(copy));
    if (outcome === "kept") return;
    if (outcome === "undone") return this.#copyAgain(copy);
    if (await this.#screen?.learn(outcome.error)) {
      this.#isScreening = true;
      return this.#copyAgain(copy);
    }
    const layout = { id: "", columns: copy.columns };
    for (const piece of copy.pieces) {
      const rows = fromCopyText(piece.text);
      await this.#insert(rows.flatMap((cells, at) => this.#rowOfCopy(layout, lineOf(piece, at), cells) ?? []));
    }
  }

  async #copyAgain({ columns, pieces }: Copy): Promise<void> {
    const copy = await this.#beginCopy(columns);
    copy.pieces = pieces;
    for (const { text } of pieces) if (!copy.stream.destroyed) await send(copy.stream, text);
    await this.#endCopy();
  }

  async #keep({ stream, ended, pieces }: Copy): Promise<Refused | "kept"> {
    const stage = await this.#staging;
    const refused = await this.#settle(ended.then(() => stage?.merge()));
    if (refused) return refused;
    const sent = pieces.reduce((sum, { count }) => sum + count, 0);
    this.#count(sent, sent - (stream.count ?? sent));
    return "kept";
  }

  /** A screen only saves time. Whatever goes wrong with it, as when it may not read a table, the load goes on without it. */
  async #keepScreened({ columns, stream, ended, pieces }: Copy): Promise<Refused | "kept" | "undone"> {
    let passedOver: ReturnType<typeof rowsAt> = [];
    const cellsAt = (indexes: number[]): Cell[][] => {
      passedOver = rowsAt(pieces, indexes);
      return passedOver.map(({ cells }) => cells);
    };
    const judging = ended.then(() => this.#screen?.refused(columns, cellsAt));
    const refused = await this.#refusalOf(judging).catch(() => undefined);
    if (refused) {
      await this.#undo();
      return refused;
    }
    const faults = await judging.catch(() => undefined);
    const sent = pieces.reduce((sum, { count }) => sum + count, 0);
    if (!faults || stream.count !== sent - faults.size) {
      await this.#dropScreen();
      return "undone";
    }
    await this.#session.run("release savepoint batch");
    this.#count(sent - faults.size, 0);
    const layout = { id: "", columns };
    for (const { index, line, cells } of passedOver) {
      this.#refuse(new TableRow(layout, line, cells), faults.get(index) as RowFault);
    }
    return "kept";
  }

  async #dropScreen(): Promise<void> {
    this.#screen = undefined;
    this.#isScreening = false;
    await this.#undo();
  }

  async #undo(): Promise<void> {
    await this.#session.run("rollback to savepoint batch");
    await this.#session.run("release savepoint batch");
  }

  #rowOfCopy(layout: Layout, line: number, cells: Cell[]): TableRow | undefined {
    const key = this.#key?.map((name) => cells[layout.columns.findIndex((column) => column.name === name)]);
    const row = new TableRow(layout, line, cells, key?.join("\0"));
    if (!key?.includes(null)) return row;
    this.#refuse(row, nullInKey(this.#key?.[key.indexOf(null)] ?? ""));
    return undefined;
  }

  #refuse({ layout, line, cells }: TableRow, fault: RowFault): void {
    this.#tally.refuse(
      line,
      fault,
      rowOf(
        layout.columns.map(({ name }) => name),
        cells,
      ),
    );
    this.#tally.checkTolerance();
  }

  #count(sent: number, dropped: number): void {
    this.dropped += dropped;
    this.#tally.filtered += dropped;
    this.#tally.written += sent - dropped;
  }

  /** Halving keeps the rows' order, so a row is dirty only if the table refuses it after all those before it. */
  async #insert(rows: TableRow[]): Promise<void> {
    if (this.#session.insertAccepted) return this.#insertAccepted(rows);
    if (rows.length === 0) return;
    await this.#session.run("savepoint batch");
    const inserting = this.#insertAll(rows);
    const refused = await this.#settle(inserting);
    if (!refused) return this.#count(rows.length, await inserting);
    if (rows.length === 1) return this.#refuse(rows[0] as TableRow, refused.fault);
    const isOneStatement = this.canCopy && rows.every(({ layout }) => layout.id === rows[0]?.layout.id);
    if (isOneStatement && this.#table.hasNoTriggers && rows[refused.index ?? -1]) {
      return this.#insert(await this.#withoutNamed(rows, refused));
    }
    await this.#insert(rows.slice(0, rows.length >> 1));
    await this.#insert(rows.slice(rows.length >> 1));
  }

  /** Refuses the row that the database has named, and tries those after it for as long as it names more. Writes nothing. */
  async #withoutNamed(rows: TableRow[], first: Refused): Promise<TableRow[]> {
    const kept: TableRow[] = [];
    let start = 0;
    await this.#session.run("savepoint batch");
    for (let refused: Refused | undefined = first; refused?.index !== undefined; ) {
      const row = rows[start + refused.index];
      if (!row) break;
      this.#refuse(row, refused.fault);
      for (const end = start + refused.index; start < end; start++) kept.push(rows[start] as TableRow);
      start += 1;
      refused = await this.#refusalOf(this.#insertAll(rows.slice(start, start + TRIED_ROWS)));
      await this.#session.run("rollback to savepoint batch");
    }
    await this.#session.run("release savepoint batch");
    return kept.concat(rows.slice(start));
  }

  async #insertAccepted(given: TableRow[]): Promise<void> {
    const lines = new Map(given.map(({ cells, line }) => [cells, line]));
    for (const { columns, rows } of groupsOf(given)) {
      const refused = (await this.#session.insertAccepted?.(this.#table, columns, rows, this.#key)) ?? new Map();
      const names = columns.map(({ name }) => name);
      for (const [at, cells] of rows.entries()) {
        if (refused.has(at)) this.#tally.refuse(lines.get(cells) ?? 0, refused.get(at), rowOf(names, cells));
      }
      this.#count(rows.length - refused.size, 0);
      this.#tally.checkTolerance();
    }
  }

  /** Gives the number of rows that the table dropped. */
  async #insertAll(given: TableRow[]): Promise<number> {
    // PostgreSQL keeps each version of a row until the load ends, so writing them all takes quadratic time.
    const needed = this.#key && this.#table.hasNoTriggers ? withoutOverwritten(given) : given;
    let dropped = 0;
    for (const { columns, rows } of groupsOf(needed)) {
      const taken = await this.#session.insert(this.#table, columns, rows, this.#key);
      if (typeof taken === "number") dropped += rows.length - taken;
    }
    return dropped;
  }

  /** Keeps what was written since the savepoint, or undoes it if a row was at fault. */
  async #settle(writing: Promise<unknown>): Promise<Refused | undefined> {
    const refused = await this.#refusalOf(writing);
    await (refused ? this.#undo() : this.#session.run("release savepoint batch"));
    return refused;
  }

  async #refusalOf(writing: Promise<unknown>): Promise<Refused | undefined> {
    try {
      await writing;
      return undefined;
    } catch (error) {
      const fault = this.#session.rowFault(error);
      if (!fault) throw error;
      return { error, fault, index: this.#session.refusedIndex?.(error) };
    }
  }
}

function send(stream: CopyStream, text: Buffer): Promise<void> {
  return new Promise((resolve) => {
    // A failed COPY closes without calling back.
    const done = (): void => {
      stream.off("close", done);
      resolve();
    };
    stream.once("close", done).write(text, done);
  });
}
