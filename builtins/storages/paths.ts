import { posix } from "node:path";
import { Refusal, type Storage, type StorageSession } from "../../extend.ts";
import { isPattern, patternFault } from "./pattern.ts";

/** Only a sync's source may be a pattern. */
export type PathUse = "one file" | "file or pattern";

/** Why a storage cannot have this path, and the fix. */
export function pathFault(storage: Storage, path: string, use: PathUse = "one file"): string | undefined {
  let fault = storage.pathFault(path);
  if (isPattern(path)) fault ??= use === "one file" ? "is a pattern. Name one file." : patternFault(path);
  return fault && `"${path.replace(/(?<=:\/\/?[^/:]*:).*(?=@)/, "[redacted]")}" ${fault}`;
}

/** The full form of a path that a user gave. */
export function locate(storage: Storage, session: StorageSession, path: unknown, use?: PathUse): string {
  if (typeof path !== "string" || path === "") {
    throw new Refusal("invalid", `A file's path is ${JSON.stringify(path)}.`, {
      fix: "Have its function return text.",
    });
  }
  const fault = pathFault(storage, path, use);
  if (fault) throw new Refusal("invalid", fault);
  return session.locate(path);
}

export function hiddenBeside(path: string, suffix: string): string {
  const name = posix.basename(path);
  return `${path.slice(0, -name.length)}.${name}.${suffix}`;
}

export function notAFile(path: string): Refusal {
  return new Refusal("invalid", `${path} is a folder or a device, not a file.`, { fix: "Give a file's path." });
}

export function changedWhileRead(path: string): Refusal {
  return new Refusal("conflict", `${path} changed while it was read.`, {
    fix: "Wait until it is whole, for example with fileArrived.",
  });
}
