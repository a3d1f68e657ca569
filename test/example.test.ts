// The examples, driven by what `npm start` and `npm run platform` run.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { execa } from "execa";
import postgres from "postgres";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeFiles } from "../definitions/load/scratch-folder.fixture.ts";
import { runDay } from "./platform/day.ts";
import { NO_SETTINGS } from "./support/no-settings.ts";
import { createDatabase, temporalAddress } from "./support/servers.ts";

const ROOT = join(import.meta.dirname, "..");
const RATE_CENTS = { EUR: 108, GBP: 127, CNY: 14 };

beforeAll(() => execa("npm", ["run", "build"], { cwd: ROOT }));

function copyOfExample() {
  const project = scratchFolder();
  for (const name of ["definitions", "shop.ts"])
    cpSync(join(ROOT, "examples/warehouse", name), join(project, name), { recursive: true });
  // Temporal is shared, so the project needs a name of its own.
  const config = readFileSync(join(ROOT, "examples/warehouse/tidegate.config.ts"), "utf8");
  writeFiles(project, {
    "tidegate.config.ts": config.replace("warehouse", `example-${randomBytes(4).toString("hex")}`),
  });
  symlinkSync(join(ROOT, "node_modules"), join(project, "node_modules"));
  return project;
}

function start(project, env, ...words) {
  const child = execa("node", ["--import", "tsx", "scripts/start.ts", "--project", project, ...words], {
    ...{ cwd: ROOT, reject: false, all: true, detached: true },
    env: { ...NO_SETTINGS, NO_COLOR: "1", WAREHOUSE_URL: undefined, TEMPORAL_ADDRESS: temporalAddress(), ...env },
  });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return child;
}

/** From the CSV files alone, in whole cents. */
function expectedRevenue(project, output) {
  const [, day] = /dm_revenue for (\S+)/.exec(output);
  const read = (name) => parse(readFileSync(join(project, `landing/${name}-${day}.csv`)), { columns: true });
  const regions = new Map(read("customers").map((customer) => [customer.customer_id, customer.region]));
  const totals = {};
  for (const order of read("orders").filter(({ status }) => status === "paid")) {
    const region = regions.get(order.customer_id);
    totals[region] ??= { region, orders: 0, cents: 0 };
    totals[region].orders++;
    totals[region].cents += Math.round((Number(order.amount.replace(".", "")) * RATE_CENTS[order.currency]) / 100);
  }
  expect(Object.keys(totals)).toHaveLength(4);
  return Object.values(totals)
    .sort((a, b) => b.cents - a.cents)
    .map(({ region, orders, cents }) => ({ region, orders, usd: (cents / 100).toFixed(2) }));
}

test("on PostgreSQL the figures are right, also after a second start, and a failure fails --once", async () => {
  const project = copyOfExample();
  const env = { DATABASE_URL: await createDatabase(), WAREHOUSE_URL: await createDatabase() };
  const sql = postgres(env.WAREHOUSE_URL);
  onTestFinished(() => sql.end());
  for (let round = 0; round < 2; round++) {
    const { exitCode, all } = await start(project, env, "--once");
    expect(exitCode, all).toBe(0);
    const rows =
      await sql`select region, orders, usd::text from dm_revenue where day = ${/dm_revenue for (\S+)/.exec(all)[1]} order by dm_revenue.usd desc`;
    expect([...rows]).toEqual(expectedRevenue(project, all));
  }
  await sql`alter table dw_sales add check (usd < 0) not valid`;
  expect(await start(project, env, "--once")).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("dw-sales did not succeed"),
  });
});

test("with embedded databases and its port taken, it stays up until Ctrl-C, and its curl line works", async () => {
  // If something else has the port, that does as well.
  const squatter = createServer();
  await once(squatter.listen(7400, "127.0.0.1"), "listening").catch(() => {});
  onTestFinished(() => void squatter.close());
  const project = copyOfExample();
  const child = start(project);
  let output = "";
  child.all.on("data", (chunk) => {
    output += chunk;
  });
  await expect.poll(() => output).toContain("Ctrl-C stops");
  for (const { region, orders, usd } of expectedRevenue(project, output))
    expect(output).toMatch(new RegExp(`${region} +${orders} +${usd}`));

  const [, authorization, url] = /curl -H "Authorization: (.*)" "(.*)"/.exec(output);
  expect((await (await fetch(url, { headers: { authorization } })).json()).rootCauses).toHaveLength(3);

  process.kill(-child.pid, "SIGINT");
  expect((await child).exitCode).toBe(0);
  await expect
    .poll(() => execa("ps", ["-A", "-ww", "-o", "args="]).then(({ stdout }) => stdout))
    .not.toContain(project);
  expect(existsSync(join(project, ".tidegate/dev.json"))).toBe(false);
});

test("a day of the platform example publishes the right figures, and only once finance has approved", async () => {
  const { day, beforeStatement, bySupport, unapproved, forecast, published, tickets } = await runDay({
    say: () => {},
    defer: (undo) => onTestFinished(async () => void (await undo())),
    project: `platform-${randomBytes(4).toString("hex")}`,
    settings: { TEMPORAL_ADDRESS: temporalAddress(), DATABASE_URL: await createDatabase() },
  });
  expect(beforeStatement.stdout).toContain(`event statement ${day} has not come`);
  expect(bySupport).toMatchObject({ failed: true, stderr: expect.stringContaining('There is no task "revenue"') });
  expect(unapproved).toBe("NoSuchKey");
  // Acme has invoices 3, 6, … 60, Globex 1, 4, … 58 and Initech 2, 5, … 59.
  expect(published).toEqual([
    { day: new Date(day), tenant: "acme", cents: 630_000n },
    { day: new Date(day), tenant: "globex", cents: 590_000n },
    { day: new Date(day), tenant: "initech", cents: 610_000n },
  ]);
  expect(new Set(tickets.map(({ tenant, id }) => `${tenant} ${id}`)).size).toBe(400);
  // 400 tickets of 9.5 minutes on average, in shifts of 480.
  expect(JSON.parse(forecast.stdout)).toEqual({ agents: 8 });
});
