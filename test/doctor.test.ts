import getPort from "get-port";
import postgres from "postgres";
import { expect, test } from "vitest";
import { createApp } from "../api/app.ts";
import { event, schedule, task } from "../index.ts";
import { createToken } from "../operations/access/tokens.ts";
import { diagnose } from "../operations/maintenance/doctor.ts";
import { schemaVersion } from "../store/migrate.ts";
import { wantedSchedule } from "../temporal/schedules.ts";
import { gate, startEngine } from "./support/engine.ts";
import { createDatabase, temporalAddress } from "./support/servers.ts";

const faults = async (env, repair = false) =>
  (await diagnose({ TEMPORAL_ADDRESS: temporalAddress(), ...env }, repair))
    .filter(({ status }) => status === "failed")
    .map(({ detail, fix }) => `${detail} ${fix}`);

test("doctor names each connection that fails, and does not migrate", async () => {
  const closed = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
  expect(await faults({ DATABASE_URL: `postgres://${closed}/none`, TEMPORAL_ADDRESS: closed })).toEqual([
    expect.stringMatching(/^PostgreSQL cannot be reached.*DATABASE_URL/),
    expect.stringMatching(/^Temporal cannot be reached.*TEMPORAL_ADDRESS/s),
  ]);
  const DATABASE_URL = await createDatabase();
  expect(await faults({ DATABASE_URL })).toEqual([expect.stringContaining("has schema 0")]);
  const sql = postgres(DATABASE_URL);
  expect(await schemaVersion(sql).finally(() => sql.end())).toBe(0);
});

test("doctor finds missing workers and drifted Schedules, and repairs the Schedules", async () => {
  const yearly = (name) =>
    schedule(name, { every: "year", months: [2], on: 29, at: "02:00", timeZone: "Europe/Berlin" });
  const names = ["deleted", "moved", "right"];
  const tasks = names.map((name) => task(name, { on: yearly(name), resourceGroup: "gpu", run() {} }));
  const engine = await startEngine(tasks, { worker: false });
  const { project, services } = engine;
  const env = { DATABASE_URL: engine.databaseUrl };
  const schedules = services.temporal.client.schedule;
  await schedules.getHandle(`${project}/deleted`).delete();
  const { spec } = (await services.store.catalog()).projects.get(project).schedules.get("right");
  await schedules.create(wantedSchedule(project, { ...spec, name: "stray" }).options);
  await schedules.getHandle(`${project}/moved`).update((was) => ({ ...was, spec: { calendars: [{ year: 2099 }] } }));
  await expect
    .poll(() => faults(env))
    .toEqual([
      "None on the project's own queue. Start `tidegate worker`.",
      'None on resource group "gpu". Start `tidegate worker --resource-group gpu`.',
      expect.stringContaining('"deleted" is missing'),
      expect.stringContaining('"moved" would miss'),
      expect.stringContaining('"stray" is not deployed'),
    ]);
  expect(await faults(env, true)).toHaveLength(2);
  await engine.startWorker({ resourceGroups: "all" });
  await expect.poll(() => faults(env)).toEqual([]);
});

test("metrics need a token that sees everything, and count runs, queues and lag", async () => {
  const slow = gate();
  const go = event("go", { cycle: "day" });
  const engine = await startEngine([task("a", { after: [go], run: slow.pass })]);
  const { project, services, sql } = engine;
  const app = createApp(services, { adminToken: "admin" });
  const scrape = (token) => app.request("/metrics", { headers: { authorization: `Bearer ${token}` } });
  const values = async () => {
    const text = (await (await scrape("admin")).text()).replaceAll(`project="${project}"`, "");
    return Object.fromEntries([...text.matchAll(/^tidegate_(\S+) (.+)$/gm)].map(([, name, value]) => [name, +value]));
  };
  const { secret } = await createToken(services, "test", { name: "some", role: "viewer", projects: [project] });
  expect([(await scrape("guess")).status, (await scrape(secret)).status]).toEqual([401, 403]);
  expect(new Set(Object.values(await values()))).toEqual(new Set([0]));

  for (const day of ["01", "02", "03"]) await engine.send("go", `2027-03-${day}`);
  await engine.reaches("a", ["running", "queued", "queued"]);
  expect(await values()).toMatchObject({ 'runs{,status="running"}': 1, 'queue_depth{,pool=""}': 2 });
  slow.open();
  await engine.settled();
  await sql`insert into tidegate.cursors values (${project}, 'late', now() - interval '1 hour')`;
  const after = await values();
  expect(after).toMatchObject({ 'runs_ended_recently{,status="succeeded"}': 3, "queue_age_seconds{}": 0 });
  expect(after["schedule_lag_seconds{}"]).toBeGreaterThanOrEqual(3600);
});

test("doctor names a channel that has been failing", async () => {
  const engine = await startEngine([], { worker: false });
  await engine.sql`
    insert into tidegate.notices (project, channel, kind, task_id, period, title, text, created_at, error)
    values (${engine.project}, 'ops', 'failure', 1, '', '', '', now() - interval '3h', 'Channel "ops": it is down')`;
  expect(await faults({ DATABASE_URL: engine.databaseUrl })).toContainEqual(
    expect.stringMatching(/^Unsent since .*: 1. Channel "ops": it is down/),
  );
});
