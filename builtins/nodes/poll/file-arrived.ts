import {
  carryVariables,
  type Duration,
  type FileInfo,
  Refusal,
  readDuration,
  type Storage,
  type StorageSession,
} from "../../../extend.ts";
import { localDisk } from "../../storages/local/storage.ts";
import { locate } from "../../storages/paths.ts";
import type { PollContext } from "./declare.ts";
import { sessionSharer } from "./shared-session.ts";

/** What `fileArrived` takes. */
export interface FileArrivedOptions {
  /** The period's file, relative to the declaring file. */
  path(context: PollContext): string;
  /** Where the file lives. Default: the worker's disk. */
  storage?: Storage;
  /** A file that the sender writes last. Without it, the file has arrived once it has stopped changing. */
  marker?(path: string): string;
  /** How long the file must have been left alone. Default: one minute, or no time on a storage such as S3. */
  stableFor?: Duration;
}

/** The payload of an occurrence that `fileArrived` found. */
export type ArrivedFile = { path: string; bytes: number; modifiedAt: string };

/** A poll's `check` that finds a file once it is whole. A file that is replaced is found again. */
export function fileArrived(options: FileArrivedOptions): (context: PollContext) => Promise<ArrivedFile | undefined> {
  const { stableFor = "1m", storage = localDisk() } = options;
  const missing = storage.missingPeers?.();
  if (missing) throw new Refusal("invalid", `fileArrived: ${missing}`);
  const stableForMs = readDuration(String(stableFor));
  if (stableForMs === undefined) {
    throw new Refusal("invalid", `fileArrived: stableFor "${stableFor}" is not a duration.`, {
      fix: 'Write one like "90s" or "2m".',
    });
  }

  const look = async (session: StorageSession, context: PollContext): Promise<ArrivedFile | undefined> => {
    const path = locate(storage, session, options.path(context));
    const markerPath = options.marker && locate(storage, session, options.marker(path));
    const file = await session.stat(path);
    if (!file) return undefined;
    const isStable = Date.now() - changeTime(file) >= stableForMs;
    const needsNoWait = file.isWhole && options.stableFor === undefined;
    if (markerPath) {
      const marker = await session.stat(markerPath);
      // A marker from before the last change may be that of an earlier delivery.
      if (!marker || (changeTime(marker) < changeTime(file) && !isStable)) return undefined;
    } else if (file.isFolder) {
      throw new Refusal("invalid", `${path} is a folder, which does not show whether its files are whole.`, {
        fix: "Give fileArrived a marker.",
      });
    } else if (!(isStable || needsNoWait) || file.bytes === 0) {
      return undefined;
    }
    return { path, bytes: file.bytes, modifiedAt: file.modifiedAt.toISOString() };
  };

  const withSession = sessionSharer(storage);
  return carryVariables((context) => withSession(context, (session) => look(session, context)), options);
}

function changeTime({ changedAt, modifiedAt }: FileInfo): number {
  return (changedAt ?? modifiedAt).getTime();
}
