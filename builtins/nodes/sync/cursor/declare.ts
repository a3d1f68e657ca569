import { z } from "zod";
import { type Computed, computedSchema, type Duration, type NodeContext, readDuration } from "../../../../extend.ts";
import { type Connection, connectionSchema } from "../../../databases/connection.ts";
import type { SyncSettings } from "../declare.ts";

/** The long form of a source's `cursor`. */
export interface CursorOptions<Context = NodeContext> {
  /** A column of the source that rises with each new or changed row: a time, a date or a number. */
  column: string;
  /** How far below the mark a late row is looked for. Default: `"1h"` for times and dates, and 10,000 for numbers. */
  lookback?: Duration | number;
  /** If true, this run forgets the mark and reads every row. */
  reset?: Computed<boolean, Context>;
  /** The database that keeps the mark of a `write` target. A table or a file keeps its own. */
  keptIn?: Connection;
  /** Lets an append start in a target that has rows, if they came from elsewhere. By default that fails. */
  sharesTarget?: boolean;
}

/** The column's name is short for `{ column }`. */
export type CursorOption<Context = NodeContext> = string | CursorOptions<Context>;

const column = z.string().min(1);
const lookback = z.custom<Duration | number>(
  (value) => (typeof value === "string" ? readDuration(value) !== undefined : z.int().min(0).safeParse(value).success),
  'is neither a duration such as "10m" nor a whole number.',
);
const options = z.strictObject({
  column,
  lookback: lookback.optional(),
  reset: computedSchema(z.boolean(), "a boolean").optional(),
  keptIn: connectionSchema.optional(),
  sharesTarget: z.boolean().optional(),
});
export const cursorSchema = z.preprocess((value) => (typeof value === "string" ? { column: value } : value), options);

export function cursorOf(from: SyncSettings["from"]): CursorOptions | undefined {
  const cursor = "cursor" in from ? from.cursor : undefined;
  return typeof cursor === "string" ? { column: cursor } : cursor;
}

const PERIOD_PLACEHOLDER = /(?:([\p{L}\p{N}_$]+)["`]?\s*<=?\s*)?(?<!:):(period(?:_(?:start|end)\w*)?)\b/gu;

/** The period's placeholders in the source's SQL, each with the column that it bounds from above. */
export function periodUses(from: SyncSettings["from"]): RegExpExecArray[] {
  const text = "query" in from ? from.query : "where" in from ? from.where : undefined;
  return [...(text?.matchAll(PERIOD_PLACEHOLDER) ?? [])];
}

export function* cursorFaults({ from, to }: Pick<SyncSettings, "from" | "to">): Iterable<string> {
  const cursor = cursorOf(from);
  if (!cursor) return;
  if (to.mode === "replace") {
    yield 'a cursor reads only new rows, so a replace would delete all the others. Use mode "upsert" or "append".';
  }
  if ("ifRepeated" in to && to.ifRepeated) yield "a cursor appends each row once, in any run. Remove ifRepeated.";
  if (cursor.reset === true) yield "cursor.reset is true for every run. Give a function, as of the run's params.";
  if ("write" in to && !cursor.keptIn) {
    yield "write has no place for the cursor's mark. Name a database for it, as in cursor: { column, keptIn }.";
  }
  if (!("write" in to) && cursor.keptIn) yield "this target keeps the cursor's mark with its rows. Remove keptIn.";
  for (const [, bounded, name = ""] of periodUses(from)) {
    if (bounded?.toLowerCase() === cursor.column.toLowerCase() && name.startsWith("period_end")) continue;
    yield `with :${name}, one period's mark would hide the rows of another. Remove it, or the cursor. Only ${cursor.column} < :period_end is safe.`;
  }
}
