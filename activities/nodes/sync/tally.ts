import type { SyncOutput, SyncSettings } from "../../../definitions/kinds/sync.ts";
import type { Json } from "../../../rules/manifest.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { plainJson, stringifyJson } from "../connections/raw-json.ts";
import type { RowFault } from "../connections/session.ts";
import type { DirtyRow, NodeServices } from "../contract.ts";

const MOST_KEPT_ROWS = 10_000;
const LONGEST_KEPT_ROW = 16_384;
const MOST_CATEGORIES = 50;

/** Counts a sync's rows, keeps the dirty ones, and stops the sync when they are too many. */
export class Tally {
  read = 0;
  written = 0;
  filtered = 0;
  bytes = 0;
  #dirty = 0;
  #first: DirtyRow | undefined;
  #unsaved: DirtyRow[] = [];
  readonly #categories = new Map<string, number>();
  readonly #startedAt = performance.now();
  readonly #services: NodeServices;
  readonly #mostRows: number;
  readonly #mostPercent: number;

  constructor(services: NodeServices, { rows, percent }: SyncSettings["tolerance"] = {}) {
    this.#services = services;
    this.#mostRows = rows ?? (percent ? Number.POSITIVE_INFINITY : 0);
    this.#mostPercent = percent ?? 100;
  }

  get output(): SyncOutput {
    return { read: this.read, written: this.written, filtered: this.filtered, dirty: this.#dirty };
  }

  refuse(line: number, { category, reason }: RowFault, row: unknown): void {
    const counted =
      this.#categories.has(category) || this.#categories.size < MOST_CATEGORIES ? category : "other reasons";
    this.#categories.set(counted, (this.#categories.get(counted) ?? 0) + 1);
    if (++this.#dirty > MOST_KEPT_ROWS) return;
    const dirtyRow = { line, reason, row: keptRow(row) };
    if (line < (this.#first?.line ?? Number.POSITIVE_INFINITY)) this.#first = dirtyRow;
    this.#unsaved.push(dirtyRow);
  }

  /** A share can be judged only once every row is read. */
  checkTolerance(isComplete = false): void {
    const isOverShare = isComplete && this.#dirty * 100 > this.#mostPercent * this.read;
    if (this.#dirty <= this.#mostRows && !isOverShare) return;
    const limit = isOverShare ? `${this.#mostPercent}%` : this.#mostRows;
    const counts = `${this.#dirty} of the ${this.read} rows read ${this.#dirty === 1 ? "is" : "are"} dirty`;
    const first = `Line ${this.#first?.line}: ${this.#first?.reason.replace(/\.$/, "")}.`;
    throw new Refusal("invalid", `${counts}, and the tolerance is ${limit}. Nothing was loaded. ${first}`, {
      fix: "Correct the rows, or raise tolerance.",
    });
  }

  async report(): Promise<void> {
    const { read, written, bytes } = this;
    const rowsPerSecond = Math.round((read * 1000) / Math.max(1, performance.now() - this.#startedAt));
    this.#services.report({ read, written, bytes, rowsPerSecond, dirty: Object.fromEntries(this.#categories) });
    const rows = this.#unsaved;
    this.#unsaved = [];
    if (rows.length > 0) await this.#services.keepDirtyRows(rows);
  }
}

function keptRow(row: unknown): Json {
  const text = stringifyJson(row);
  return text.length > LONGEST_KEPT_ROW ? `${text.slice(0, LONGEST_KEPT_ROW)}… [cut]` : plainJson(text);
}
