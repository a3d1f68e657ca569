// Rows go to a hidden draft beside the file, which takes the file's place in one step.
import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { copyFile, type FileHandle, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import lockfile from "proper-lockfile";
import type { FileTarget, SyncOutput } from "../../../definitions/kinds/sync.ts";
import type { NodeJob, NodeServices } from "../contract.ts";
import { appendIds, outputIfAppended } from "./appends.ts";
import { openCsv } from "./csv-source.ts";
import { besides, readAppends, recordsPath, saveAppends } from "./file-appends.ts";
import { csvFormat, type FileFormat, jsonLinesFormat } from "./file-formats.ts";
import { keepLastOfEachKey, keyOf } from "./file-upsert.ts";
import { BadValue, Item, type Source, type Target } from "./items.ts";
import { openJsonLines } from "./json-lines-source.ts";
import type { Tally } from "./tally.ts";

const LOCK_RETRY_MS = 200;
const LOCK_STALE_MS = 60_000;

interface Load {
  job: NodeJob;
  services: NodeServices;
  tally: Tally;
  /** The rows' columns, if they are known. Ask once the source is open. */
  names(): string[] | undefined;
}

/** Gives the node's output instead if there is nothing to do. */
export async function openFile(given: string, to: FileTarget, load: Load): Promise<Target | SyncOutput> {
  const { job, services, tally } = load;
  await mkdir(dirname(given), { recursive: true });
  const path = existsSync(given) ? await realpath(given) : given;
  const draftPath = besides(path, `${randomUUID()}.part`);
  const mergedPath = `${draftPath}.part`;
  const key = to.mode === "upsert" ? to.key : undefined;
  const lock = to.mode !== "replace" ? await lockOf(path, services.signal) : undefined;
  let draft: FileHandle | undefined;
  async function close(): Promise<void> {
    await draft?.close();
    await Promise.all([draftPath, mergedPath].map((each) => rm(each, { force: true })));
    await lock?.release();
  }

  try {
    const before = existsSync(path) ? await stat(path) : undefined;
    const keptSize = to.mode !== "replace" ? (before?.size ?? 0) : 0;
    const ids = appendIds(job, basename(path));
    const records = to.mode === "append" ? await readAppends(path, keptSize) : [];
    const earlier = records.filter(({ loadId }) => loadId === ids.loadId);
    const output = to.mode === "append" && outputIfAppended(earlier, to, load, recordsPath(path));
    if (output) {
      await close();
      return output;
    }
    if (keptSize > 0) await copyFile(path, draftPath, constants.COPYFILE_FICLONE);
    const file = await open(draftPath, "a+", before?.mode);
    draft = file;
    if (keptSize > 0 && (await file.read(Buffer.alloc(1), 0, 1, keptSize - 1)).buffer[0] !== 10) await file.write("\n");
    const format = await formatOf(to, keptSize > 0 ? path : undefined, load);
    let hasHead = keptSize > 0;
    const added: Item[] = [];
    async function write(): Promise<void> {
      const items = added.splice(0);
      const head = hasHead ? "" : format.head(load.names() ?? items.flatMap(({ row }) => Object.keys(row)));
      hasHead = true;
      await file.appendFile(head + items.map((item) => lineOf(item, format, key, tally)).join(""));
    }
    return {
      add: (row, { line }) => added.push(new Item(line, row)),
      write: async () => (added.length > 0 ? write() : undefined),
      flush: write,
      async commit() {
        const merges = key !== undefined && tally.written > 0;
        if (merges) {
          const merged = await open(mergedPath, "wx", before?.mode);
          await keepLastOfEachKey(() => readBack(to, draftPath, keptSize > 0), key, { file: merged, format, path })
            .then(() => merged.sync())
            .finally(() => merged.close());
        } else await file.sync();
        lock?.check();
        if (to.mode === "append" && tally.written > 0) {
          await saveAppends(path, [...records, { ...ids, output: tally.output, size: (await file.stat()).size }]);
        }
        await rename(merges ? mergedPath : draftPath, path);
        if (to.mode !== "append") await rm(recordsPath(path), { force: true });
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function lineOf({ line, row }: Item, format: FileFormat, key: string[] | undefined, tally: Tally): string {
  try {
    if (key) keyOf(row, key);
    const text = format.line(row);
    tally.written++;
    return text;
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    tally.refuse(line, error, row);
    return "";
  }
}

async function readBack(to: FileTarget, path: string, wasThere: boolean): Promise<Source> {
  if (!("csv" in to)) return openJsonLines(path, undefined, "spelling");
  const habits = wasThere ? { separator: to.separator } : { separator: to.separator ?? ",", headerLine: 1 };
  return openCsv(path, habits, [], () => undefined);
}

/** Rows that are added to a CSV file follow its header and separator. */
async function formatOf(to: FileTarget, appendedTo: string | undefined, load: Load): Promise<FileFormat> {
  if (!("csv" in to)) return jsonLinesFormat;
  const existing = appendedTo ? await openCsv(appendedTo, { separator: to.separator }, [], () => undefined) : undefined;
  existing?.close?.();
  const columns = existing?.names ?? to.columns;
  return csvFormat({ ...to, columns, separator: existing?.csv.separator ?? to.separator }, load.services.log);
}

/** Two loads at once would each copy the file without the other's rows. */
async function lockOf(path: string, signal: AbortSignal): Promise<{ check(): void; release(): Promise<void> }> {
  let lost: Error | undefined;
  const options = {
    realpath: false,
    stale: LOCK_STALE_MS,
    lockfilePath: besides(path, "lock"),
    onCompromised(error: Error): void {
      lost = error;
    },
  };
  for (;;) {
    try {
      const release = await lockfile.lock(path, options);
      return {
        check() {
          if (lost) throw lost;
        },
        release: async () => (lost ? undefined : release()),
      };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      await setTimeout(LOCK_RETRY_MS, undefined, { signal });
    }
  }
}
