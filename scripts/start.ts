// `npm start`: runs the warehouse example on `tidegate dev`, and drives one day through it over HTTP.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { execa } from "execa";
import getPort from "get-port";
import colors from "picocolors";
import { Cli } from "../cli/cli.ts";
import { Api } from "../cli/client/api.ts";
import { facts, runInWords } from "../cli/client/views.ts";
import { type EmbeddedDatabase, startEmbeddedDatabase } from "../cli/dev/database.ts";
import { lockStateFolder } from "../cli/dev/lock.ts";
import { makeStateFolder, projectToken } from "../cli/dev/state.ts";
import { table } from "../cli/text.ts";
import type { Fault } from "../definitions/options/faults.ts";
import { Refusal } from "../rules/refusal.ts";

const ROOT = join(import.meta.dirname, "..");
const USUAL_PORT = 7400;
const POLL_MS = 200;
const START_TIMEOUT_MS = 300_000;
const RATES = { EUR: 1.08, GBP: 1.27, CNY: 0.14 };
const ODS = ["ods-orders", "ods-customers"];

interface Stack {
  url: string;
  console: string;
  temporalUi: string | null;
  faults: Fault[];
}

const cli = new Cli(false);
const dayOf = (at: number): string => new Date(at).toISOString().slice(0, 10);
const day = dayOf(Date.now() - 86_400_000);
/** What to undo before exiting, the last first. */
const undo: (() => Promise<unknown>)[] = [];

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { once: { type: "boolean" }, project: { type: "string" } } });
  cli.useProject(values.project ?? join(ROOT, "examples/warehouse"));
  // Until the day has succeeded, so that an interruption is not taken for a success.
  process.exitCode = 1;
  cli.say("Starting Temporal, the databases, a worker and the API…");
  const stateFolder = await makeStateFolder(cli.project);
  const { stack, ended } = await startDev(process.env.WAREHOUSE_URL || (await startWarehouse(stateFolder)).url);
  const token = process.env.TIDEGATE_TOKEN || (await projectToken(stateFolder));
  const api = new Api(cli, undefined, { url: stack.url, token });

  await driveDay(api);
  process.exitCode = 0;
  if (values.once) return;
  announce(stack, process.env.TIDEGATE_TOKEN ? "$TIDEGATE_TOKEN" : token);
  process.exitCode = await ended;
}

async function startWarehouse(stateFolder: string): Promise<EmbeddedDatabase> {
  const folder = join(stateFolder, "warehouse");
  await mkdir(folder, { recursive: true });
  // It is opened before `dev` takes its own lock, and a second start must not open the same files.
  const { socketFolder } = await lockStateFolder(folder).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal("conflict", "The example is running already.", { fix: "Use that one, or stop it first." });
  });
  const database = await startEmbeddedDatabase(join(folder, "postgres"), socketFolder);
  undo.push(database.stop);
  return database;
}

async function startDev(warehouseUrl: string): Promise<{ stack: Stack; ended: Promise<number> }> {
  const port = await getPort({ port: USUAL_PORT, host: "127.0.0.1" });
  const words = ["--project", cli.project, "dev", "--schedules", "--json", "--port", String(port)];
  const dev = execa(process.execPath, [join(ROOT, "dist/cli/main.js"), ...words], {
    ...{ env: { WAREHOUSE_URL: warehouseUrl }, reject: false, buffer: false, forceKillAfterDelay: false },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = dev.then(({ exitCode }) => exitCode ?? 1);
  undo.push(() => {
    dev.kill();
    return ended;
  });
  for await (const line of createInterface(dev.stdout)) {
    const stack: Stack = JSON.parse(line.startsWith('{"url"') ? line : "null");
    if (stack?.faults.length === 0) return { stack, ended };
    break;
  }
  throw new Refusal("unavailable", "The example did not start.", { fix: "The cause is above." });
}

async function driveDay(api: Api): Promise<void> {
  const step = (text: string): void => cli.say(`\n${colors.bold(text)}`);
  const succeeded = watchRuns(api);

  step(`Loading the orders and customers of ${day}: POST /v1/actions/run`);
  // With "all", a day that an earlier start has run is run again to the end.
  await api.call("POST /v1/actions/run", { body: { tasks: ODS, period: day, downstream: "all" } });
  await succeeded(ODS);
  const { reason } = await api.call("GET /v1/tasks/{name}/why", { of: "dw-sales", query: { period: day } });
  if (reason.code === "inputs") cli.say(`  ${reason.summary}`);

  step("Sending the day's exchange rates: POST /v1/events/rates-landed");
  await api.call("POST /v1/events/{name}", { of: "rates-landed", body: { period: day, payload: RATES } });
  const last = await succeeded([...ODS, "dw-sales", "dm-revenue"]);

  step(`dm_revenue for ${day}`);
  const { output } = await api.call("GET /v1/runs/{id}/output", { of: last, query: { node: "aggregate" } });
  const rows = (output as { region: string; orders: number; usd: string }[]).map(({ region, orders, usd }) => [
    region,
    orders,
    usd,
  ]);
  cli.say(table(["Region", "Orders", "USD"], rows));
}

/** Gives a function that prints the day's runs as they change, until those of `tasks` succeed. It returns the last's id. */
function watchRuns(api: Api): (tasks: string[]) => Promise<string> {
  const shown = new Map<string, string>();
  return async (tasks) => {
    for (const giveUpAt = Date.now() + START_TIMEOUT_MS; Date.now() < giveUpAt; await setTimeout(POLL_MS)) {
      const { items } = await api.call("GET /v1/runs", { query: { period: day, newest: true, order: "asc" } });
      for (const run of items.filter(({ id, status }) => shown.get(id) !== status)) {
        shown.set(run.id, run.status);
        cli.say(`  ${runInWords(run)}`);
        if (run.endedAt && run.status !== "succeeded") throw new Refusal("conflict", `${run.task} did not succeed.`);
      }
      const done = tasks.map((name) => items.find(({ task, status }) => task === name && status === "succeeded")?.id);
      if (done.every(Boolean)) return done.at(-1) as string;
    }
    throw new Refusal("unavailable", `${day} did not finish in five minutes.`);
  };
}

function announce({ url, console: consoleUrl, temporalUi }: Stack, token: string): void {
  cli.say(`\n${facts({ Console: consoleUrl, API: `${url}/openapi.json`, "Temporal UI": temporalUi })}`);
  cli.say("\nAsk why today's revenue is not there yet:");
  cli.say(`  curl -H "Authorization: Bearer ${token}" "${url}/v1/tasks/dm-revenue/why?period=${dayOf(Date.now())}"`);
  cli.say("\nSaving a file in examples/warehouse deploys it. Ctrl-C stops.");
}

const interrupted = new Promise<void>((done) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => done());
});
await Promise.race([main(), interrupted]).catch((error) => cli.fail(error));
for (let step = undo.pop(); step; step = undo.pop()) await step();
await cli.exit();
