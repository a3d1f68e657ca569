import { type NodeContext, Refusal, type RowBatch } from "../../../../extend.ts";
import type { Row } from "../declare-steps.ts";
import { BadValue, Item, type Source } from "../items.ts";
import { roughBytes } from "../rough-bytes.ts";
import { checkMapped } from "../steps.ts";
import type { CodeSource, RowsContext } from "./declare.ts";

const BATCH_ROWS = 1000;
const BATCH_BYTES = 1024 * 1024;

/** For a sync with a cursor. A source that picks its rows by period would lose a backfill's to the mark. */
export function openRowsSince(from: CodeSource, context: NodeContext, since: string | undefined): Source {
  const used = new Set<string | symbol>();
  const watched = new Proxy(
    { ...context, since },
    {
      get(target, name) {
        used.add(name);
        return Reflect.get(target, name);
      },
    },
  );
  const source = openRows(from, watched);
  async function* batches(): AsyncGenerator<RowBatch> {
    yield* source.batches;
    if (!used.has("period") || used.has("since")) return;
    throw new Refusal(
      "invalid",
      "from.rows uses period and not since, so one period's mark would hide the rows of another.",
      {
        fix: "Ask for the rows from since on, or remove the cursor.",
      },
    );
  }
  return { ...source, batches: batches() };
}

/** The user's function is not called until the first batch is wanted. */
export function openRows(from: CodeSource, context: NodeContext & RowsContext): Source {
  async function* batches(): AsyncGenerator<RowBatch> {
    const given = await from.rows(context);
    if (typeof given !== "object" || given === null || !(Symbol.asyncIterator in given || Symbol.iterator in given)) {
      throw new Refusal("invalid", "from.rows gave no rows to go through.", {
        fix: "Write it as async function* (context) { yield row; }, or return an array.",
      });
    }
    let batch: RowBatch = { items: [], bytes: 0 };
    let line = 0;
    for await (const yielded of given) {
      context.signal.throwIfAborted();
      for (const row of Array.isArray(yielded) ? yielded : [yielded]) {
        line += 1;
        batch.items.push(itemOf(row, line));
        batch.bytes += roughBytes(row);
        if (batch.items.length < BATCH_ROWS && batch.bytes < BATCH_BYTES) continue;
        yield batch;
        batch = { items: [], bytes: 0 };
      }
    }
    yield batch;
  }
  return { names: undefined, batches: batches() };
}

function itemOf(given: unknown, line: number): Item {
  if (Object.prototype.toString.call(given) !== "[object Object]") {
    throw new Refusal("invalid", `Row ${line} of from.rows is not an object with a property for each column.`, {
      fix: "Yield such objects, or arrays of them.",
    });
  }
  // A generator may fill the same object again for its next row.
  const row = { ...(given as Row) };
  try {
    checkMapped(row, {});
    return new Item(line, row);
  } catch (error) {
    if (error instanceof BadValue) return new Item(line, {}, error);
    throw error;
  }
}
