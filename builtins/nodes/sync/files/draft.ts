// The next version of a file, as rows: a format's writer over a storage's draft.
import {
  type DraftFile,
  type FileColumn,
  type FormatWriter,
  type InputFile,
  Refusal,
  type RowFault,
} from "../../../../extend.ts";
import { textOf } from "../cells.ts";
import type { Row } from "../declare-steps.ts";
import { BadValue } from "../items.ts";
import { inFile, type Place, rethrowIn } from "./place.ts";
import { readFile } from "./source.ts";

export interface DraftOptions {
  columns: FileColumn[];
  /** The file as it is, whose layout is kept. */
  existing?: InputFile | undefined;
  /** The draft begins with the bytes of `existing`. */
  isContinued?: boolean;
  /** Where it is committed, if not at the place's own path. */
  path?: string;
  warn(message: string): void;
}

export interface RowDraft {
  /** The file's columns, if it has a fixed set. */
  readonly columns: string[] | undefined;
  readonly types: FormatWriter["types"];
  /** How many bytes it has so far. */
  readonly bytes: number;
  /** Gives the reason if the row is dirty. */
  add(row: Row): RowFault | undefined;
  copier: NonNullable<FormatWriter["copier"]>;
  flush(): Promise<void>;
  end(): Promise<void>;
  commit(): Promise<void>;
  close(): Promise<void>;
}

export async function openDraft(place: Place, options: DraftOptions): Promise<RowDraft> {
  const { columns, existing, isContinued = false, path = place.path, warn } = options;
  const fail = rethrowIn(place.path);
  const draft = await (existing && isContinued ? copyOf(place, existing) : place.session.create(path)).catch(fail);
  let bytes = existing && isContinued ? existing.bytes : 0;
  // Writes are queued, so that a format which does not await them can neither reorder nor lose any.
  let lastWrite = Promise.resolve();
  function write(data: Uint8Array | string): Promise<void> {
    // A copy, since the format may reuse its buffer while the storage still holds this piece.
    const piece = Buffer.from(data);
    bytes += piece.length;
    if (piece.length > 0) lastWrite = lastWrite.then(() => draft.write(piece));
    lastWrite.catch(() => {}); // `flush` or `end` reports the failure.
    return lastWrite;
  }
  async function allWritten(writing: Promise<void>): Promise<void> {
    await writing;
    await lastWrite;
  }
  let writer: FormatWriter;
  try {
    writer = await place.format.write({ write }, { columns, existing, isContinued, textOf, warn });
  } catch (error) {
    await draft.close();
    throw inFile(place.path, error);
  }
  const known = writer.columns && new Set(writer.columns);

  return {
    columns: writer.columns,
    types: writer.types,
    get bytes() {
      return bytes;
    },
    add(row) {
      if (known)
        for (const name in row) if (!known.has(name) && row[name] !== undefined) throw noSuchColumn(name, known);
      try {
        return writer.add(row);
      } catch (error) {
        if (error instanceof BadValue) return error;
        throw inFile(place.path, error);
      }
    },
    copier: (copied) => writer.copier?.(copied),
    flush: () => allWritten(writer.flush()).catch(fail),
    end: () => allWritten(writer.end()).catch(fail),
    commit: () => draft.commit().catch(fail),
    close: () => draft.close(),
  };
}

async function copyOf({ session, path }: Place, existing: InputFile): Promise<DraftFile> {
  if (session.createCopy) return session.createCopy(path);
  const draft = await session.create(path);
  try {
    for await (const bytes of existing.stream()) await draft.write(bytes);
    return draft;
  } catch (error) {
    await draft.close();
    throw error;
  }
}

/** The batches of a file that a sync has written or is about to rewrite. No row of it may be dropped as dirty. */
export async function* rowsOfTarget(
  place: Place,
  file: InputFile,
  targetColumns?: string[],
): AsyncGenerator<{ line: number; row: Row }[]> {
  for await (const { items } of (await readFile(place, file, { named: [], targetColumns, isTarget: true })).batches) {
    for (const { line, fault } of items) if (fault) throw faultInTarget(place, line, fault);
    yield items;
  }
}

/** Writes the rows of `file` again, if `keeps` says so. */
export async function copyRows(
  place: Place,
  file: InputFile,
  draft: RowDraft,
  keeps: (row: Row, line: number) => boolean = () => true,
): Promise<void> {
  for await (const items of rowsOfTarget(place, file, draft.columns)) {
    place.signal.throwIfAborted();
    for (const { line, row } of items) {
      const fault = keeps(row, line) ? draft.add(row) : undefined;
      if (fault) throw faultInTarget(place, line, fault);
    }
    await draft.flush();
  }
}

export function faultInTarget({ path }: Place, line: number, { reason }: RowFault): Refusal {
  return new Refusal("invalid", `${path}, line ${line}: ${reason}.`, { fix: "Correct the file." });
}

export function noSuchColumn(name: string, columns: Iterable<string>): Refusal {
  return new Refusal("invalid", `The column "${name}" is not in the file's header: ${[...columns].join(", ")}.`, {
    fix: "List every column in columns, or leave this one out in steps.",
  });
}
