import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// A socket's whole path may hold about 100 bytes, which rules out the project's folder and a deep TMPDIR.
const MAX_TMPDIR_BYTES = 50;

export interface SocketFolder {
  path: string;
  remove(): void;
}

/** A folder for Unix sockets that only the owner can enter. It is removed, at the latest, when this process exits. */
export function makeSocketFolder(parent?: string): SocketFolder {
  const temporary = Buffer.byteLength(tmpdir()) <= MAX_TMPDIR_BYTES ? tmpdir() : "/tmp";
  const path = mkdtempSync(join(parent ?? temporary, "tidegate-"));
  function remove(): void {
    process.off("exit", remove);
    rmSync(path, { recursive: true, force: true });
  }
  process.once("exit", remove);
  return { path, remove };
}
