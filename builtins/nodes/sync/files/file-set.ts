// The files that a pattern matches, read one after another as one source.
import { type Column, compute, Refusal } from "../../../../extend.ts";
import type { Pattern } from "../../../storages/pattern.ts";
import type { Source, SourceBatch } from "../items.ts";
import { declaredFile, type SourceFile, type WrittenFile } from "./declare.ts";
import { type FileCall, isOnSameStorage, type Place } from "./place.ts";

/** Opens one file. `names` are the first file's columns, whose spelling a later header takes. */
export type OpenFile = (path: string, names?: string[]) => Promise<Source>;

export async function openFileSet(place: Place, pattern: Pattern, open: OpenFile, call: FileCall): Promise<Source> {
  const paths = await pattern.find(place.session, place.signal);
  const [firstPath] = paths;
  if (firstPath === undefined) {
    throw new Refusal("not-found", `No file matches ${place.path}.`, {
      fix: 'Check the pattern. A "*" stands for part of one name, and never for a "/" or a leading dot.',
    });
  }
  call.services.log("info", `${place.path} matches ${paths.length} ${paths.length === 1 ? "file" : "files"}.`);
  const first = await open(firstPath);
  let current = first;
  const columns = await widestColumns(first.columns, paths.slice(1), open).catch(async (error) => {
    await first.close?.();
    throw error;
  });

  async function* batches(): AsyncGenerator<SourceBatch> {
    for (const path of paths) {
      if (path !== firstPath) {
        place.signal.throwIfAborted();
        await current.close?.();
        current = await open(path, first.names);
        checkSameColumns(current, first, `${path} does not have the columns of ${firstPath}`);
      }
      const file = path.slice(pattern.folder.length);
      for await (const batch of current.batches) yield { ...batch, file };
    }
  }

  return {
    ...first,
    columns,
    // It would give only the first file.
    copy: undefined,
    namesFiles: true,
    batches: batches(),
    sample: () => current.sample?.(),
    close: async () => current.close?.(),
  };
}

/** A target takes its types before any row comes, and a later file's decimals may have more digits than the first's. */
async function widestColumns(first: Source["columns"], others: string[], open: OpenFile): Promise<Source["columns"]> {
  if (!first?.some(({ kind }) => kind === "decimal")) return first;
  let widest = first;
  for (const path of others) {
    const file = await open(path);
    await file.close?.();
    widest = widest.map((column) =>
      widened(
        column,
        file.columns?.find(({ name }) => name === column.name),
      ),
    );
  }
  return widest;
}

function widened(column: Column, other: Column | undefined): Column {
  if (column.kind !== "decimal" || other?.kind !== "decimal" || column.precision === undefined) return column;
  if (other.precision === undefined) return other;
  const [ownScale, otherScale] = [column.scale ?? 0, other.scale ?? 0];
  const scale = Math.max(ownScale, otherScale);
  return { ...column, scale, precision: Math.max(column.precision - ownScale, other.precision - otherScale) + scale };
}

/** Their order may differ, since a row's values go by name. */
function checkSameColumns(source: Source, first: Source, fault: string): void {
  const [own, wanted] = [columnsInWords(source), columnsInWords(first)];
  const differences = [
    ...wanted.filter((column) => !own.includes(column)).map((column) => `lacks ${column}`),
    ...own.filter((column) => !wanted.includes(column)).map((column) => `has ${column}`),
  ];
  if (differences.length === 0) return;
  throw new Refusal("invalid", `${fault}: it ${differences.slice(0, 6).join(", ")}. Nothing was loaded.`, {
    fix: "Correct the file, or narrow the pattern.",
  });
}

function columnsInWords({ names = [], columns }: Source): string[] {
  return columns?.map(({ name, kind }) => `"${name}" (${kind})`) ?? names.map((name) => `"${name}"`);
}

/** The next run would read what this one writes, and so load its rows twice. */
export async function refuseOwnOutput(
  { session, path }: Place,
  pattern: Pattern,
  from: SourceFile,
  written: WrittenFile[],
  call: FileCall,
): Promise<void> {
  for (const end of written.filter((each) => isOnSameStorage(each, from))) {
    const output = session.locate(await compute(declaredFile(end).path, call.context));
    if (!pattern.matches(output)) continue;
    throw new Refusal("invalid", `${path} also matches ${output}, which this sync writes.`, {
      fix: "Write it to another folder, or narrow the pattern.",
    });
  }
}
