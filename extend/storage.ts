import type { z } from "zod";
import { carryVariables } from "../definitions/options/variables.ts";
import { type OptionsArgument, parseOptions } from "./extension-options.ts";
import { loadWithPeers, missingPeers, type Peers } from "./peers.ts";

/** What is known of a file without reading it. */
export interface FileInfo {
  bytes: number;
  modifiedAt: Date;
  /** When it last changed on this storage, if a copying tool can set `modifiedAt` to the original's time. */
  changedAt?: Date;
  isFolder?: boolean;
  /** The storage shows no file before its upload is complete, so `fileArrived` need not wait for it to stop changing. */
  isWhole?: boolean;
}

/** A file or a folder, as its folder lists it. */
export interface FolderEntry {
  name: string;
  isFolder: boolean;
}

/** One version of a file, open for reading. If the file changes meanwhile, reads give the old bytes or throw. */
export interface InputFile {
  /** As messages name it. */
  readonly path: string;
  readonly bytes: number;
  /** The whole file from its start, in pieces of at most a few MiB. It may be called more than once. */
  stream(): AsyncIterable<Uint8Array>;
  /** `length` bytes from `offset`, or fewer at the end of the file. */
  read(offset: number, length: number): Promise<Uint8Array>;
  close(): Promise<void>;
}

/** The next version of a file. Nobody sees any of it before `commit`. */
export interface DraftFile {
  /** Adds bytes at the end, and resolves when there is room for more. */
  write(bytes: Uint8Array): Promise<void>;
  /** Takes the file's place in one step. */
  commit(): Promise<void>;
  /** Called last, whatever happened. It removes a draft that was not committed. */
  close(): Promise<void>;
}

/** Keeps other loads away from a file. It must lapse if its worker dies. */
export interface FileLock {
  /** Throws if the lock has lapsed. */
  check(): void | Promise<void>;
  release(): Promise<void>;
}

/** A storage as one node or poll uses it. Every method but `locate` is given paths that `locate` gave. */
export interface StorageSession {
  /** The full form of a path, with `/` between folders. A full path stays as it is. */
  locate(path: string): string;
  /** Follows links, so that a file has one lock and one record of appends by whichever name it is written. */
  realPath?(path: string): Promise<string>;
  /** `undefined` if there is no such file. Any other trouble throws. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** `undefined` if there is no such file. Any other trouble throws. */
  open(path: string): Promise<InputFile | undefined>;
  /**
   * What is directly in a folder, in any order, or nothing if there is no such folder. `folder` ends in `/`. Names that
   * do not start with `prefix` may be left out. Without this, patterns are refused.
   */
  list?(folder: string, prefix: string): AsyncIterable<FolderEntry>;
  /** Begins an empty draft, and makes its folders if the storage has any. */
  create(path: string): Promise<DraftFile>;
  /** Begins a draft that holds the file's present bytes. Without this, they are read and written again. */
  createCopy?(path: string): Promise<DraftFile>;
  /** Does nothing if there is no such file. */
  remove(path: string): Promise<void>;
  /**
   * Waits for the lock, until the context's `signal` is aborted. Without this, appends and upserts are refused. If the
   * account or the server allows no locks, throw a `Refusal` of the kind `"forbidden"`: a replace then goes on without.
   */
  lock?(path: string): Promise<FileLock>;
  /** Called last, whatever happened. */
  close?(): Promise<void>;
}

/** What a storage is told of the node or poll that uses it. */
export interface StorageContext {
  /** The declaring file's folder. */
  directory: string;
  /** Aborted when the node must stop. */
  signal: AbortSignal;
  /** Reads a variable of the worker, and keeps its value out of logs and errors. */
  secret(name: string): string;
}

/** The module that `load` gives. */
export interface StorageDriver<Options> {
  connect(options: Options, context: StorageContext): StorageSession | Promise<StorageSession>;
}

/** What `defineStorage` takes. */
export interface StorageDefinition<Options, Input> {
  name: string;
  /** They are deployed and shown, so name a secret's variable and never hold its value. */
  options: z.ZodType<Options, Input>;
  /** Why a path cannot be one of this storage, and the fix. `check` asks too, for a path that is not a function. */
  pathFault?(path: string): string | undefined;
  /** Packages that users install themselves. `check` names any that is missing. */
  peers?: Peers;
  /** Called only on a worker, when a node uses the storage. */
  load(): Promise<StorageDriver<Options>>;
}

/** A place where files live: the `storage` of a sync's file, or of `fileArrived`. */
export interface Storage {
  readonly name: string;
  readonly options: unknown;
  pathFault(path: string): string | undefined;
  /** Which of its `peers` are not installed, and the fix. */
  missingPeers?(): string | undefined;
  connect(context: StorageContext): Promise<StorageSession>;
}

/**
 * Adds a kind of storage. It gives the function with which projects declare one.
 *
 * @example
 * export const bucket = defineStorage({
 *   name: "bucket",
 *   options: z.strictObject({ urlFrom: envNameSchema }),
 *   load: () => import("./run.js"),
 * });
 * // from: { csv: "orders.csv", storage: bucket({ urlFrom: "LAKE_URL" }) }
 */
export function defineStorage<Options, Input>(
  definition: StorageDefinition<Options, Input>,
): (...options: OptionsArgument<Input>) => Storage {
  const subject = `storage "${definition.name}"`;
  const missing = (): string | undefined => missingPeers(subject, definition.peers);
  const load = loadWithPeers(missing, async () => definition.load());
  return (...[given]) => {
    const options = parseOptions(subject, definition.options, given);
    const storage: Storage = {
      name: definition.name,
      options,
      pathFault: (path) => definition.pathFault?.(path),
      missingPeers: missing,
      connect: async (context) => (await load()).connect(options, context),
    };
    return carryVariables(storage, given ?? {}, definition.options);
  };
}
