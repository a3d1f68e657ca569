import { Refusal, type Storage, type StorageSession } from "../../extend.ts";

/** Why a storage cannot have this path, and the fix. */
export function pathFault(storage: Storage, path: string): string | undefined {
  const fault = storage.pathFault(path);
  return fault && `"${path.replace(/(?<=:\/\/?[^/:]*:).*(?=@)/, "[redacted]")}" ${fault}`;
}

/** The full form of a path that a user gave. */
export function locate(storage: Storage, session: StorageSession, path: unknown): string {
  if (typeof path !== "string" || path === "") {
    throw new Refusal("invalid", `A file's path is ${JSON.stringify(path)}.`, {
      fix: "Have its function return text.",
    });
  }
  const fault = pathFault(storage, path);
  if (fault) throw new Refusal("invalid", fault);
  return session.locate(path);
}
