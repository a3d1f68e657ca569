// A run's use of a cursor: it reads the mark, passes on the new rows, and saves the mark with the load.
import { compute, type NodeCall, Refusal, type RowBatch } from "../../../../extend.ts";
import type { SyncSettings } from "../declare.ts";
import type { Source } from "../items.ts";
import { Cursor, type CursorState } from "./cursor.ts";
import { type CursorOptions, periodUses } from "./declare.ts";
import type { Marks } from "./marks.ts";
import { textOfPosition } from "./position.ts";

const MAX_SEEN_ROWS = 500_000;

export interface OpenCursor {
  column: string;
  cursor: Cursor;
  /** The source, without the rows that were loaded before. */
  newRowsOf(source: Source): Source;
  commit(commitLoad: () => Promise<void>): Promise<void>;
}

export async function openCursor(
  options: CursorOptions,
  marks: Marks,
  selection: CursorState["selection"],
  call: NodeCall<SyncSettings>,
): Promise<OpenCursor> {
  const { job, services, settings } = call;
  const { column, lookback } = options;
  const isAppend = settings.to.mode === "append";
  if (job.aside && isAppend) {
    throw new Refusal("invalid", "A run aside does not move a cursor's mark, so its rows would be appended again.", {
      fix: "Run it without --aside.",
    });
  }
  const warn = (message: string): void => services.log("warn", message);
  const before = await startingState(options, marks, selection, call);
  const clock = { now: Date.now(), timeZone: job.timeZone };
  const cursor = new Cursor({ column, lookback, isAppend, maxSeenRows: MAX_SEEN_ROWS, ...clock, warn }, before);
  const { mark, since } = cursor;
  const reading = since ? `Reading from ${textOfPosition(since)}.` : "Reading every row.";
  services.log("info", `The cursor ${column} ${mark === null ? "has no mark" : `is at ${mark}`}. ${reading}`);

  async function* newBatches({ batches }: Source): AsyncGenerator<RowBatch> {
    for await (const batch of batches) yield { ...batch, items: cursor.newRows(batch.items) };
    yield { items: cursor.lastRows(), bytes: 0 };
    // A backfill that stops at its period's end is expected to stay below.
    if (cursor.isAboveSource && periodUses(settings.from).length === 0) {
      warn(`The source has no ${column} near the mark, ${mark}. If its values have started again, reset the cursor.`);
    }
  }
  return {
    column,
    cursor,
    newRowsOf: (source) => ({ ...source, copy: undefined, batches: newBatches(source) }),
    async commit(commitLoad) {
      if (job.aside) return commitLoad();
      await marks.save({ mark: cursor.mark, state: { ...cursor.finish(), selection } }, commitLoad);
    },
  };
}

/** The target has rows and the cursor no mark, as after the mark was deleted or the task renamed. */
function checkFirstAppend({ job, settings: { from }, services }: NodeCall<SyncSettings>): void {
  const fault = "The cursor has no mark and the target has rows, so any that it holds already would be appended again.";
  const hasSeveralMarks = job.partitionKey || ("table" in from && typeof from.table === "function");
  if (hasSeveralMarks) {
    services.log("info", "The target has rows. They are taken to be those of other partitions or source tables.");
    return;
  }
  throw new Refusal("conflict", `${fault} Nothing was loaded.`, {
    fix: 'Empty the target first, or use mode "upsert". If its rows came from elsewhere, set cursor.sharesTarget.',
  });
}

/** The saved state, as far as it still holds. Reading rows again is harmless, except to an append. */
async function startingState(
  { column, reset = false, sharesTarget }: CursorOptions,
  marks: Marks,
  selection: CursorState["selection"],
  call: NodeCall<SyncSettings>,
): Promise<CursorState | undefined> {
  const { context, services, settings } = call;
  const isReset = await compute(reset, context);
  if (typeof isReset !== "boolean" && isReset !== undefined) {
    throw new Refusal("invalid", "cursor.reset gave something other than true or false.");
  }
  const { state, isEmpty } = await marks.read();
  const isAppend = settings.to.mode === "append";
  if (!state && isAppend && !isEmpty && !sharesTarget) checkFirstAppend(call);
  if (!state) return undefined;
  const cause =
    (isReset && "The cursor is reset") ||
    (state.column !== column && `The mark is of the column ${state.column}`) ||
    (state.selection?.values !== selection?.values && "The source's values are not those that the mark was made with");
  if (cause && isAppend && !isEmpty) {
    throw new Refusal("conflict", `${cause}, so every row would be appended again. Nothing was loaded.`, {
      fix: 'Empty the target first, or use mode "upsert".',
    });
  }
  if (cause) {
    services.log("warn", `${cause}, so it starts again.`);
    return undefined;
  }
  const change =
    (isEmpty && state.mark !== undefined && "The target is empty") ||
    (state.selection?.text !== selection?.text && "The source's SQL has changed");
  if (!change) return state;
  // What is downstream may take an append's rows out of it.
  services.log(
    "warn",
    `${change}${isAppend ? ". Rows below the mark are not read again." : ", so every row is read."}`,
  );
  return isAppend ? state : { column, kind: state.kind, mark: state.mark, holds: {}, seen: {} };
}
