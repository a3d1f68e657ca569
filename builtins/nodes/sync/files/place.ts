import { posix } from "node:path";
import { compute, type LoadedFormat, type NodeCall, Refusal, type StorageSession } from "../../../../extend.ts";
import { locate } from "../../../storages/paths.ts";
import { type DeclaredFile, nameFault } from "./declare.ts";

/** A file's path, with its storage connected and its format loaded. Close `session` when done. */
export interface Place {
  path: string;
  session: StorageSession;
  format: LoadedFormat;
  signal: AbortSignal;
}

export type FileCall = Pick<NodeCall<unknown>, "context" | "directory" | "services" | "job">;

export async function openPlace(file: DeclaredFile, use: "read" | "write", call: FileCall): Promise<Place> {
  const { context, directory } = call;
  const { signal } = call.services;
  const given = await compute(file.path, context);
  const format = await file.format.load();
  const session = await file.storage.connect({ directory, signal, secret: context.secret });
  try {
    const path = locate(file.storage, session, given);
    if (use === "read") return { path, session, format, signal };
    const fault = nameFault(given, file.format);
    if (fault) throw new Refusal("invalid", fault);
    return { path: (await session.realPath?.(path)) ?? path, session, format, signal };
  } catch (error) {
    await session.close?.();
    throw error;
  }
}

export function hiddenBeside(path: string, suffix: string): string {
  const name = posix.basename(path);
  return `${path.slice(0, -name.length)}.${name}.${suffix}`;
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
