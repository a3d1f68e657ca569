import { compute, type LoadedFormat, type NodeCall, Refusal, type StorageSession } from "../../../../extend.ts";
import { locate } from "../../../storages/paths.ts";
import { isPattern, Pattern } from "../../../storages/pattern.ts";
import { type DeclaredFile, declaredFile, nameFault, type SourceFile, type WrittenFile } from "./declare.ts";
import { gunzippingIfNeeded, gzipped, hasGzipName } from "./gzip.ts";

/** A file's path, with its storage connected and its format loaded. Close `session` when done. */
export interface Place {
  path: string;
  /** Only for a source whose path is one. */
  pattern?: Pattern | undefined;
  session: StorageSession;
  format: LoadedFormat;
  signal: AbortSignal;
}

export type FileCall = Pick<NodeCall<unknown>, "context" | "directory" | "services" | "job">;

export async function openPlace(file: DeclaredFile, use: "read" | "write", call: FileCall): Promise<Place> {
  const { context, directory } = call;
  const { signal } = call.services;
  const given = await compute(file.path, context);
  if (typeof file.path === "function") checkMembersIn(given, context.partition);
  const format = await file.format.load();
  const session = await file.storage.connect({ directory, signal, secret: context.secret });
  try {
    const path = locate(file.storage, session, given, use === "read" ? "file or pattern" : "one file");
    if (use === "read") {
      const pattern = isPattern(given) ? new Pattern(given, path) : undefined;
      return { path, pattern, session, format: file.format.gzip ? gunzippingIfNeeded(format) : format, signal };
    }
    const fault = nameFault(given, file.format);
    if (fault) throw new Refusal("invalid", fault);
    const realPath = (await session.realPath?.(path)) ?? path;
    return {
      path: realPath,
      session,
      format: file.format.gzip && hasGzipName(given) ? gzipped(format) : format,
      signal,
    };
  } catch (error) {
    await session.close?.();
    throw error;
  }
}

/** Members come from data, and one such as `*` or `a/../b` would make a path reach the files of others. */
function checkMembersIn(path: unknown, partition: Readonly<Record<string, string>>): void {
  for (const [dimension, member] of Object.entries(partition)) {
    const reachesOthers = isPattern(member) || member.split("/").some((part) => /^\.{0,2}$/.test(part));
    if (!reachesOthers || typeof path !== "string" || !path.includes(member)) continue;
    throw new Refusal("invalid", `With the ${dimension} "${member}", the path "${path}" could name others' files.`, {
      fix: "Rename the member, or replace its *, / and . where the path is made.",
    });
  }
}

export function isOnSameStorage(one: SourceFile | WrittenFile, other: SourceFile | WrittenFile): boolean {
  return JSON.stringify(declaredFile(one).storage) === JSON.stringify(declaredFile(other).storage);
}

/** A format tells what is wrong, and this adds in which file. */
export function inFile(path: string, error: unknown): unknown {
  if (!(error instanceof Error) || error.message.includes(path)) return error;
  if (!(error instanceof Refusal)) return new Error(`The file ${path} could not be read or written`, { cause: error });
  return new Refusal(error.kind, `${path}: ${error.message.replace(/\.$/, "")}.`, { fix: error.fix });
}

export function rethrowIn(path: string): (error: unknown) => never {
  return (error) => {
    throw inFile(path, error);
  };
}
