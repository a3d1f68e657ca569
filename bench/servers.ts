// The private Temporal and PostgreSQL servers that every side of the benchmark shares.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { createDatabase, startPostgres, startTemporal } from "../test/support/servers.ts";

export interface Servers {
  address: string;
  client: Client;
  newDatabase(): Promise<string>;
  newFolder(): string;
  stop(): Promise<void>;
}

export async function startServers(): Promise<Servers> {
  const [temporal, postgres] = await Promise.all([startTemporal(), startPostgres()]);
  const { address } = temporal;
  const connection = await Connection.connect({ address });
  const folder = mkdtempSync(join(tmpdir(), "tidegate-bench-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return {
    address,
    client: new Client({ connection }),
    newDatabase: () => createDatabase(postgres.url),
    newFolder: () => mkdtempSync(join(folder, "project-")),
    async stop() {
      await connection.close();
      await Promise.all([temporal.stop(), postgres.stop()]);
    },
  };
}
