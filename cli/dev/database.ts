import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { Refusal } from "../../rules/refusal.ts";
import { makeSocketFolder } from "./socket-folder.ts";

export interface EmbeddedDatabase {
  /** Serves one connection at a time: open it with a pool of 1. */
  url: string;
  /** Resolves, with the cause, when the database has gone. */
  exited: Promise<string>;
  stop(): Promise<void>;
}

/**
 * Starts PGlite, in memory unless given a folder. It has a thread of its own, so that its queries never hold up the
 * worker and it cannot outlive this process.
 */
export async function startEmbeddedDatabase(dataDir?: string, socketParent?: string): Promise<EmbeddedDatabase> {
  // The socket has no password: its folder is its only guard.
  const folder = makeSocketFolder(socketParent);
  const thread = new Worker(new URL("./database-thread.js", import.meta.url), {
    workerData: { dataDir, socket: join(folder.path, ".s.PGSQL.5432") },
    execArgv: [],
  });
  const listening = new Promise<void>((resolve) => thread.once("message", () => resolve()));
  const exited = once(thread, "exit")
    .then(
      ([code]) => `Its thread ended with code ${code}.`,
      (error: Error) => `${error.message}`,
    )
    .finally(folder.remove);

  const failure = await Promise.race([listening, exited]);
  if (failure !== undefined) {
    throw new Refusal("unavailable", `The embedded database did not start: ${failure}`, {
      fix: "If its files are damaged, remove .tidegate/ to start afresh. Or name a server in DATABASE_URL.",
    });
  }
  return {
    url: `postgres://postgres@localhost:5432/postgres?host=${encodeURIComponent(folder.path)}`,
    exited,
    async stop(): Promise<void> {
      thread.postMessage("stop");
      await exited;
    },
  };
}
