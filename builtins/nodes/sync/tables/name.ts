import { inspect } from "node:util";
import { type Computed, compute, type NodeContext, Refusal } from "../../../../extend.ts";

export const TABLE_NAME = /^[^.]+(\.[^.]+)?$/;
/** PostgreSQL cuts a longer name short, so two names could mean one table. */
const MAX_NAME_BYTES = 63;

/** An end of a sync, once its table's name is known. */
export type Named<End> = End extends { table: unknown } ? Omit<End, "table"> & { table: string } : End;

export async function withTableName<End extends object>(end: End, context: NodeContext): Promise<Named<End>> {
  if (!("table" in end) || typeof end.table !== "function") return end as Named<End>;
  const table: unknown = await compute(end.table as Computed<string>, context);
  if (typeof table !== "string" || !TABLE_NAME.test(table)) {
    throw new Refusal("invalid", `table gave ${inspect(table)}, which is neither TABLE nor SCHEMA.TABLE.`);
  }
  for (const part of table.split(".")) checkIdentifier(part);
  return { ...end, table } as Named<End>;
}

export function checkIdentifier(name: string): void {
  if (name !== "" && Buffer.byteLength(name) <= MAX_NAME_BYTES && !/\p{Cc}/u.test(name)) return;
  throw new Refusal("invalid", `${JSON.stringify(name)} cannot name a table or a column.`, {
    fix: `Use a name of 1 to ${MAX_NAME_BYTES} bytes, without control characters.`,
  });
}
