// An error message that was saved in an export's place reads as a small table. Only its columns give it away.
import { type FormatReader, type InputFile, Refusal } from "../../../../extend.ts";
import { columnKey } from "../../../formats/csv/layout.ts";
import type { Place } from "./place.ts";
import { readFile } from "./source.ts";

/** Refuses to replace a file by rows that have none of its columns. */
export async function checkSharesColumns(place: Place, file: InputFile, names: string[]): Promise<void> {
  // A file that cannot be read has no columns to compare.
  const old = await columnsOf(place, file).catch((): string[] => []);
  const keys = new Set(names.map(columnKey));
  if (old.length === 0 || old.some((name) => keys.has(columnKey(name)))) return;
  const fault = `The source has none of the columns of ${place.path} (${listed(old)}), and may be an error message`;
  throw new Refusal("invalid", `${fault}: it has ${listed(names) || "no values"}. Nothing was loaded.`, {
    fix: "Check the source. If its columns have really changed, name them in a schema step, or delete the old file.",
  });
}

async function columnsOf(place: Place, file: InputFile): Promise<string[]> {
  const { columns, batches } = await readFile(place, file, { named: [], isTarget: true });
  if (columns) return columns.map(({ name }) => name);
  for await (const { items } of batches) {
    const names = new Set(items.flatMap(({ row, fault }) => (fault ? [] : Object.keys(row))));
    if (names.size > 0) return [...names];
  }
  return [];
}

function listed(names: string[]): string {
  return names.join(", ").slice(0, 200);
}

/** For a format without a header: the fields that all of a file's first rows have. Others are taken to be optional. */
export async function steadyFields({ batches }: FormatReader): Promise<string[]> {
  for await (const { items } of batches) {
    const rows = items.flatMap(({ row, fault }) => (fault ? [] : [row]));
    if (!rows[0]) continue;
    const isSteady = (name: string): boolean =>
      rows.every((row) => Object.hasOwn(row, name)) && rows.some((row) => row[name] !== null);
    return Object.keys(rows[0]).filter(isSteady);
  }
  return [];
}
