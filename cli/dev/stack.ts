import { realpathSync } from "node:fs";
import { isProject } from "../../definitions/load/load.ts";
import type { Fault } from "../../definitions/options/faults.ts";
import { temporalSettings } from "../../temporal/connection.ts";
import type { Cli } from "../cli.ts";
import { lockStateFolder } from "./lock.ts";
import { availablePort } from "./port.ts";
import { startServers } from "./servers.ts";
import { makeStateFolder, projectToken, publishAddresses } from "./state.ts";

const HOST = "127.0.0.1";
const SERVER_POOL_SIZE = 10;

export interface DevOptions {
  port: number;
  schedules: boolean;
  /** The address of the database in DATABASE_URL, to use it although `dev` did not make it. */
  adopt?: string | undefined;
}

export interface DevStack {
  url: string;
  /** Signs in too, unless the token is the user's own. */
  consoleUrl: string;
  temporalUi: string | null;
  faults(): Fault[];
  /** Resolves, with the cause, if an embedded server or the worker dies. */
  lost: Promise<unknown>;
  stop(): Promise<void>;
}

/** Starts the servers, a worker and the API for one project. If it fails, the process must exit to clean up. */
export async function startStack(cli: Cli, { port: wantedPort, schedules, adopt }: DevOptions): Promise<DevStack> {
  // The loader has the words for a folder that is no project, and nothing should be written into one.
  if (!isProject(cli.project)) await cli.load();
  const project = realpathSync(cli.project);
  const stateFolder = await makeStateFolder(project);
  const { socketFolder } = await lockStateFolder(stateFolder);
  const port = await availablePort(wantedPort, HOST);
  const ownToken = process.env.TIDEGATE_TOKEN;
  const adminToken = ownToken || (await projectToken(stateFolder));

  const [servers, { openServices }, { startApi }, { deployOnSave }, { describeDatabase }] = await Promise.all([
    startServers(stateFolder, socketFolder),
    import("../../operations/runtime/services.ts"),
    import("../../api/server.ts"),
    import("./deploy-on-save.ts"),
    import("../../operations/runtime/installation.ts"),
  ]);
  const { TEMPORAL_NAMESPACE } = process.env;
  // It takes the database's own address, so that a command from the shell's history cannot adopt another.
  const adopts = adopt !== undefined && adopt === (await describeDatabase(servers.databaseUrl)).address;
  const services = await openServices({
    databaseUrl: servers.databaseUrl,
    poolSize: servers.databaseIsEmbedded ? 1 : SERVER_POOL_SIZE,
    opener: servers.databaseIsEmbedded || adopts ? "adopting dev" : "dev",
    temporalIsEmbedded: servers.temporal !== undefined,
    // Keys and certificates in the environment are meant for some other server than the embedded one.
    temporal: temporalSettings(
      servers.temporal ? { TEMPORAL_ADDRESS: servers.temporal.address, TEMPORAL_NAMESPACE } : process.env,
    ),
    publicUrl: `http://${HOST}:${port}`,
  });
  await services.temporal.ensureReachable();
  const definitions = await deployOnSave(cli, services, { project, schedules });
  const temporalUiUrl = servers.temporal?.uiUrl;
  const api = await startApi(services, { port, host: HOST, adminToken, temporalUiUrl, faults: definitions.faults });
  const addresses = { url: api.url, temporalUi: temporalUiUrl ?? null };
  await publishAddresses(stateFolder, { ...addresses, installation: services.store.installation.id });

  return {
    ...addresses,
    consoleUrl: ownToken ? `${api.url}/` : `${api.url}/#token=${adminToken}`,
    faults: definitions.faults,
    lost: Promise.race([servers.lost, definitions.failed]),
    async stop(): Promise<void> {
      await Promise.all([api.close(), definitions.stop()]);
      await services.close();
      await servers.stop();
    },
  };
}
