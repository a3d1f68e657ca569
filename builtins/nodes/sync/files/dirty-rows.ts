// Every dirty row of a sync, whole, in a file that replaces that of the attempt before.
import { compute, Refusal, stringifyJson } from "../../../../extend.ts";
import { declaredFile, type SourceFile, type WrittenFile } from "./declare.ts";
import { openDraft, type RowDraft } from "./draft.ts";
import { type FileCall, isOnSameStorage, openPlace, type Place } from "./place.ts";

const FILE_COLUMN = { name: "file", kind: "text" } as const;
const COLUMNS = [
  { name: "line", kind: "integer" },
  { name: "reason", kind: "text" },
  { name: "row", kind: "text" },
] as const;

export interface DirtyRowsFile {
  add(line: number, reason: string, row: unknown, file: string | undefined): void;
  flush(): Promise<void>;
  /** Puts the file in place, whether or not the load succeeded. Later calls do nothing. */
  commit(): Promise<void>;
}

/** `ends` are the sync's other files. `namesFiles`: the source is a pattern. */
export async function openDirtyRowsFile(
  file: WrittenFile,
  ends: (SourceFile | WrittenFile)[],
  namesFiles: boolean,
  call: FileCall,
): Promise<DirtyRowsFile> {
  const place = await openPlace(declaredFile(file), "write", call);
  const warn = (message: string): void => call.services.log("warn", message);
  let draft: RowDraft | undefined;
  try {
    for (const end of ends) if (isOnSameStorage(end, file)) await refuseSameFile(place, end, call);
    draft = await openDraft(place, { columns: namesFiles ? [FILE_COLUMN, ...COLUMNS] : [...COLUMNS], warn });
  } catch (error) {
    await place.session.close?.();
    throw error;
  }
  return {
    add(line, reason, row, sourceFile) {
      const fault = draft?.add({
        ...(namesFiles && { file: sourceFile }),
        line,
        reason: reason.replace(/\p{Cs}/gu, "\uFFFD"),
        row: stringifyJson(row),
      });
      if (fault) warn(`The dirty row of line ${line} could not be written to ${place.path}: ${fault.reason}.`);
    },
    flush: async () => draft?.flush(),
    async commit() {
      const ending = draft;
      if (!ending) return;
      draft = undefined;
      try {
        await ending.end();
        await ending.commit();
      } finally {
        await ending.close();
        await place.session.close?.();
      }
    },
  };
}

async function refuseSameFile({ session, path }: Place, end: SourceFile | WrittenFile, call: FileCall): Promise<void> {
  const other = session.locate(await compute(declaredFile(end).path, call.context));
  if (((await session.realPath?.(other)) ?? other) !== path) return;
  throw new Refusal("invalid", `dirtyRows would overwrite ${path}, which the sync also reads or loads.`, {
    fix: "Give it a path of its own.",
  });
}
