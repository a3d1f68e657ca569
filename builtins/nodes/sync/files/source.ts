import { type FormatReader, type InputFile, type ReadContext, Refusal, type RowBatch } from "../../../../extend.ts";
import type { FileSample } from "../column-spellings.ts";
import type { Step } from "../declare-steps.ts";
import { checkNames, type Source } from "../items.ts";
import { columnsNamed, nameBefore, openJson } from "../steps.ts";
import { declaredFile, type SourceFile, type WrittenFile } from "./declare.ts";
import { type OpenFile, openFileSet, refuseOwnOutput } from "./file-set.ts";
import { openWhole } from "./open-whole.ts";
import { type FileCall, inFile, openPlace, type Place, rethrowIn } from "./place.ts";

const SAMPLE_ROWS = 1000;
export const NUMBER_KINDS = /^(integer|bigint|decimal|float)$/;

/** `targetColumns` help to find a header. `written` are the files that the sync writes. */
export async function openSourceFile(
  from: SourceFile,
  steps: readonly Step[],
  { targetColumns, written }: { targetColumns: string[] | undefined; written: WrittenFile[] },
  call: FileCall,
): Promise<Source> {
  const place = await openPlace(declaredFile(from, steps.length > 0), "read", call);
  const keepsColumns = steps.every(({ kind }) => kind === "filter");
  const open: OpenFile = (path, names = []) =>
    openOne({ ...place, path }, from, steps, {
      named: [...names.map((name) => ({ name, isOptional: true })), ...columnsNamed(steps)],
      targetColumns: keepsColumns ? targetColumns : undefined,
    });
  try {
    if (place.pattern) await refuseOwnOutput(place, place.pattern, from, written, call);
    const source = await (place.pattern ? openFileSet(place, place.pattern, open, call) : open(place.path));
    const closeFile = source.close;
    source.close = async () => {
      await Promise.allSettled([closeFile?.()]);
      await place.session.close?.();
    };
    return source;
  } catch (error) {
    await place.session.close?.();
    throw error;
  }
}

async function openOne(place: Place, from: SourceFile, steps: readonly Step[], context: ReadContext): Promise<Source> {
  const file = await openWhole(place.session, place.path).catch(rethrowIn(place.path));
  if (!file) throw missing(place.path, from);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= file.close();
    return closing;
  };

  try {
    const { columns, batches, copyText, mayHaveDecimalCommas = false } = await readFile(place, file, context);
    const sample: FileSample = {
      rows: [],
      mayHaveDecimalCommas,
      numberColumns: columns?.filter(({ kind }) => NUMBER_KINDS.test(kind ?? "")).map(({ name }) => name) ?? [],
      nameInFile: (column) => nameBefore(steps, column),
    };
    const opened = steps.length > 0 ? (columns?.filter(({ kind }) => kind === "json") ?? []) : [];
    async function* sampled(): AsyncGenerator<RowBatch> {
      for await (const batch of batches) {
        if (sample.rows.length === 0) {
          sample.rows = batch.items.slice(0, SAMPLE_ROWS).flatMap(({ row, fault }) => (fault ? [] : [row]));
        }
        for (const { name } of opened) for (const { row } of batch.items) row[name] = openJson(row[name]);
        yield batch;
      }
    }
    const typed = columns?.flatMap(({ kind, ...column }) => (kind ? [{ ...column, kind }] : []));
    const names = columns && checkNames(columns.map(({ name }) => name));
    const allTyped = typed?.length === names?.length ? typed : undefined;
    const copy = allTyped && copyText && { columns: allTyped, text: copyText };
    return { names, columns: allTyped, copy, batches: sampled(), sample: () => sample, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Reads with the place's format, and names the file in whatever goes wrong. */
export async function readFile(
  { format, path, signal }: Place,
  file: InputFile,
  context: ReadContext,
): Promise<FormatReader> {
  const reader = await format.read(file, context).catch(rethrowIn(path));
  async function* batches(): AsyncGenerator<RowBatch> {
    try {
      for await (const batch of reader.batches) {
        checkRowsAreObjects(batch);
        yield batch;
      }
    } catch (error) {
      throw inFile(path, error);
    }
  }
  async function* copyText(text: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    try {
      for await (const piece of text) {
        signal.throwIfAborted();
        yield piece;
      }
    } catch (error) {
      throw inFile(path, error);
    }
  }
  const { columns, mayHaveDecimalCommas } = reader;
  return { columns, mayHaveDecimalCommas, batches: batches(), copyText: reader.copyText && copyText(reader.copyText) };
}

function checkRowsAreObjects({ items }: RowBatch): void {
  for (const { line, row, fault } of items) {
    if (fault || (typeof row === "object" && row !== null && !(Symbol.iterator in row))) continue;
    throw new Refusal("invalid", `its format did not give an object for line ${line}`, {
      fix: "The format's reader must give each row as an object, with a property for each column.",
    });
  }
}

function missing(path: string, { storage }: SourceFile): Refusal {
  return new Refusal("not-found", `${path} does not exist.`, {
    fix: storage
      ? `Check the path on the storage "${storage.name}".`
      : "Check the path on the worker. A relative one starts at the declaring file's folder.",
  });
}
