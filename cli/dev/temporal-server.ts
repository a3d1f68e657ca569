import { basename, dirname } from "node:path";
import getPort from "get-port";
import { type ServerProcess, spawnServer } from "./server-process.ts";
import { temporalBinary } from "./temporal-binary.ts";

const HOST = "127.0.0.1";
const PROBE_TIMEOUT_MS = 5_000;

/** Both spare a round trip through a task queue. */
export const TEMPORAL_SERVER_FLAGS = [
  "system.enableActivityEagerExecution=true",
  "system.enableEagerWorkflowStart=true",
].flatMap((setting) => ["--dynamic-config-value", setting]);

export interface TemporalPorts {
  port: number;
  uiPort: number;
}

export interface TemporalServer extends ServerProcess {
  address: string;
  uiUrl: string;
}

export async function freeTemporalPorts(): Promise<TemporalPorts> {
  return {
    port: await getPort({ host: HOST }),
    uiPort: await getPort({ host: HOST }),
  };
}

/** Starts Temporal's dev server with its Web UI. Await `ready` before using it. */
export async function spawnTemporal(
  options: TemporalPorts & { dbFilename: string; namespace: string },
): Promise<TemporalServer> {
  const { port, uiPort, dbFilename, namespace } = options;
  const uiUrl = `http://${HOST}:${uiPort}`;
  const server = spawnServer({
    name: "The Temporal dev server",
    program: await temporalBinary(),
    args: [
      ...["server", "start-dev", "--ip", HOST, "--port", `${port}`, "--ui-port", `${uiPort}`],
      ...["--db-filename", basename(dbFilename), "--namespace", namespace, "--log-level", "error"],
      ...TEMPORAL_SERVER_FLAGS,
    ],
    // The server reads the file's name as a URI, so a "#", "?" or "%" in a whole path would lead it elsewhere.
    spawn: { cwd: dirname(dbFilename) },
    // SQLite has committed all that the server acknowledged, and a polite stop only adds seconds of draining.
    stopSignal: "SIGKILL",
    // The UI answers this from the server, so one request tests both.
    async probe(): Promise<void> {
      const response = await fetch(`${uiUrl}/api/v1/namespaces/${encodeURIComponent(namespace)}`, {
        signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
      });
      const body = await response.text();
      if (!response.ok) throw new Error(body);
    },
  });
  return { ...server, address: `${HOST}:${port}`, uiUrl };
}
