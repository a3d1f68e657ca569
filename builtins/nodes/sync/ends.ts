// Opens a sync's source and target, of whichever kinds, and the cursor that belongs to both.
import { type NodeCall, Refusal, type Session } from "../../../extend.ts";
import type { Connection } from "../../databases/connection.ts";
import type { Bindings } from "../sql/bindings.ts";
import { openRows, openRowsSince } from "./code/source.ts";
import { openWrite } from "./code/target.ts";
import { typedColumns } from "./column-types.ts";
import { columnsWritten, sourceColumns } from "./columns.ts";
import { cursorOf } from "./cursor/declare.ts";
import { type Marks, markOwner } from "./cursor/marks.ts";
import { type OpenCursor, openCursor } from "./cursor/open.ts";
import { textOfPosition } from "./cursor/position.ts";
import { selectionOf } from "./cursor/select.ts";
import { separateMarks, tableMarks } from "./cursor/table-marks.ts";
import type { SyncOutput, SyncSettings } from "./declare.ts";
import type { Step } from "./declare-steps.ts";
import { isFile } from "./files/declare.ts";
import { openSourceFile } from "./files/source.ts";
import { openFile } from "./files/target.ts";
import type { Source, Target } from "./items.ts";
import { Spelling } from "./spelling.ts";
import { columnsNamed } from "./steps.ts";
import type { Named } from "./tables/name.ts";
import { openDatabase, readWhole } from "./tables/source.ts";
import { openTable } from "./tables/target.ts";
import type { Tally } from "./tally.ts";

export interface Sync {
  call: NodeCall<SyncSettings>;
  from: Named<SyncSettings["from"]>;
  to: Named<SyncSettings["to"]>;
  steps: readonly Step[];
  bindings: Bindings;
  tally: Tally;
}

/** The source's, and the target's or the one that keeps its mark. */
export function connectionsOf({ from, to }: Sync): (Connection | undefined)[] {
  return [
    "connection" in from ? from.connection : undefined,
    "connection" in to ? to.connection : cursorOf(from)?.keptIn,
  ];
}

export class Ends {
  readonly spelling: Spelling;
  readonly #sync: Sync;
  readonly #sessionFor: (index: number) => Session;
  #source: Source | undefined;
  #target: Target | undefined;
  #marks: Marks | undefined;
  #cursor: OpenCursor | undefined;

  constructor(sync: Sync, sessionFor: (index: number) => Session) {
    this.#sync = sync;
    this.#sessionFor = sessionFor;
    this.spelling = new Spelling(sync.call.job.timeZone, isFile(sync.from) ? sync.from : {}, () =>
      this.#source?.sample?.(),
    );
  }

  get cursor(): OpenCursor | undefined {
    return this.#cursor;
  }

  /** Gives the node's output instead if there is nothing to do. */
  async open(): Promise<{ source: Source; target: Target } | SyncOutput> {
    if (cursorOf(this.#sync.from)) this.#marks = await this.#marksInDatabase();
    // The target comes first, since an append that is already done must not need its source.
    if (this.#sharesSession) await this.#openSource();
    const target = await this.#openTarget();
    if (!("commit" in target)) return target;
    this.#target = target;
    return { source: await this.#openSource(), target };
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#source?.close?.(), this.#target?.close?.()]);
  }

  get #sharesSession(): boolean {
    return "connection" in this.#sync.from && this.#sessionFor(0) === this.#sessionFor(1);
  }

  get #markOwner(): ReturnType<typeof markOwner> {
    const { call, from, to } = this.#sync;
    const declared = call.settings.from;
    const isComputed = "table" in declared && typeof declared.table === "function";
    // The mark is kept in the target's schema, so it does not matter whether the name gives that.
    const target = "table" in to ? to.table.split(".").at(-1) : undefined;
    return markOwner(call.job, target, isComputed && "table" in from ? from.table : undefined);
  }

  async #marksInDatabase(): Promise<Marks | undefined> {
    const { call, from, to } = this.#sync;
    if ("table" in to) return tableMarks(this.#sessionFor(1), to.table, this.#markOwner);
    const keptIn = cursorOf(from)?.keptIn;
    return keptIn && separateMarks(this.#sessionFor(1), keptIn, this.#markOwner, call.job.timeZone);
  }

  async #openSource(targetColumns = this.#target?.names): Promise<Source> {
    if (this.#source) return this.#source;
    this.#cursor = await this.#openCursor();
    const all = await this.#readSource(targetColumns);
    this.#source = this.#cursor?.newRowsOf(all) ?? all;
    return this.#source;
  }

  async #openCursor(): Promise<OpenCursor | undefined> {
    const { call, from, bindings } = this.#sync;
    const options = cursorOf(from);
    if (!options) return undefined;
    const marks = this.#marks ?? this.#target?.marks?.(this.#markOwner);
    if (!marks) throw new Refusal("invalid", "This target has no place for the cursor's mark.");
    const declared = call.settings.from;
    return openCursor(options, marks, "connection" in declared ? selectionOf(declared, bindings) : undefined, call);
  }

  async #readSource(targetColumns: string[] | undefined): Promise<Source> {
    const { call, from, to, steps, bindings } = this.#sync;
    if ("rows" in from) {
      if (!this.#cursor) return openRows(from, { ...call.context, since: undefined });
      const { since } = this.#cursor.cursor;
      return openRowsSince(from, call.context, since && textOfPosition(since));
    }
    if (isFile(from)) {
      const written = [to, call.settings.dirtyRows].flatMap((end) => (end && isFile(end) ? [end] : []));
      return openSourceFile(from, steps, { targetColumns, written }, call);
    }
    const options = { bindings, timeZone: call.job.timeZone, hasSteps: steps.length > 0, cursor: this.#cursor };
    const source = await openDatabase(this.#sessionFor(0), from, options);
    return this.#sharesSession ? readWhole(source) : source;
  }

  async #openTarget(): Promise<Target | SyncOutput> {
    const { call, from, to, steps, bindings, tally } = this.#sync;
    const hasCursor = cursorOf(from) !== undefined;
    if ("write" in to) return openWrite(to, call, tally);
    // In a source of flat columns, text for a JSON column is itself JSON.
    const textIsJsonString = !["connection", "csv", "parquet", "xlsx"].some((form) => form in from);
    const reading = { spelling: this.spelling, textIsJsonString };
    if (isFile(to)) {
      const takesAnyColumns = isFile(from) && columnsNamed(steps).every(({ isOptional }) => isOptional);
      const columns = (): ReturnType<typeof columnsWritten> => columnsWritten(this.#source, steps);
      return openFile(to, { ...call, tally, takesAnyColumns, hasCursor, columns, reading });
    }
    return openTable(this.#sessionFor(1), to, {
      ...{ job: call.job, services: call.services, tally, bindings, hasCursor, ...reading },
      ...sourceColumns(() => this.#source, steps),
      typedColumns: async (names) => typedColumns(await this.#openSource(names), steps),
    });
  }
}
