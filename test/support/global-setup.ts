import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import type { TestProject } from "vitest/node";
import { temporalBinary } from "../../cli/dev/temporal-binary.ts";
import { freeTemporalPorts, TEMPORAL_SERVER_FLAGS } from "../../cli/dev/temporal-server.ts";
import { startPostgres } from "./private-servers.ts";

type Stop = () => Promise<void>;

/** Starts the servers that tests share, except those that TIDEGATE_TEST_POSTGRES and TIDEGATE_TEST_TEMPORAL name. */
export default async function startSharedServers(project: TestProject): Promise<Stop> {
  const starts = await Promise.allSettled([sharePostgres(), shareTemporal(project), shareConsole(project)]);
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
  if (process.env.TIDEGATE_TEST_TEMPORAL || !(await mayNeed("TIDEGATE_TEST_TEMPORAL", project))) return;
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

/** Built once for all test files, since Vite allows a project one build at a time. */
async function shareConsole(project: TestProject): Promise<Stop | undefined> {
  if (process.env.TIDEGATE_TEST_CONSOLE || !(await mayNeed("TIDEGATE_TEST_CONSOLE", project))) return;
  const folder = await mkdtemp(join(tmpdir(), "tidegate-console-"));
  const options = { cwd: project.config.root, preferLocal: true, env: { NODE_ENV: "production" } };
  await execa(options)`vite build console --outDir ${folder}`;
  process.env.TIDEGATE_TEST_CONSOLE = folder;
  return () => rm(folder, { recursive: true });
}

/** What is slow to set up is left out when tree-shaking shows that no chosen test can read its variable. */
async function mayNeed(variable: string, { vitest }: TestProject): Promise<boolean> {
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
    ({ outputFiles }) => outputFiles.some((file) => file.text.includes(variable)),
    // The test run itself reports a file that does not compile.
    () => true,
  );
}
