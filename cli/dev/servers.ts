import { join } from "node:path";
import { Refusal } from "../../rules/refusal.ts";
import { startEmbeddedDatabase } from "./database.ts";
import { freeTemporalPorts, spawnTemporal, type TemporalServer } from "./temporal-server.ts";

export interface DevServers {
  databaseUrl: string;
  databaseIsEmbedded: boolean;
  /** Absent when TEMPORAL_ADDRESS names a server. */
  temporal: TemporalServer | undefined;
  /** Resolves if an embedded server ends, which is a fault unless it was stopped. */
  lost: Promise<Refusal>;
  stop(): Promise<void>;
}

/** Starts, side by side, whichever of PostgreSQL and Temporal the environment does not name. */
export async function startServers(stateFolder: string, socketFolder: string): Promise<DevServers> {
  const { DATABASE_URL = "", TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE } = process.env;
  const [database, temporal] = await Promise.all([
    DATABASE_URL ? undefined : startEmbeddedDatabase(join(stateFolder, "postgres"), socketFolder),
    TEMPORAL_ADDRESS ? undefined : startTemporal(join(stateFolder, "temporal.db"), TEMPORAL_NAMESPACE || "default"),
  ]);
  const embedded = [database, temporal].filter((server) => server !== undefined);
  return {
    databaseUrl: database?.url ?? DATABASE_URL,
    databaseIsEmbedded: database !== undefined,
    temporal,
    lost: Promise.race(
      embedded.map(async (server) => {
        const name = server === database ? "database" : "Temporal server";
        return new Refusal("unavailable", `The embedded ${name} stopped. ${await server.exited}`, {
          fix: "Start tidegate dev again: its state is kept.",
        });
      }),
    ),
    async stop(): Promise<void> {
      await Promise.all(embedded.map((server) => server.stop()));
    },
  };
}

async function startTemporal(dbFilename: string, namespace: string): Promise<TemporalServer> {
  const server = await spawnTemporal({ ...(await freeTemporalPorts()), dbFilename, namespace });
  await server.ready;
  return server;
}
