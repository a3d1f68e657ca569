// The record of appends to a file: a hidden file beside it. A record is saved just before the file is replaced, with
// the size that the file will have, so one whose file never got that far is known to be void.
import { buffer } from "node:stream/consumers";
import { hiddenBeside } from "../../../storages/paths.ts";
import type { AppendRecord } from "../appends.ts";
import { openWhole } from "./open-whole.ts";
import type { Place } from "./place.ts";

export interface FileAppend extends AppendRecord {
  /** In bytes. For a format that is rewritten whole it is in rows, since such a file may shrink as it gains rows. */
  size: number;
}

export function recordsPath(path: string): string {
  return hiddenBeside(path, "appends.json");
}

export async function readAppends(place: Place, size: number): Promise<FileAppend[]> {
  const records = await readRecords<FileAppend[]>(place, recordsPath(place.path));
  return records?.filter((record) => record.size <= size) ?? [];
}

export function saveAppends(place: Place, records: FileAppend[]): Promise<void> {
  return saveRecords(place, recordsPath(place.path), records);
}

export async function readRecords<Records>({ session }: Place, path: string): Promise<Records | undefined> {
  const file = await openWhole(session, path);
  if (!file) return undefined;
  try {
    return JSON.parse((await buffer(file.stream())).toString());
  } finally {
    await file.close();
  }
}

export async function saveRecords({ session }: Place, path: string, records: object): Promise<void> {
  const draft = await session.create(path);
  try {
    await draft.write(Buffer.from(JSON.stringify(records, null, 2)));
    await draft.commit();
  } finally {
    await draft.close();
  }
}
