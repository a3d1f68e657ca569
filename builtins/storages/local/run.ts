import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { copyFile, mkdir, open, opendir, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { DraftFile, FolderEntry, InputFile, StorageContext, StorageSession } from "../../../extend.ts";
import { changedWhileRead, hiddenBeside, notAFile } from "../paths.ts";
import { lockFile } from "./lock.ts";

const PIECE_BYTES = 64 * 1024;

export function connect(_options: unknown, { directory, signal }: StorageContext): StorageSession {
  return {
    locate: (path) => resolve(directory, path),
    realPath: async (path) => (await unlessMissing(realpath(path))) ?? path,
    async stat(path) {
      const info = await unlessMissing(stat(path));
      return (
        info && {
          bytes: info.size,
          modifiedAt: info.mtime,
          changedAt: new Date(info.ctimeMs),
          isFolder: info.isDirectory(),
        }
      );
    },
    list,
    open: openInput,
    create: (path) => createDraft(path, false),
    createCopy: (path) => createDraft(path, true),
    remove: (path) => rm(path, { force: true }),
    async lock(path) {
      await mkdir(dirname(path), { recursive: true });
      return lockFile(path, hiddenBeside(path, "lock"), signal);
    },
  };
}

async function* list(folder: string, prefix: string): AsyncGenerator<FolderEntry> {
  for await (const entry of (await unlessMissing(opendir(folder))) ?? []) {
    if (!entry.name.startsWith(prefix)) continue;
    const target = entry.isSymbolicLink() ? await unlessMissing(stat(folder + entry.name)) : entry;
    yield { name: entry.name, isFolder: target?.isDirectory() ?? false };
  }
}

async function openInput(path: string): Promise<InputFile | undefined> {
  const handle = await unlessMissing(open(path));
  if (!handle) return undefined;
  const opened = await handle.stat();
  if (opened.isDirectory()) {
    await handle.close();
    throw notAFile(path);
  }

  const readAt = async (offset: number, length: number): Promise<Uint8Array> => {
    // A named pipe has no positions.
    const position = opened.isFile() ? offset : null;
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
  const checkUnchanged = async (): Promise<void> => {
    const now = await handle.stat();
    if (opened.isFile() && (now.size !== opened.size || now.mtimeMs !== opened.mtimeMs)) throw changedWhileRead(path);
  };
  return {
    path,
    bytes: opened.size,
    async *stream() {
      let offset = 0;
      let next = readAt(offset, PIECE_BYTES);
      for (let piece = await next; piece.length > 0; piece = await next) {
        offset += piece.length;
        // The disk works on the next piece while this one is parsed.
        next = readAt(offset, PIECE_BYTES);
        next.catch(() => undefined);
        yield piece;
      }
      await checkUnchanged();
    },
    async read(offset, length) {
      const bytes = await readAt(offset, Math.max(0, Math.min(length, opened.size - offset)));
      await checkUnchanged();
      return bytes;
    },
    close: () => handle.close(),
  };
}

/** The draft is a hidden file in the same folder, so that a rename can put it in place. */
async function createDraft(path: string, isCopy: boolean): Promise<DraftFile> {
  const before = await unlessMissing(stat(path));
  if (before && !before.isFile()) throw notAFile(path);
  await mkdir(dirname(path), { recursive: true });
  const draftPath = hiddenBeside(path, `${randomUUID()}.part`);
  if (isCopy) await copyFile(path, draftPath, constants.COPYFILE_FICLONE);
  const handle = await open(draftPath, "a", before?.mode);
  return {
    write: (bytes) => handle.appendFile(bytes),
    async commit() {
      await handle.sync();
      await rename(draftPath, path);
    },
    async close() {
      await handle.close();
      await rm(draftPath, { force: true });
    },
  };
}

async function unlessMissing<Result>(pending: Promise<Result>): Promise<Result | undefined> {
  try {
    return await pending;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
