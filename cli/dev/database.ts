import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { Refusal } from "../../rules/refusal.ts";

const SOCKET_FILE = ".s.PGSQL.5432";
const SOCKET_FOLDER_PREFIX = "tidegate-socket-";
// A socket's whole path may hold about 100 bytes, which rules out the project's folder and a deep TMPDIR.
const LONGEST_TMPDIR_BYTES = 60;

export interface EmbeddedDatabase {
  /** Takes one connection at a time: open it with a pool of 1. */
  url: string;
  socketFolder: string;
  /** Resolves, with the cause, when the database has gone. */
  exited: Promise<string>;
  stop(): Promise<void>;
}

/**
 * Starts PGlite, in memory unless given a folder. It has a thread of its own, so that its queries never hold up the
 * worker and it cannot outlive this process.
 */
export async function startEmbeddedDatabase(dataDir?: string): Promise<EmbeddedDatabase> {
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_TMPDIR_BYTES ? tmpdir() : "/tmp";
  // The socket has no password. What guards it is that only the owner can enter a folder made by mkdtemp.
  const socketFolder = await mkdtemp(join(parent, SOCKET_FOLDER_PREFIX));
  const removeSocket = (): void => rmSync(socketFolder, { recursive: true, force: true });
  process.once("exit", removeSocket);

  const thread = new Worker(new URL("./database-thread.js", import.meta.url), {
    workerData: { dataDir, socket: join(socketFolder, SOCKET_FILE) },
    execArgv: [],
  });
  const exited = once(thread, "exit")
    .then(
      ([code]) => `Its thread ended with code ${code}.`,
      (error: Error) => error.message,
    )
    .finally(() => {
      process.off("exit", removeSocket);
      removeSocket();
    });

  const failure = await Promise.race([
    new Promise<void>((listening) => thread.once("message", () => listening())),
    exited,
  ]);
  if (failure !== undefined) {
    throw new Refusal("unavailable", `The embedded database did not start: ${failure}`, {
      fix: "If its files are damaged, remove .tidegate/ to start afresh. Or name a server in DATABASE_URL.",
    });
  }
  return {
    url: `postgres://postgres@localhost:5432/postgres?host=${encodeURIComponent(socketFolder)}`,
    socketFolder,
    exited,
    async stop(): Promise<void> {
      thread.postMessage("stop");
      await exited;
    },
  };
}
