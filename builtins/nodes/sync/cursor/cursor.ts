// Decides which of a source's rows are new, and where the next read starts. It does no I/O.
import { type FileRow, Refusal } from "../../../../extend.ts";
import type { CursorOptions } from "./declare.ts";
import { type CursorKind, lookbackOf, type Position, positionOf, presentOf, textOfPosition } from "./position.ts";
import { digestOf, EarlierRows, type Place, SeenRows } from "./seen-rows.ts";

const DAY_MICROS = 86_400_000_000n;

/** What is kept from one run to the next. Positions are written as digits. */
export interface CursorState {
  column: string;
  kind?: CursorKind;
  /** The highest position loaded. */
  mark?: string;
  /** Where the next read starts. Absent: at the beginning. */
  floor?: string;
  /** Where it would start if no transaction were open. */
  settled?: string;
  /** For each transaction that was writing to the source, the lowest position that its rows can have. */
  holds: Record<string, string | null>;
  /** By position, the digests of the loaded rows that the next read will meet again. */
  seen: Record<string, string>;
  /** The columns that those digests cover. Absent: all. */
  identity?: Identity;
  /** Digests of what was read: the SQL's text, and the values bound to it. */
  selection?: { text: string; values: string };
}

export interface Identity {
  columns: string[];
  isKey: boolean;
}

export interface CursorSettings extends Pick<CursorOptions, "column" | "lookback"> {
  /** Set if the target would hold a row twice that it is given twice. */
  isAppend: boolean;
  /** How many digests may be kept. */
  maxSeenRows: number;
  now: number;
  timeZone: string;
  warn(message: string): void;
}

const positionIn = (digits: string | null | undefined): bigint | undefined => (digits ? BigInt(digits) : undefined);
const higher = (a: bigint | undefined, b: bigint | undefined): bigint | undefined =>
  a === undefined || (b !== undefined && b > a) ? b : a;

export class Cursor {
  readonly #settings: CursorSettings;
  readonly #before: CursorState;
  readonly #floor: bigint | undefined;
  readonly #earlier: EarlierRows;
  readonly #seen: SeenRows;
  /** An append's rows that may be late ones, or changed versions of loaded ones. The end of the read tells which. */
  readonly #doubtful = new Map<Place, FileRow[]>();
  #kind: CursorKind | undefined;
  #limits: { lookback: bigint; present: bigint | undefined } | undefined;
  #mark: bigint | undefined;
  /** It follows this read's rows and not the mark, since a read that stops at a period's end settles nothing above. */
  #settled: bigint | undefined;
  #nextFloor: bigint | undefined;
  #holds: CursorState["holds"] = {};
  #identity: Identity | undefined;
  #inFuture = 0;
  #unnamed = 0;
  #count = 0;
  #hasReachedFloor = false;

  constructor(settings: CursorSettings, before: CursorState = { column: settings.column, holds: {}, seen: {} }) {
    this.#settings = settings;
    this.#before = before;
    this.#floor = this.#nextFloor = positionIn(before.floor);
    this.#earlier = new EarlierRows(before.seen);
    this.#seen = new SeenRows(settings.maxSeenRows);
    this.#kind = before.kind;
    this.#mark = positionIn(before.mark);
  }

  /** The lowest value to read. `undefined` means every row. */
  get since(): Position | undefined {
    return this.#kind && this.#floor !== undefined ? { kind: this.#kind, at: this.#floor } : undefined;
  }

  get mark(): string | null {
    return this.#kind && this.#mark !== undefined ? textOfPosition({ kind: this.#kind, at: this.#mark }) : null;
  }

  /** After the read. Each read should meet the row at the mark again, or a later one. */
  get isAboveSource(): boolean {
    return this.#floor !== undefined && !this.#hasReachedFloor;
  }

  /** Call it before the read. A transaction that was not writing at the last read has no row below what that settled. */
  begin(source: { writers?: string[]; columns?: string[]; key?: string[] }): void {
    const { holds, settled = null, identity } = this.#before;
    const { writers = [], columns, key } = source;
    this.#holds = Object.fromEntries(writers.map((id) => [id, id in holds ? (holds[id] ?? null) : settled]));
    if (!this.#settings.isAppend || !columns) return;
    // A column that the source gains must not make its old rows look new.
    const isUsable = identity?.columns.every((name) => columns.includes(name));
    this.#identity = isUsable ? identity : { columns: key ?? columns, isKey: key !== undefined };
  }

  /** Those of a batch's rows that no earlier run has loaded. */
  newRows(items: FileRow[]): FileRow[] {
    return items.filter((item) => item.fault !== undefined || this.#isNew(item));
  }

  /** Call it once the source has ended, for the rows that `newRows` could not judge. */
  lastRows(): FileRow[] {
    const { column, warn } = this.#settings;
    if (this.#count > 0 && this.#unnamed === this.#count) {
      throw new Refusal("invalid", `No row has the cursor's column "${column}".`, {
        fix: "Name it as the source does, before any rename.",
      });
    }
    if (this.#inFuture > 0) warn(`${this.#inFuture} rows have their ${column} in the future, so each run reads them.`);
    let changed = 0;
    const late = [...this.#doubtful].flatMap(([place, items]) => {
      const gone = this.#earlier.countUnmatched(place);
      if (gone === 0) return items;
      // Within one day, a row may well be deleted and another added.
      if (gone !== items.length || place === null || this.#kind === "date") throw this.#cannotTell(place);
      changed += gone;
      return [];
    });
    if (changed > 0) warn(`${changed} rows have changed without a new ${column}. They are not appended again.`);
    return late;
  }

  /** The state for the next run, if this one commits. */
  finish(): CursorState {
    const { column, isAppend, maxSeenRows } = this.#settings;
    const { seen, isWhole } = this.#seen.finish(this.#earlier, this.#nextFloor);
    if (isAppend && !isWhole) {
      const isHeld = Object.keys(this.#holds).length > 0;
      const fault = `The next run would read over ${maxSeenRows} of these rows again, which is too many to tell from new ones.`;
      throw new Refusal("too-large", `${fault} Nothing was loaded.`, {
        fix: `${isHeld ? "Retry when no long transaction is writing to the source, shorten" : "Shorten"} cursor.lookback, or upsert.`,
      });
    }
    return {
      column,
      kind: this.#kind,
      mark: this.#mark?.toString(),
      floor: this.#nextFloor?.toString(),
      settled: higher(this.#settled, positionIn(this.#before.settled))?.toString(),
      holds: this.#holds,
      seen,
      identity: this.#identity,
    };
  }

  #isNew(item: FileRow): boolean {
    const { column, isAppend } = this.#settings;
    this.#count += 1;
    if (item.row[column] === undefined) this.#unnamed += 1;
    const position = positionOf(item.row[column], column);
    if (position) this.#advance(position);
    const place = position?.at ?? null;
    if (place !== null && this.#floor !== undefined && place < this.#floor) return false;
    if (place !== null) this.#hasReachedFloor = true;
    const isMetAgain = place === null || this.#nextFloor === undefined || place >= this.#nextFloor;
    const mayBeLoaded = this.#earlier.digests.has(place);
    if (!isMetAgain && !mayBeLoaded) return true;
    const digest = digestOf(item.row, this.#identity?.columns);
    if (isMetAgain) this.#seen.add(place, digest, this.#nextFloor);
    if (this.#earlier.match(place, digest)) return false;
    if (!mayBeLoaded || !isAppend || (this.#identity?.isKey && this.#identity === this.#before.identity)) return true;
    const doubtful = this.#doubtful.get(place) ?? [];
    doubtful.push(item);
    this.#doubtful.set(place, doubtful);
    return false;
  }

  #advance({ kind, at }: Position): void {
    const { column, lookback, now, timeZone } = this.#settings;
    this.#kind ??= kind;
    if (kind !== this.#kind) {
      throw new Refusal("invalid", `The cursor "${column}" has held ${this.#kind}s, and now holds ${kind}s.`, {
        fix: "Give it values of one kind. If its type has changed, reset the cursor.",
      });
    }
    this.#limits ??= { lookback: lookbackOf(kind, lookback), present: presentOf(kind, now, timeZone) };
    this.#mark = higher(this.#mark, at);
    // One mistyped year would otherwise hide every row until then.
    if (this.#limits.present !== undefined && at > this.#limits.present) {
      if (at > this.#limits.present + DAY_MICROS) this.#inFuture += 1;
      return;
    }
    const settled = at - this.#limits.lookback;
    // An API may refuse to be asked for ids from a negative one on. Reading every row is no more work.
    if (kind === "number" && at >= 0n && settled < 0n) return;
    if (this.#settled !== undefined && settled <= this.#settled) return;
    this.#settled = settled;
    let floor = settled;
    for (const hold of Object.values(this.#holds)) {
      if (hold === null) return;
      if (BigInt(hold) < floor) floor = BigInt(hold);
    }
    // A date stands for its whole day.
    this.#nextFloor = higher(this.#floor, kind === "date" ? floor - (floor % DAY_MICROS) : floor);
  }

  #cannotTell(place: Place): Refusal {
    const value = place === null || !this.#kind ? "NULL" : textOfPosition({ kind: this.#kind, at: place });
    const fault = `Rows whose ${this.#settings.column} is ${value} have changed since they were appended, so the new ones among them cannot be told.`;
    return new Refusal("conflict", `${fault} Nothing was loaded.`, { fix: 'Use mode "upsert", with a key.' });
  }
}
