import { type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../rules/refusal.ts";
import { type Duration, readDuration } from "../duration.ts";
import type { PollContext } from "./poll.ts";

export interface FileArrivedOptions {
  /** The period's file, relative to the declaring file. */
  path(context: PollContext): string;
  /** A file that the sender writes last. Without it, the file has arrived once it has stopped changing. */
  marker?(path: string): string;
  /** How long the file must have been left alone. Default: one minute. */
  stableFor?: Duration;
}

export type ArrivedFile = { path: string; bytes: number; modifiedAt: string };

/** A poll's `check` that finds a file once it is whole. A file that is replaced is found again. */
export function fileArrived(options: FileArrivedOptions): (context: PollContext) => ArrivedFile | undefined {
  const { stableFor = "1m" } = options;
  const stableForMs = readDuration(String(stableFor));
  if (stableForMs === undefined) {
    throw new Refusal("invalid", `fileArrived: stableFor "${stableFor}" is not a duration.`, {
      fix: 'Write one like "90s" or "2m".',
    });
  }
  const statOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

  return (context) => {
    const path = resolve(context.directory, options.path(context));
    const file = statOf(path);
    if (!file) return undefined;
    // Copying tools set the time of modification to the original's, but cannot set the time of change.
    const stable = Date.now() - Math.floor(file.ctimeMs) >= stableForMs;
    if (options.marker) {
      const marker = statOf(resolve(context.directory, options.marker(path)));
      // A marker from before the last change may be that of an earlier delivery.
      if (!marker || (marker.ctimeMs < file.ctimeMs && !stable)) return undefined;
    } else if (file.isDirectory()) {
      throw new Refusal("invalid", `${path} is a folder, which does not show whether its files are whole.`, {
        fix: "Give fileArrived a marker.",
      });
    } else if (!stable || file.size === 0) {
      return undefined;
    }
    return { path, bytes: file.size, modifiedAt: file.mtime.toISOString() };
  };
}
