// One worker and one API process, as real processes, on servers that these tests may stop.
import postgres from "postgres";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { LOCKS } from "../store/locks.ts";
import { loopItems, saveLoopItems } from "../store/node-data.ts";
import { check } from "./chaos/check.ts";
import { type Cluster, startCluster } from "./chaos/cluster.ts";
import { Traffic } from "./chaos/traffic.ts";

let cluster: Cluster;
let traffic: Traffic;
beforeAll(async () => {
  cluster = await startCluster({ size: 1 });
  traffic = new Traffic(cluster);
});
afterAll(() => cluster?.stop());

const slowAttempts = (period) => cluster.journal().filter((entry) => entry.period === period && entry.node === "slow");
const allDone = () => expect.poll(() => check(cluster.journal()).missing).toEqual([]);

async function inSlowNode() {
  const period = traffic.nextPeriod();
  await traffic.send("left", period);
  await expect.poll(() => slowAttempts(period)).toHaveLength(1);
  return period;
}

afterEach(() => {
  expect([...check(cluster.journal()).broken, ...traffic.surprises]).toEqual([]);
});

test("while PostgreSQL is down the API says 503, and a node's result outlives the outage", async () => {
  const period = await inSlowNode();
  await cluster.postgres.halt("SIGQUIT");
  const answers = [
    await cluster.request(0, "/v1/events/orders", { payload: "refused" }),
    await cluster.request(0, "/v1/runs"),
    await cluster.request(0, "/readyz"),
  ];
  expect(answers.map(({ status, headers }) => [status, headers.get("retry-after")])).toEqual(Array(3).fill([503, "2"]));
  expect((await cluster.request(0, "/healthz")).status).toBe(200);

  const [{ token }] = slowAttempts(period);
  await expect.poll(cluster.journal).toContainEqual(expect.objectContaining({ kind: "end", token }));
  await cluster.postgres.restart();
  await allDone();
  expect(slowAttempts(period)).toHaveLength(1);
  expect(cluster.crashes()).toEqual([]);
});

test("SIGTERM lets a node finish and record before the worker ends", async () => {
  const period = await inSlowNode();
  const { exitCode, stderr } = await cluster.workers[0].signal("SIGTERM");
  expect(exitCode).toBe(0);
  const lines = stderr.split("\n").map((line) => JSON.parse(line));
  expect(lines.at(-1)).toEqual({ time: expect.any(String), level: "info", message: "The worker has stopped." });
  await allDone();
  expect(slowAttempts(period)).toHaveLength(1);
});

test("while Temporal is down events are accepted, and are acted on later though the API was killed", async () => {
  await cluster.temporal.halt();
  const period = traffic.nextPeriod();
  await Promise.all([traffic.send("left", period), traffic.send("orders", traffic.nextOrder())]);
  await cluster.apis[0].signal("SIGKILL");
  await cluster.apis[0].ready;
  await traffic.send("right", period);
  expect(check(cluster.journal()).missing).toContain(`merge ${period}`);
  const metrics = await (await cluster.request(0, "/metrics")).text();
  expect(metrics).toMatch(/^tidegate_outbox_size\{project="chaos",kind="wake"\} [1-9]/m);

  await cluster.temporal.restart();
  await allDone();
  expect(cluster.crashes()).toEqual([]);
});

test("a frozen process loses its locks, whether it froze between statements or within one", async () => {
  const sql = postgres(cluster.postgres.url, { max: 3 });
  const [api] = cluster.apis;
  const lock = (connection) => connection`select pg_advisory_xact_lock(${LOCKS.project}::int, hashtext('chaos'))`;
  const sessions = (condition) => sql`select from pg_stat_activity where ${sql.unsafe(condition)}`;

  // It stops reading an answer that is larger than any buffer.
  const reader = await sql.reserve();
  await reader`select pg_advisory_lock(${LOCKS.log}::int, 0)`;
  const unread = await reader`copy (select generate_series(1, 50000000)) to stdout`.readable();
  unread.on("error", () => {});
  await expect.poll(() => sessions("wait_event = 'ClientWrite'")).toHaveLength(1);

  // The API process is frozen as it waits for the project's lock, and is then granted it.
  let sending: Promise<void>;
  await sql.begin(async (holder) => {
    await lock(holder);
    cluster.workers[0].child.kill("SIGSTOP");
    const before = (await sessions("wait_event = 'advisory'")).length;
    sending = traffic.send("orders", traffic.nextOrder());
    await expect.poll(async () => (await sessions("wait_event = 'advisory'")).length).toBeGreaterThan(before);
    api.child.kill("SIGSTOP");
    cluster.workers[0].child.kill("SIGCONT");
  });
  await sql.begin(lock);
  await sql`select pg_advisory_xact_lock(${LOCKS.log}::int, 0)`;

  api.child.kill("SIGCONT");
  await sending;
  await allDone();
  await sql.end({ timeout: 0 });
});

test("a loop's items are not stored for a worker that has lost the node", async () => {
  const sql = postgres(cluster.postgres.url, { max: 1 });
  const [{ lease, ...key }] =
    await sql`select run_id as "runId", name as node, lease from tidegate.nodes where lease > 0`;
  await saveLoopItems(sql, key, { ...key, lease }, new Map([[0, { output: "held" }]]));
  await saveLoopItems(sql, key, { ...key, lease: lease - 1 }, new Map([[0, { output: "lost" }]]));
  expect(await loopItems(sql, key).finally(() => sql.end())).toEqual(new Map([[0, "held"]]));
});

test("processes that are running refuse a newer schema", async () => {
  const sql = postgres(cluster.postgres.url, { max: 1 });
  const { child } = cluster.workers[0];
  await sql`insert into tidegate.migrations (version) values (1000)`.finally(() => sql.end());
  const answer = await cluster.request(0, "/v1/events/orders", { payload: "refused" });
  expect(await answer.json()).toMatchObject({ status: 503, fix: "Upgrade Tidegate." });
  expect(await child).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("The database has schema 1000") });
});
