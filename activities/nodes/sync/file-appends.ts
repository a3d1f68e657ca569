// The record of appends to a file: a hidden file beside it. A record is saved just before the file is replaced, with
// the size that the file will have, so one whose file never got that far is known to be void.
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { AppendRecord } from "./appends.ts";

export interface FileAppend extends AppendRecord {
  size: number;
}

export function besides(path: string, suffix: string): string {
  return join(dirname(path), `.${basename(path)}.${suffix}`);
}

export function recordsPath(path: string): string {
  return besides(path, "appends.json");
}

export async function readAppends(path: string, size: number): Promise<FileAppend[]> {
  if (!existsSync(recordsPath(path))) return [];
  const records: FileAppend[] = JSON.parse(await readFile(recordsPath(path), "utf8"));
  return records.filter((record) => record.size <= size);
}

export async function saveAppends(path: string, records: FileAppend[]): Promise<void> {
  const draft = `${recordsPath(path)}.part`;
  await writeFile(draft, JSON.stringify(records, null, 2), { flush: true });
  await rename(draft, recordsPath(path));
}
