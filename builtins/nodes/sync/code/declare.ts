// The ends of a sync that are the user's own code.
import { z } from "zod";
import { codeSchema, type NodeContext } from "../../../../extend.ts";
import { type CursorOption, cursorSchema } from "../cursor/declare.ts";
import type { Row } from "../declare-steps.ts";

/** What `from.rows` is given besides the node's context. */
export interface RowsContext {
  /** With `cursor`: the lowest value that is still wanted, as an ISO time or digits. `undefined` means all rows. */
  since: string | undefined;
}

type Yielded = object | readonly object[];

export interface CodeSource<Context = NodeContext> {
  /** Yields rows, one at a time or in arrays. It is asked for more only as fast as the target takes them. */
  rows(context: Context & RowsContext): AsyncIterable<Yielded> | Iterable<Yielded> | Promise<Iterable<Yielded>>;
  /** Passes on only the rows that earlier runs have not loaded. */
  cursor?: CursorOption<Context>;
}

export interface CodeTarget<Context = NodeContext> {
  /** Called with each batch in turn, once the whole source has been read and checked. */
  write(rows: Row[], context: Context): unknown;
  /** The most rows in one call. Default 1,000. */
  batchSize?: number;
  mode?: undefined;
}

export const codeSourceSchema = z.strictObject({ rows: codeSchema(), cursor: cursorSchema.optional() });
export const codeTargetSchema = z.strictObject({
  write: codeSchema(),
  batchSize: z.int().min(1).max(100_000).optional(),
});
