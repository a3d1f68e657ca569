import { build } from "esbuild";
import type { TestProject } from "vitest/node";
import { temporalBinary } from "../../cli/dev/temporal-binary.ts";
import { freeTemporalPorts, TEMPORAL_SERVER_FLAGS } from "../../cli/dev/temporal-server.ts";
import { startPostgres } from "./private-servers.ts";

type Stop = () => Promise<void>;

/** Starts the servers that tests share, except those that TIDEGATE_TEST_POSTGRES and TIDEGATE_TEST_TEMPORAL name. */
export default async function startSharedServers(project: TestProject): Promise<Stop> {
  const starts = await Promise.allSettled([sharePostgres(), shareTemporal(project)]);
  const stopAll = async (): Promise<void> => {
    await Promise.all(starts.map((start) => start.status === "fulfilled" && start.value?.()));
  };
  const failed = starts.find((start) => start.status === "rejected");
  if (!failed) return stopAll;
  await stopAll();
  throw failed.reason;
}

async function sharePostgres(): Promise<Stop | undefined> {
  if (process.env.TIDEGATE_TEST_POSTGRES) return;
  const server = await startPostgres({ fsync: "off", max_connections: "300" });
  process.env.TIDEGATE_TEST_POSTGRES = server.url;
  return server.stop;
}

async function shareTemporal(project: TestProject): Promise<Stop | undefined> {
  if (process.env.TIDEGATE_TEST_TEMPORAL || !(await mayNeedTemporal(project))) return;
  const { TestWorkflowEnvironment } = await import("@temporalio/testing");
  const ports = await freeTemporalPorts();
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      ...ports,
      ui: true,
      executable: { type: "existing-path", path: await temporalBinary() },
      extraArgs: TEMPORAL_SERVER_FLAGS,
      log: { format: "pretty", level: "never" },
      startupTimeout: "2 minutes",
    },
  });
  process.env.TIDEGATE_TEST_TEMPORAL = environment.address;
  process.env.TIDEGATE_TEST_TEMPORAL_UI = `http://127.0.0.1:${ports.uiPort}`;
  return () => environment.teardown();
}

/** Temporal is slow to start, so it is left out when tree-shaking shows that no chosen test can ask for it. */
async function mayNeedTemporal({ vitest }: TestProject): Promise<boolean> {
  if (vitest.config.watch) return true;
  return build({
    entryPoints: vitest.state.getPaths(),
    bundle: true,
    packages: "external",
    format: "esm",
    outdir: "unwritten",
    write: false,
    logLevel: "silent",
  }).then(
    ({ outputFiles }) => outputFiles.some((file) => file.text.includes("TIDEGATE_TEST_TEMPORAL")),
    // The test run itself reports a file that does not compile.
    () => true,
  );
}
