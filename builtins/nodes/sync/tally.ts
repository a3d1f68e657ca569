import {
  type DirtyRow,
  type Json,
  type NodeServices,
  plainJson,
  Refusal,
  type RowBatch,
  type RowFault,
  stringifyJson,
} from "../../../extend.ts";
import type { SyncOutput, SyncSettings } from "./declare.ts";
import type { DirtyRowsFile } from "./files/dirty-rows.ts";

const MAX_KEPT_ROWS = 10_000;
const MAX_KEPT_ROW_LENGTH = 16_384;
const MAX_CATEGORIES = 50;

/** Counts a sync's rows, keeps the dirty ones, and stops the sync when they are too many. */
export class Tally {
  read = 0;
  written = 0;
  filtered = 0;
  bytes = 0;
  titles = 0;
  blanks = 0;
  dirtyRowsFile: DirtyRowsFile | undefined;
  /** Of a pattern's files, the one whose rows are being loaded. */
  file: string | undefined;
  #dirty = 0;
  #first: { file: string | undefined; line: number; reason: string } | undefined;
  #unsaved: DirtyRow[] = [];
  readonly #categories = new Map<string, number>();
  readonly #startedAt = performance.now();
  readonly #services: NodeServices;
  readonly #mostRows: number;
  readonly #mostPercent: number;
  readonly #allowsAll: boolean;

  constructor(services: NodeServices, { rows, percent }: SyncSettings["tolerance"] = {}) {
    this.#services = services;
    this.#mostRows = rows ?? (percent ? Number.POSITIVE_INFINITY : 0);
    this.#mostPercent = percent ?? 100;
    this.#allowsAll = percent === 100;
  }

  get output(): SyncOutput {
    return { read: this.read, written: this.written, filtered: this.filtered, dirty: this.#dirty };
  }

  /** Whether the first dirty row does not end the sync. */
  get isTolerant(): boolean {
    return this.#mostRows > 0;
  }

  count({ items, bytes, titles = 0, blanks = 0 }: RowBatch): void {
    this.read += items.length;
    this.bytes += bytes;
    this.titles += titles;
    this.blanks += blanks;
  }

  refuse(line: number, { category, reason }: RowFault, row: unknown): void {
    const { file } = this;
    this.dirtyRowsFile?.add(line, reason, row, file);
    const counted =
      this.#categories.has(category) || this.#categories.size < MAX_CATEGORIES ? category : "other reasons";
    this.#categories.set(counted, (this.#categories.get(counted) ?? 0) + 1);
    if (++this.#dirty > MAX_KEPT_ROWS) return;
    if (!this.#first || (file === this.#first.file && line < this.#first.line)) this.#first = { file, line, reason };
    this.#unsaved.push({ line, reason: file === undefined ? reason : `${file}: ${reason}`, row: keptRow(row) });
  }

  /** A share can be judged only once every row is read. */
  checkTolerance(isComplete = false): void {
    const isOverShare = isComplete && this.#dirty * 100 > this.#mostPercent * this.read;
    if (this.#dirty <= this.#mostRows && !isOverShare) return;
    const limit = isOverShare ? `${this.#mostPercent}%` : this.#mostRows;
    const counts = `${this.#dirty} of the ${this.read} rows read ${this.#dirty === 1 ? "is" : "are"} dirty`;
    throw new Refusal(
      "invalid",
      `${counts}, and the tolerance is ${limit}. Nothing was loaded. ${this.#firstInWords}`,
      {
        fix: "Correct the rows, or raise tolerance.",
      },
    );
  }

  /** A tolerance is for a few bad rows among good ones, unless it is 100%. */
  checkNotAllDirty(): void {
    if (this.#dirty === 0 || this.#dirty < this.read || this.#allowsAll) return;
    throw new Refusal(
      "invalid",
      `Every row is dirty (${this.read} read), so nothing was loaded. ${this.#firstInWords}`,
      {
        fix: "Correct the rows. If a load may have no good row, set tolerance.percent to 100.",
      },
    );
  }

  get #firstInWords(): string {
    const { file, line, reason = "" } = this.#first ?? {};
    return `Line ${line}${file === undefined ? "" : ` of ${file}`}: ${reason.replace(/\.$/, "")}.`;
  }

  async report(): Promise<void> {
    const { read, written, filtered, bytes, titles, blanks } = this;
    const rowsPerSecond = Math.round((read * 1000) / Math.max(1, performance.now() - this.#startedAt));
    const dirty = Object.fromEntries(this.#categories);
    this.#services.report({
      read,
      written,
      bytes,
      rowsPerSecond,
      dirty,
      ...(filtered > 0 && { filtered }),
      ...(titles + blanks > 0 && { titles, blanks }),
    });
    await this.dirtyRowsFile?.flush();
    const rows = this.#unsaved;
    this.#unsaved = [];
    if (rows.length > 0) await this.#services.keepDirtyRows(rows);
  }
}

function keptRow(row: unknown): Json {
  const text = stringifyJson(row);
  // A slice would keep the whole text in memory, so it is copied.
  return text.length > MAX_KEPT_ROW_LENGTH
    ? `${Buffer.from(text.slice(0, MAX_KEPT_ROW_LENGTH))}… [cut]`
    : plainJson(text);
}
