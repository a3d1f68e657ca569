import { join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { inThisProcess } from "../activities/nodes/project-code.ts";
import { checkProject } from "../cli/project-checks.ts";
import { loadProject } from "../definitions/load/load.ts";
import { scratchFolder } from "../definitions/load/scratch-folder.fixture.ts";
import { deploy } from "../operations/deploy/deploy.ts";
import { startEngine } from "./support/engine.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { temporalAddress } from "./support/servers.ts";

afterEach(() => vi.unstubAllEnvs());

test("a deploy and a worker that disagree about the environment, or a variable, run nothing and say why", async () => {
  const engine = await startEngine([], { worker: false });
  const folder = scratchFolder({
    "tidegate.config.ts": `import { config } from "tidegate"; export default config({ project: "${engine.project}" });`,
    "definitions/a.ts": `import { channel, environments, task } from "tidegate";
      const env = environments({ staging: { schema: "test" }, production: { schema: "sales" } });
      const script = "echo " + env.schema + "." + process.env.TABLE_NAME;
      export const load = task("load", { nodes: (node) => node.shell("run", { script }) });
      export const ops = channel("ops", { kind: "slack", urlEnv: "UNSET_OPS_URL" });`,
  });
  const loaded = (environment, table) => {
    vi.stubEnv("TABLE_NAME", table);
    return loadProject(folder, { environment });
  };
  const deployed = ({ manifest }, more = {}) =>
    deploy(engine.services, { manifest, actor: "test", schedules: false, ...more });
  const [staging, production, otherTable] = [
    await loaded("staging", "orders"),
    await loaded("production", "orders"),
    await loaded("production", "refunds"),
  ];

  await deployed(staging);
  await expect(deployed(production)).rejects.toThrow('is deployed with the environment "staging"');
  await deployed(production, { changeEnvironment: true });
  expect((await deployed(production)).changed).toBe(false);
  onTestFinished(async () => void (await deployed(engine.compiled([]), { changeEnvironment: true })));

  const env = { ...NO_SETTINGS, DATABASE_URL: engine.databaseUrl, TEMPORAL_ADDRESS: temporalAddress() };
  const main = join(import.meta.dirname, "../cli/main.ts");
  const words = ["--import", "tsx", main, "--project", folder, "worker", "--env", "staging"];
  const refused = execa("node", words, { env, reject: false });
  vi.stubEnv("DATABASE_URL", engine.databaseUrl);
  vi.stubEnv("TIDEGATE_ENV", "production");
  expect(await checkProject(folder)).toMatchObject([
    { status: "failed", detail: 'UNSET_OPS_URL is not set. It is named by channel "ops".' },
    { status: "failed", detail: expect.stringMatching(/read TABLE_NAME, .* differ .* node "load\/run"\.$/) },
  ]);
  expect(await refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/UNSET_OPS_URL is not set.*is deployed with the environment "production"/s),
  });

  let code = otherTable;
  await engine.startWorker({ code: () => inThisProcess(code) });
  const id = await engine.run("load", "2027-03-01");
  const reason = async () => (await engine.nodes(id)).run?.reason;
  await expect.poll(reason).toContain("its declarations read TABLE_NAME");
  code = staging;
  await expect.poll(reason).toContain('A worker has the environment "staging"');
  code = production;
  await engine.reaches("load", ["succeeded"]);
});
