// Rows go to a draft, which takes the file's place in one step.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { type FileColumn, type FileLock, type InputFile, Refusal, type RowFault } from "../../../../extend.ts";
import { hiddenBeside } from "../../../storages/paths.ts";
import { appendIds, outputIfAppended } from "../appends.ts";
import { fileMarks } from "../cursor/file-marks.ts";
import type { MarkOwner, Marks } from "../cursor/marks.ts";
import type { FileTarget, SyncOutput } from "../declare.ts";
import type { Row } from "../declare-steps.ts";
import { BadValue, type Item, type Source, type Target } from "../items.ts";
import { roughBytes } from "../rough-bytes.ts";
import type { Tally } from "../tally.ts";
import { type FileAppend, readAppends, recordsPath, saveAppends } from "./appends.ts";
import { copyInto } from "./copy-into.ts";
import { declaredFile } from "./declare.ts";
import { copyRows, noSuchColumn, openDraft, type RowDraft, rowsOfTarget } from "./draft.ts";
import { openWhole } from "./open-whole.ts";
import { checkSharesColumns, steadyFields } from "./other-columns.ts";
import { type FileCall, openPlace, type Place, rethrowIn } from "./place.ts";
import { NUMBER_KINDS, readFile } from "./source.ts";
import { type TextReading, typedTextReader } from "./typed-text.ts";
import { keyOf, mergeByKey } from "./upsert.ts";

const BATCH_BYTES = 4 * 1024 * 1024;

interface Load extends FileCall {
  tally: Tally;
  reading: TextReading;
  /** The rows' columns, if they are known. Ask once the source is open. */
  columns(): FileColumn[] | undefined;
  /** The source is a file whose columns the declaration does not name, so any text would pass for it. */
  takesAnyColumns: boolean;
  /** Other runs of the period have then appended other rows. */
  hasCursor: boolean;
}

/** Gives the node's output instead if there is nothing to do. */
export async function openFile(to: FileTarget, load: Load): Promise<Target | SyncOutput> {
  const target = new FileLoad(await openPlace(declaredFile(to), "write", load), to, load);
  try {
    const output = await target.open();
    if (output) await target.close();
    return output ?? target;
  } catch (error) {
    await target.close();
    throw error;
  }
}

/** It is a class for the same reason as `CsvRecord`. */
class WaitingRow {
  readonly row: Row;
  /** As the source gave it. */
  readonly item: Item;

  constructor(row: Row, item: Item) {
    this.row = row;
    this.item = item;
  }
}

class FileLoad implements Target {
  readonly #place: Place;
  readonly #to: FileTarget;
  readonly #load: Load;
  /** What `close` must undo, latest first. */
  readonly #cleanups: (() => Promise<void> | undefined)[] = [];
  /** Where an upsert's new rows go. */
  readonly #addedPath: string;
  #lock: FileLock | undefined;
  /** The file whose rows are kept, unless it is empty. */
  #existing: InputFile | undefined;
  #existingRows = 0;
  #records: FileAppend[] = [];
  #columns: FileColumn[] = [];
  /** The columns that the first rows have. A map may name others, and leave them undefined. */
  #firstNames: string[] | undefined;
  #draft: RowDraft | undefined;
  #readTypedText: ReturnType<typeof typedTextReader>;
  /** The existing file's columns that no new row has had yet. */
  #unseen = new Set<string>();
  /** The key's columns in which a new row has had something else than a number. */
  readonly #textKeys = new Set<string>();
  #waiting: WaitingRow[] = [];
  #measured = { rows: 0, bytes: 0 };

  constructor(place: Place, to: FileTarget, load: Load) {
    this.#place = place;
    this.#to = to;
    this.#load = load;
    this.#addedPath = hiddenBeside(place.path, `${randomUUID()}.part`);
    this.#cleanups.push(() => place.session.close?.());
  }

  async open(): Promise<SyncOutput | undefined> {
    const { session, path, format } = this.#place;
    const to = this.#to;
    if (to.mode === "replace") return undefined;
    // Two loads at once would each copy the file without the other's rows.
    if (!session.lock) {
      throw new Refusal(
        "invalid",
        `The storage "${to.storage?.name}" has no locks, so an ${to.mode} could lose rows.`,
        {
          fix: 'Use mode "replace", with the period in the path.',
        },
      );
    }
    await this.#takeLock();
    const existing = await this.#openInput(path);
    this.#existing = existing?.bytes ? existing : undefined;
    if (to.mode !== "append") return undefined;
    if (this.#existing && !format.canContinue) {
      for await (const rows of rowsOfTarget(this.#place, this.#existing)) this.#existingRows += rows.length;
    }
    this.#records = await readAppends(this.#place, format.canContinue ? (existing?.bytes ?? 0) : this.#existingRows);
    const id = this.#load.hasCursor ? "attemptsId" : "loadId";
    const earlier = this.#records.filter((record) => record[id] === this.#ids[id]);
    return outputIfAppended(earlier, to, this.#load, recordsPath(path));
  }

  marks(owner: MarkOwner): Marks {
    const committed = this.#records.map(({ attemptsId }) => attemptsId);
    const append = this.#to.mode === "append" ? { attemptsId: this.#ids.attemptsId, committed } : undefined;
    return fileMarks({ place: this.#place, exists: this.#existing !== undefined, append }, owner);
  }

  async expect(names: string[]): Promise<void> {
    // Otherwise the first rows must show the columns.
    if (!this.#load.columns()) return;
    const { columns } = await this.#begin();
    const unknown = columns && names.find((name) => !columns.includes(name));
    if (unknown) throw noSuchColumn(unknown, columns);
  }

  add(row: Row, item: Item): void {
    if (this.#to.mode === "upsert") {
      keyOf(row, this.#to.key);
      for (const name of this.#to.key) {
        if (typeof row[name] !== "number" && typeof row[name] !== "bigint") this.#textKeys.add(name);
      }
    }
    this.#waiting.push(new WaitingRow(row, item));
  }

  isFull(): boolean {
    const measured = this.#measured;
    for (const { row } of this.#waiting.slice(measured.rows)) measured.bytes += roughBytes(row);
    measured.rows = this.#waiting.length;
    return measured.bytes > BATCH_BYTES;
  }

  async write(): Promise<void> {
    if (this.#waiting.length === 0) return;
    const { tally } = this.#load;
    const draft = await this.#begin();
    this.#firstNames ??= namesWithValues(this.#waiting);
    for (const { row, item } of this.#waiting) {
      const fault = this.#addTo(draft, row, item);
      if (fault) tally.refuse(item.line, fault, row);
      else tally.written++;
      for (const name of this.#unseen) if (row[name] !== undefined) this.#unseen.delete(name);
    }
    this.#waiting = [];
    this.#measured = { rows: 0, bytes: 0 };
    await draft.flush();
  }

  async copy(source: NonNullable<Source["copy"]>): Promise<boolean> {
    if (this.#to.mode === "upsert") return false;
    const draft = await this.#begin();
    const isCopied = await copyInto(draft, source, this.#load.tally, this.#place.signal);
    if (isCopied) for (const { name } of source.columns) this.#unseen.delete(name);
    return isCopied;
  }

  async flush(): Promise<void> {
    await this.write();
    const [lacking] = this.#unseen;
    if (lacking === undefined || this.#load.tally.written === 0) return;
    throw new Refusal(
      "invalid",
      `${this.#place.path} has a column "${lacking}", which the source lacks. Nothing was loaded.`,
      {
        fix: `Check the source. If new rows are meant to have no value there, add leftOut: ["${lacking}"] to "to".`,
      },
    );
  }

  async deletesRows(): Promise<boolean> {
    const file = await this.#openInput(this.#place.path);
    if (!file?.bytes) return false;
    try {
      for await (const rows of rowsOfTarget(this.#place, file)) if (rows.length > 0) return true;
      return false;
    } catch {
      // What cannot be read may still be somebody's data.
      return true;
    }
  }

  async commit(): Promise<void> {
    const { session, path, format } = this.#place;
    const { tally } = this.#load;
    const to = this.#to;
    if (this.#existing && tally.written === 0) return;
    let draft = await this.#begin();
    await draft.end();
    if (to.mode === "upsert") draft = await this.#merge(draft, to);
    // An append that is under way would put the old rows back.
    if (to.mode === "replace") await this.#takeLock().catch(unlessForbidden);
    if (to.mode === "replace" && this.#load.takesAnyColumns) await this.#checkSharesColumns().catch(unlessForbidden);
    if (to.mode === "replace") await this.#checkReplace().catch(unlessForbidden);
    await this.#lock?.check();
    if (to.mode === "append") {
      const size = format.canContinue ? draft.bytes : this.#existingRows + tally.written;
      const own = tally.written > 0 ? [{ ...this.#ids, output: tally.output, size }] : [];
      await saveAppends(this.#place, [...this.#records, ...own]);
    }
    await draft.commit();
    // Without a lock there can have been no append.
    if (to.mode !== "append" && this.#lock) await session.remove(recordsPath(path));
  }

  async close(): Promise<void> {
    // A draft that cannot be removed must neither keep the lock nor fail a load that has been committed.
    for (const cleanup of this.#cleanups.splice(0)) {
      await cleanup()?.catch((error) => this.#warn(`Tidying up after ${this.#place.path} failed: ${error.message}`));
    }
  }

  get #ids(): ReturnType<typeof appendIds> {
    return appendIds(this.#load.job, posix.basename(this.#place.path));
  }

  async #checkSharesColumns(): Promise<void> {
    const hasRows = this.#load.tally.written > 0;
    const names = this.#firstNames ?? this.#columns.map(({ name }) => name);
    const file = hasRows || names.length > 0 ? await this.#openInput(this.#place.path) : undefined;
    if (file?.bytes) await checkSharesColumns(this.#place, file, names);
  }

  async #checkReplace(): Promise<void> {
    const { format, path } = this.#place;
    const file = format.checkReplace && (await this.#openInput(path));
    if (file?.bytes) await format.checkReplace?.(file).catch(rethrowIn(path));
  }

  #addTo(draft: RowDraft, row: Row, item: Item): RowFault | undefined {
    try {
      return draft.add(this.#readTypedText?.(row, item) ?? row);
    } catch (error) {
      if (error instanceof BadValue) return error;
      throw error;
    }
  }

  async #takeLock(): Promise<void> {
    this.#lock = await this.#place.session.lock?.(this.#place.path);
    this.#cleanups.unshift(() => this.#lock?.release());
  }

  async #begin(): Promise<RowDraft> {
    if (this.#draft) return this.#draft;
    const { mode, leftOut = [] } = this.#to;
    const existing = this.#existing;
    const names = new Set(this.#waiting.flatMap(({ row }) => Object.keys(row)));
    const given = this.#load.columns() ?? [...names].map((name) => ({ name }));
    const context = { named: [], targetColumns: given.map(({ name }) => name), isTarget: true };
    const reader = existing && (await readFile(this.#place, existing, context));
    const old = reader?.columns;
    this.#columns = old ?? given;
    const expected = old?.map(({ name }) => name) ?? (reader && mode === "append" ? await steadyFields(reader) : []);
    this.#unseen = new Set(expected.filter((name) => !leftOut.includes(name)));
    const isContinued = mode === "append" && existing !== undefined && this.#place.format.canContinue;
    // The source's kinds hold only for a draft that no old row is copied into.
    const kinds = new Map<string, FileColumn>(
      this.#place.format.canContinue ? given.map((each) => [each.name, each]) : [],
    );
    const columns = this.#columns.map((column) => ({ ...kinds.get(column.name), ...column }));
    this.#draft = await this.#openDraft(mode === "upsert" ? this.#addedPath : this.#place.path, isContinued, columns);
    this.#readTypedText = typedTextReader(this.#draft.types ?? [], given, this.#load.reading);
    if (mode === "append" && existing && !isContinued) await copyRows(this.#place, existing, this.#draft);
    return this.#draft;
  }

  async #merge(newRows: RowDraft, to: { key: string[]; leftOut?: string[] }): Promise<RowDraft> {
    this.#cleanups.unshift(() => this.#place.session.remove(this.#addedPath));
    await newRows.commit();
    const added = await this.#openInput(this.#addedPath);
    if (!added) throw new Error(`${this.#addedPath} was removed while the upsert needed it.`);
    // A typed format gives some values back as text, whose types only the new rows' file still knows.
    const model = this.#existing ?? (newRows.types && added);
    const merged = await this.#openDraft(this.#place.path, false, this.#columns, model);
    const typed = this.#load.columns()?.filter(({ kind }) => NUMBER_KINDS.test(kind ?? ""));
    const numbers = to.key.filter((name) => !this.#textKeys.has(name) || typed?.some((each) => each.name === name));
    if (this.#load.tally.written > 0)
      await mergeByKey(this.#place, { ...to, numbers }, { existing: this.#existing, added }, merged);
    await merged.end();
    return merged;
  }

  async #openDraft(
    path: string,
    isContinued: boolean,
    columns: FileColumn[],
    existing = this.#existing,
  ): Promise<RowDraft> {
    const warn = (message: string): void => this.#warn(message);
    const draft = await openDraft(this.#place, {
      columns,
      existing,
      isContinued,
      path,
      warn,
    });
    this.#cleanups.unshift(() => draft.close());
    return draft;
  }

  async #openInput(path: string): Promise<InputFile | undefined> {
    const file = await openWhole(this.#place.session, path);
    this.#cleanups.unshift(() => file?.close());
    return file;
  }

  #warn(message: string): void {
    this.#load.services.log("warn", message);
  }
}

/** An account that may only upload can still replace a file. */
function unlessForbidden(error: unknown): void {
  if (!(error instanceof Refusal && error.kind === "forbidden")) throw error;
}

function namesWithValues(items: WaitingRow[]): string[] {
  return [...new Set(items.flatMap(({ row }) => Object.keys(row).filter((name) => row[name] !== undefined)))];
}
