// The command line against the production parts: a direct `deploy`, then `serve` and `worker` as processes.
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import getPort from "get-port";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { scratchFolder, writeFiles } from "../definitions/load/scratch-folder.fixture.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { createDatabase, temporalAddress } from "./support/servers.ts";

const ROOT = join(import.meta.dirname, "..");
const NAME = `cli-${randomBytes(4).toString("hex")}`;
const configOf = (name) => `import { config } from "tidegate"; export default config({ project: "${name}" });`;
const DEFINITIONS = `import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { event, plan, schedule, task } from "tidegate";
import { z } from "zod";
// Half a day from now, so that no tick comes during the tests.
const nightly = schedule("nightly", { every: "day", at: "${new Date(Date.now() + 43_200_000).toISOString().slice(11, 16)}" });
export const landed = event("landed", { cycle: "day" });
export const load = task("load", {
  owner: "=ann", params: z.object({ batch: z.string().default("none"), fail: z.boolean().default(false) }),
  nodes(node) {
    const read = node("read", { run: ({ params, log }) => (log("reading " + params.batch), params.batch) });
    node("write", { after: { read }, run({ params }) { if (params.fail) throw new Error("disk full"); } });
  },
});
export const report = task("report", { run: () => 1 });
export const daily = plan("daily", { groups(group) {
  group("B", { tasks: [report], after: [group("A", { tasks: [load], on: nightly }), landed] });
} });
export const dashed = task("-dashed", { on: nightly, run: () => 1 });
export const source = task("source", { on: nightly, run: () => 1 });
export const weekly = task("weekly", { on: nightly, after: [source.over("day", -2, 0), dashed.over("day", -2, 0)], run: () => 1 });
export const flaky = task("flaky", { run: () => { if (!existsSync(import.meta.dirname + "/../mended")) throw new Error("no"); } });
export const slow = task("slow", { resourceGroup: "big", async run({ log, signal }) {
  log("started");
  while (!existsSync(import.meta.dirname + "/../go")) await setTimeout(50, null, { signal });
} });`;

const project = mkdtempSync(join(tmpdir(), "tidegate-cli-"));
const processes = [];
let servers = {};
let client = {};
let firstDeploy = "";

function start(line, env, folder = project) {
  // The folder's path may hold spaces.
  const words = [
    "--import",
    "tsx",
    join(ROOT, "cli/main.ts"),
    "--project",
    folder,
    ...line.replaceAll(folder, "\0").split(" "),
  ].map((word) => word.replace("\0", folder));
  return execa("node", words, { env: { ...NO_SETTINGS, NO_COLOR: "1", ...env }, reject: false, all: true });
}
const tidegate = (line, env, folder) => start(line, { ...client, ...env }, folder);
async function ok(line, env, folder) {
  const { exitCode, all, stdout } = await tidegate(line, env, folder);
  expect(exitCode, `${line}: ${all}`).toBe(0);
  return stdout;
}
const json = async (line, env, folder) => JSON.parse(await ok(`--json ${line}`, env, folder));
const asPrinted = (text) => [...text.matchAll(/(?:Fix: |^ {2})tidegate (.*)$/gm)].map(([, line]) => line);

/** Starts a command that stays up. `logged` waits for one of its JSON lines. */
function service(line) {
  const child = start(line, servers);
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  processes.push(child);
  async function logged(text) {
    await vi.waitFor(() => expect(log).toContain(text), { timeout: 120_000 });
    return JSON.parse(log.split("\n").find((each) => each.includes(text)));
  }
  return { child, logged };
}

async function statusOf(task, period) {
  const headers = { authorization: `Bearer ${client.TIDEGATE_TOKEN}` };
  const answer = await fetch(`${client.TIDEGATE_URL}/v1/runs?project=${NAME}&task=${task}&period=${period}`, {
    headers,
  });
  return (await answer.json()).items[0]?.status;
}
const reaches = (status, task, period) => expect.poll(() => statusOf(task, period)).toBe(status);

beforeAll(async () => {
  writeFiles(project, { "tidegate.config.ts": configOf(NAME), "definitions/all.ts": DEFINITIONS });
  symlinkSync(join(ROOT, "node_modules"), join(project, "node_modules"));
  const TIDEGATE_TOKEN = randomBytes(24).toString("hex");
  servers = { DATABASE_URL: await createDatabase(), TEMPORAL_ADDRESS: temporalAddress(), TIDEGATE_TOKEN };
  firstDeploy = await ok("deploy --commit abc123", servers);
  const [api, worker] = [service("serve --port 0"), service("worker")];
  client = { TIDEGATE_URL: (await api.logged("listening")).url, TIDEGATE_TOKEN };
  await worker.logged("is running");
});

afterAll(async () => {
  for (const child of processes) child.kill("SIGKILL");
  await Promise.all(processes);
  rmSync(project, { recursive: true });
});

test("the commands that deploy prints settle the periods from before it", async () => {
  const commands = asPrinted(firstDeploy);
  expect(commands).toHaveLength(4);
  await ok(commands[1]);
  await ok(commands[2]);
  await expect.poll(async () => (await json("backfills")).items[0].status).toBe("finished");
  expect(await json("deploy")).toMatchObject({ changed: false, unsettled: [] });
  expect(await ok("versions load")).toContain("abc123");
});

test("the fixes that why prints work as printed", async () => {
  async function fix(task, period, count = 1) {
    const fixes = asPrinted(await ok(`why --period ${period} -- ${task}`));
    expect(fixes).toHaveLength(count);
    for (const line of fixes) await ok(line);
  }
  await fix("report", "2020-01-01", 2);
  await reaches("succeeded", "report", "2020-01-01");
  await fix("-dashed", "2020-01-01");
  await reaches("succeeded", "-dashed", "2020-01-01");

  await fix("flaky", "2020-01-01");
  await reaches("failed", "flaky", "2020-01-01");
  writeFileSync(join(project, "mended"), "");
  await fix("flaky", "2020-01-01");
  await reaches("succeeded", "flaky", "2020-01-01");

  expect(await ok("pause report --period 2020-01-02")).toContain("2020-01-02 paused");
  const fixes = asPrinted(await ok("why report --period 2020-01-02"));
  expect(fixes).toEqual([expect.any(String), expect.any(String), expect.stringContaining("resume report")]);
  for (const line of fixes.slice(0, 2)) await ok(line);
  await reaches("paused", "report", "2020-01-02");
  await fix("report", "2020-01-02");
  await reaches("succeeded", "report", "2020-01-02");
});

test("run --wait shows the log and exits with the outcome, and a retry keeps what succeeded", async () => {
  const failed = await tidegate("run load --period 2020-02-01 --param batch=7 --param fail=true --wait");
  expect(failed).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/reading 7[\s\S]*#1 failed.*disk full/) });
  const retried = await json("retry load --period 2020-02-01 --from-failed --param fail=false --wait");
  expect(retried).toMatchObject({ number: 2, status: "succeeded" });
  expect(await ok(`show ${retried.id}`)).toMatch(/read .*kept from/);
  expect(await ok("output load --period 2020-02-01 --node read")).toBe('"7"');
  expect(await json("run load --period 2020-02-02 --local --until read --param batch=8")).toMatchObject({
    outputs: { read: "8" },
  });
  expect(await statusOf("load", "2020-02-02")).toBeUndefined();
});

test("a backfill is previewed, followed and listed, and a new occurrence makes runs stale", async () => {
  const range = "--from 2020-03-01 --through 2020-03-02";
  expect(await json(`backfill load ${range} --preview`)).toMatchObject({ touched: { runCount: 2 } });
  expect(await statusOf("load", "2020-03-01")).toBeUndefined();
  await ok(`event send landed ${range}`);
  expect((await tidegate(`backfill load ${range} --downstream waiting --wait`)).stderr).toContain("█ 2/2 finished");
  await reaches("succeeded", "report", "2020-03-02");
  const page = await json(`runs --plan daily ${range} --limit 3`);
  expect((await json(`runs --plan daily ${range} --cursor=${page.next}`)).items).toHaveLength(1);

  expect(await ok('event send landed --period 2020-03-01 --payload {"rows":2}')).toContain("succeeded, stale");
  expect(await json("retry --stale --wait")).toMatchObject({ task: "report", period: "2020-03-01", number: 2 });
  await ok("event revoke landed --period 2020-03-02");
  expect(await ok("occurrences landed --period 2020-03-02")).toMatch(/revoked .*report 2020-03-02/);

  await tidegate("run load --period 2020-03-04 --param fail=true --wait");
  const blocked = await tidegate("backfill report --from 2020-03-04 --through 2020-03-04 --wait");
  expect(blocked.exitCode).toBe(1);
  expect(blocked.stdout).toMatch(/Not run without --force.*report +2020-03-04 +load 2020-03-04 +failed/s);
  expect(blocked.stderr).toContain("Not run, since an input failed: 2020-03-04.");
  await ok("backfill report --from 2020-03-04 --through 2020-03-04 --force --wait");
});

test("batches go by filter or by file, and overrides can be cleared", async () => {
  await ok("pause --plan daily");
  const file = join(project, "names.csv");
  writeFileSync(file, "\uFEFFName;Note\r\nload;x\r\nreport;y\r\n");
  await ok(`set priority high --file ${file}`);
  const changed = await json("tasks --mode paused --priority high");
  expect(changed.items.map(({ name }) => name)).toEqual(["load", "report"]);
  expect(await ok("clear all --plan daily")).toContain("mode: paused → normal");
  expect(await tidegate("tasks load gone --csv")).toMatchObject({
    stdout: expect.stringContaining("'=ann"),
    stderr: "Not found: gone",
  });
  expect(await json("mark-success --plan daily --from 2020-04-01 --through 2020-04-02")).toMatchObject({ done: 4 });
  await ok("waive report --period 2020-04-05 --input landed");
  await ok("mark-success load --period 2020-04-05");
  await reaches("succeeded", "report", "2020-04-05");
});

test.each([
  ["task report", /after .*landed/],
  ["graph report --period 2020-01-01", /event landed 2020-01-01 live/],
  ["plans daily --period 2020-05-01", /landed 2020-05-01 has not come/],
  ["status", /Tasks +7, of which 0 paused/],
  ["audit --task report --action pause", /pause +report/],
])("%s", async (line, expected) => {
  expect(await ok(line)).toMatch(expected);
});

test("a resource group's worker drains on SIGTERM, and stops at a second signal", async () => {
  await ok("run slow --period 2020-01-01");
  await expect
    .poll(async () => asPrinted(await ok("why slow --period 2020-01-01")))
    .toEqual(["worker --resource-group big"]);
  const draining = service("worker --resource-group big");
  await expect.poll(() => ok("logs slow")).toContain("started");
  draining.child.kill("SIGTERM");
  await draining.logged("Draining");
  writeFileSync(join(project, "go"), "");
  expect((await draining.child).exitCode).toBe(0);
  await reaches("succeeded", "slow", "2020-01-01");

  rmSync(join(project, "go"));
  const hurried = service("worker --resource-group big");
  await ok("run slow --period 2020-01-02");
  await expect.poll(() => ok("logs slow")).toContain("started");
  hurried.child.kill("SIGTERM");
  await hurried.logged("Draining");
  // One that comes sooner is taken for an echo.
  await setTimeout(1100);
  hurried.child.kill("SIGTERM");
  expect((await hurried.child).exitCode).toBe(1);
});

test("a token is made, held to its role, and revoked", async () => {
  const viewer = { TIDEGATE_TOKEN: await ok("token create eve --role viewer") };
  expect(await json("token show", viewer)).toMatchObject({ name: "eve", role: "viewer" });
  expect(JSON.parse((await tidegate("--json pause load", viewer)).stdout).error.kind).toBe("forbidden");
  await ok("token revoke eve");
  expect(await tidegate("tasks", viewer)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("TIDEGATE_TOKEN"),
  });
});

test("bad input names its cause", async () => {
  const refusal = async (line, env) => {
    const { exitCode, stderr } = await tidegate(line, env);
    expect(exitCode).toBe(1);
    return stderr;
  };
  const elsewhere = `http://127.0.0.1:${await getPort()}`;
  expect(await refusal("why laod")).toContain('Did you mean "load"');
  expect(await refusal("retry load")).toContain("Which runs of load?");
  expect(await refusal("tasks", { TIDEGATE_URL: elsewhere })).toContain("cannot be reached");
  expect(await refusal("tasks", { TIDEGATE_URL: undefined })).toContain("No `tidegate dev` is running");

  writeFiles(project, {
    ".tidegate/dev.json": JSON.stringify({ url: client.TIDEGATE_URL, pid: process.pid }),
    ".tidegate/token": client.TIDEGATE_TOKEN,
  });
  await ok("tasks", { TIDEGATE_URL: undefined, TIDEGATE_TOKEN: undefined });
  expect(await refusal("tasks", { TIDEGATE_URL: elsewhere, TIDEGATE_TOKEN: undefined })).toContain("no token for");
});

test("a second project deploys through the API, and a shared name means the folder's own task", async () => {
  const other = scratchFolder();
  const definition = 'import { task } from "tidegate"; export const flaky = task("flaky", { run: () => 1 });';
  writeFiles(other, { "tidegate.config.ts": configOf(`${NAME}-b`), "definitions/all.ts": definition });
  expect(await ok("deploy --dry-run --markdown", {}, other)).toContain("flaky");
  expect(await json("deploy", {}, other)).toMatchObject({ changed: true });
  expect(await json("task flaky", {}, other)).toMatchObject({ project: `${NAME}-b` });
  expect(asPrinted(await ok(`why ${NAME}/flaky --period 2020-06-01`, {}, other))).toEqual([
    `run ${NAME}/flaky --period 2020-06-01 --downstream waiting`,
  ]);
});

test("import events writes declarations in which text stays text, and takes back a clash", async () => {
  const folder = scratchFolder();
  const description = '"}); throw new Error(`x`); /* \\';
  writeFiles(folder, {
    "definitions/none.ts": "export {};",
    "events.csv": `Our events\r\n\r\nEvent Name;Cycle;Valid for;Description\r\n2-rates;Daily;36 hours;"${description.replaceAll('"', '""')}"\r\n2.rates;;;\r\n`,
  });
  const line = `import events ${join(folder, "events.csv")}`;
  expect((await json(line, {}, folder)).events).toEqual([
    { name: "2-rates", cycle: "day", validFor: "36h", description },
    { name: "2.rates" },
  ]);
  expect(readFileSync(join(folder, "definitions/events.ts"), "utf8")).toContain(JSON.stringify(description));
  expect((await tidegate(`${line} --out definitions/again.ts`, {}, folder)).stderr).toContain("Nothing was written");
  expect(await ok("check", {}, folder)).toContain("2 events");
});
