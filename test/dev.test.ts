import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeFiles } from "../definitions/load/scratch-folder.fixture.ts";
import { startDev } from "./support/dev-process.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { createDatabase, temporalAddress } from "./support/servers.ts";

const MAIN = join(import.meta.dirname, "../cli/main.ts");
const DEFINITION = "definitions/note.ts";

/** A task that writes `word` to a file named for its period. */
const noteTask = (word, options = "") => `import { writeFileSync } from "node:fs";
import { schedule, task } from "tidegate";
export const note = task("note", {
  on: schedule("daily", { every: "day", at: "02:00" }), ${options}
  run: ({ period }) => writeFileSync(import.meta.dirname + "/../" + period.key, "${word}"),
});`;

const command = (project, ...words) => ["--import", "tsx", MAIN, "--project", project, ...words];
const dev = (project, env) => startDev(["node", ...command(project, "dev", "--port", "0", "--json")], { env });
const refusal = (project, words, env) =>
  execa("node", command(project, "dev", ...words), { env: { ...NO_SETTINGS, ...env }, reject: false });
/** The embedded Temporal server and its watchdog both have the UI's port among their arguments. */
async function serversOf({ temporalUi }) {
  const { stdout } = await execa`ps -A -ww -o args=`;
  return stdout.split("\n").filter((line) => line.includes(`--ui-port ${new URL(temporalUi).port} `));
}

function client(project, { url }, token = readFileSync(join(project, ".tidegate/token"), "utf8")) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const runs = async (query = "") => (await (await fetch(`${url}/v1/runs${query}`, { headers })).json()).items;
  async function run(period) {
    const body = JSON.stringify({ period });
    const response = await fetch(`${url}/v1/tasks/note/runs`, { method: "POST", headers, body });
    expect(response.ok, await response.text()).toBe(true);
    await expect.poll(async () => (await runs(`?period=${period}`))[0]?.status).toBe("succeeded");
    return readFileSync(join(project, period), "utf8");
  }
  return { runs, run };
}

test("on embedded servers, state survives kill -9 and Ctrl-C, and neither leaves a process", async () => {
  // Deeper than a socket's path may be.
  const project = join(scratchFolder(), "a folder with a long name ".repeat(5).trim());
  writeFiles(project, { [DEFINITION]: noteTask("first") });
  const lock = join(project, ".tidegate/lock");

  const first = await dev(project);
  expect(first).toMatchObject({ schedules: false, faults: [], console: expect.stringContaining("/#token=") });
  expect((await fetch(first.temporalUi)).status).toBe(200);
  expect(await client(project, first).run("2020-01-01")).toBe("first");
  const firstSockets = readlinkSync(lock);
  expect(statSync(firstSockets).mode & 0o777).toBe(0o700);
  expect(statSync(join(project, ".tidegate/token")).mode & 0o777).toBe(0o600);
  expect(await refusal(project, ["--port", "0"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("already running"),
  });

  expect(await serversOf(first)).not.toEqual([]);
  await first.signal("SIGKILL");
  await expect.poll(() => serversOf(first)).toEqual([]);
  const second = await dev(project);
  expect(second.console.split("#")[1]).toBe(first.console.split("#")[1]);
  expect(await client(project, second).run("2020-01-02")).toBe("first");

  const secondSockets = readlinkSync(lock);
  expect(await second.signal("SIGINT")).toMatchObject({ exitCode: 0 });
  await expect.poll(() => serversOf(second)).toEqual([]);
  expect([firstSockets, secondSockets].filter(existsSync)).toEqual([]);
  const kept = readdirSync(join(project, ".tidegate")).filter((name) => !name.startsWith("temporal.db-"));
  expect(kept).toEqual([".gitignore", "postgres", "temporal.db", "token"]);

  const third = await dev(project);
  expect((await client(project, third).runs()).map((run) => run.status)).toEqual(["succeeded", "succeeded"]);
  expect(await third.signal("SIGHUP")).toMatchObject({ exitCode: 0 });
});

test("on named servers, a good save deploys, and a faulty one leaves the last good version running", async () => {
  const token = "a-token-that-must-never-be-printed";
  const project = scratchFolder({
    "tidegate.config.ts": `import { config } from "tidegate";\nexport default config({ project: "dev-${process.pid}" });`,
    [DEFINITION]: "export const = ;",
  });
  const env = { DATABASE_URL: await createDatabase(), TEMPORAL_ADDRESS: temporalAddress(), TIDEGATE_TOKEN: token };
  const stack = await dev(project, env);
  expect(stack).toMatchObject({ temporalUi: null, faults: [{ file: DEFINITION, line: 1 }] });
  const api = client(project, stack, token);
  async function save(source, expected) {
    const seen = stack.stderr().length;
    writeFiles(project, { [DEFINITION]: source });
    await expect.poll(() => stack.stderr().slice(seen)).toMatch(expected);
  }

  await save(noteTask("first"), /Deployed/);
  expect(await api.run("2020-01-01")).toBe("first");
  await save(noteTask("second", 'resourceGroup: "heavy",'), /Deployed/);
  expect(await api.run("2020-01-02")).toBe("second");
  await save(noteTask("third", 'timeout: "soon",'), /definitions\/note\.ts:3.*timeout/);
  expect(await api.run("2020-01-03")).toBe("second");

  const { exitCode, stdout, stderr } = await stack.signal("SIGTERM");
  expect(exitCode).toBe(0);
  expect(stdout + stderr).not.toContain(token);
  expect(readdirSync(join(project, ".tidegate"))).toEqual([".gitignore"]);
});

test("a port in use, an unreachable server and a missing Temporal CLI are each named", async () => {
  const project = scratchFolder({ [DEFINITION]: noteTask("first") });
  const occupant = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void occupant.close());
  await once(occupant, "listening");
  const { port } = occupant.address();
  const nobody = `127.0.0.1:${await getPort()}`;
  const named = { DATABASE_URL: await createDatabase(), TEMPORAL_ADDRESS: temporalAddress() };

  for (const [wanted, env, cause] of [
    [port, {}, `Port ${port} is already in use`],
    [0, { ...named, TEMPORAL_ADDRESS: nobody }, nobody],
    [0, { ...named, DATABASE_URL: `postgres://user:hunter2@${nobody}/db` }, nobody],
    [0, { TIDEGATE_TEMPORAL_BIN: join(project, "absent") }, "TIDEGATE_TEMPORAL_BIN"],
  ]) {
    const { exitCode, stderr } = await refusal(project, ["--port", `${wanted}`], env);
    expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining(cause) });
    expect(stderr).not.toMatch(/hunter2|TIDEGATE_DEBUG/);
  }
});
