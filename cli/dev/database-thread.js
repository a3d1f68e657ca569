// JavaScript, checked by tsc, because a thread does not inherit the TypeScript loader when run from source.
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";

// More than one, since a client that reconnects can arrive before its old socket is seen to close.
const MAX_CONNECTIONS = 4;

/**
 * Made aside and moved into place, so that a kill during the first start leaves no half-made database.
 * @param {string} dataDir
 * @returns {Promise<void>}
 */
async function createDataDir(dataDir) {
  const unfinished = `${dataDir}.new`;
  await rm(unfinished, { recursive: true, force: true });
  await (await PGlite.create(unfinished)).close();
  await rename(unfinished, dataDir);
}

/** @type {{ dataDir?: string, socket: string }} */
const { dataDir, socket } = workerData;
if (dataDir && !existsSync(dataDir)) await createDataDir(dataDir);
const db = await PGlite.create(dataDir);
const server = new PGLiteSocketServer({ db, path: socket, maxConnections: MAX_CONNECTIONS });
await server.start();

parentPort?.once("message", async () => {
  await server.stop();
  await db.close();
  process.exit();
});
parentPort?.postMessage("listening");
