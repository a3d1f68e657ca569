// An upsert into a file is an append, after which only the last row of each key is kept.
import type { FileHandle } from "node:fs/promises";
import type { Row } from "../../../definitions/kinds/sync-steps.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { textOf } from "./cells.ts";
import type { FileFormat } from "./file-formats.ts";
import { BadValue, type Source } from "./items.ts";

/** Keys are held in memory, and rows are not. */
export const MOST_FILE_KEYS = 5_000_000;

/** Keys are compared as text, since that is all that a CSV file keeps of them. */
export function keyOf(row: Row, key: string[]): string {
  const parts = key.map((name) => {
    const value = (Object.hasOwn(row, name) ? row[name] : null) ?? "";
    if (value === "") throw new BadValue(name, "is part of the key, and is empty");
    return textOf(value, name);
  });
  return JSON.stringify(parts);
}

export async function keepLastOfEachKey(
  read: () => Promise<Source>,
  key: string[],
  to: { file: FileHandle; format: FileFormat; path: string },
): Promise<void> {
  const lastLines = new Map<string, number>();
  for await (const { items } of (await read()).batches) {
    for (const { line, row, fault } of items) {
      try {
        if (fault) throw new BadValue("the row", fault.reason);
        lastLines.set(keyOf(row, key), line);
      } catch (error) {
        if (!(error instanceof BadValue)) throw error;
        // New rows were checked as they came, so this one was there before, and must not be dropped.
        throw new Refusal("invalid", `${to.path}, line ${line}: ${error.reason}.`, { fix: "Correct the file." });
      }
    }
    if (lastLines.size > MOST_FILE_KEYS)
      throw new Refusal("too-large", `${to.path} would have over ${MOST_FILE_KEYS} keys.`, { fix: "Use a table." });
  }
  const source = await read();
  await to.file.appendFile(to.format.head(source.names ?? []));
  for await (const { items } of source.batches) {
    const kept = items.filter(({ line, row }) => lastLines.get(keyOf(row, key)) === line);
    await to.file.appendFile(kept.map(({ row }) => to.format.line(row)).join(""));
  }
}
