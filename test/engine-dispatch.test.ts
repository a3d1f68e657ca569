// Which worker gets a node, and which run starts first.
import { setTimeout } from "node:timers/promises";
import { NativeConnection, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { nodeActivity } from "../activities/node.ts";
import { event, plan, schedule, task } from "../index.ts";
import { diagnose } from "../operations/maintenance/doctor.ts";
import { metrics } from "../operations/maintenance/metrics.ts";
import { fullSlots } from "../operations/queries/full-slots.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { taskQueue } from "../temporal/ids.ts";
import { gate, operator, startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const WIDTH = 24;

function wide(run) {
  return task("wide", {
    nodes(node) {
      for (let index = 0; index < WIDTH; index++) node(`part-${index}`, { run });
    },
  });
}

test("two workers share a wide step", async () => {
  const declarations = [wide(() => 1)];
  const engine = await startEngine(declarations);
  const { services, project } = engine;
  const code = engine.compiled(declarations);
  const node = nodeActivity(services, () => code);
  const connection = await NativeConnection.connect({ address: services.temporal.settings.address });
  let takenBySecond = 0;
  const second = await Worker.create({
    connection,
    identity: "second",
    taskQueue: taskQueue(project),
    activities: { node: (key) => ++takenBySecond && node(key) },
  });
  await second.runUntil(async () => {
    await expect.poll(() => services.temporal.workersOf(project, null)).toBe(2);
    await engine.run("wide", DAY);
    await engine.reaches("wide", ["succeeded"]);
  });
  await connection.close();
  expect(takenBySecond).toBeGreaterThan(0);
});

test("a run of high priority goes ahead of a burst that was released before it", async () => {
  const order = [];
  const noting = (name, priority) => task(name, { priority, run: () => order.push(name) });
  const tasks = [...Array.from({ length: 30 }, (_, index) => noting(`a${index}`, "normal")), noting("urgent", "high")];
  const after = [event("go", { cycle: "day" })];
  const engine = await startEngine([plan("burst", { groups: (group) => void group("all", { tasks, after }) })]);
  await engine.send("go", DAY);
  await engine.settled();
  expect(order).toHaveLength(31);
  expect(order.indexOf("urgent")).toBeLessThan(20);
});

test("on a full worker a run says what it waits behind, keeps its timeout, and passes a backfill", async () => {
  const order = [];
  const held = gate();
  const old = task("old", {
    on: schedule("daily", { every: "day", at: "00:00" }),
    async run(context) {
      order.push("old");
      await held.pass(context);
      await setTimeout(100);
    },
  });
  const fresh = task("fresh", { timeout: "2s", run: () => order.push("fresh") });
  const engine = await startEngine([old, fresh], { worker: false, schedules: false });
  const { services, project, sql } = engine;
  await engine.startWorker({ concurrency: 2 });
  const range = { from: "2024-03-01", through: "2024-03-10", concurrency: 10 };
  await engine.act("old", (ledger, subject) => startBackfill(ledger, operator, subject, range));
  await expect.poll(() => held.entered).toBe(2);
  await engine.run("fresh", DAY);

  // The sweep takes the limit off once the timeout would have passed.
  await expect.poll(async () => (await engine.runs("fresh"))[0].limit_at).toBeNull();
  const [{ workflow_id }] = await engine.runs("fresh");
  await expect.poll(async () => (await engine.workflow(workflow_id).describe()).raw.pendingActivities).toHaveLength(1);
  expect((await engine.why("fresh", DAY)).reason).toMatchObject({
    code: "slots-full",
    summary: expect.stringContaining("are full: 2 taken by a backfill of old."),
  });
  expect((await fullSlots(services, () => false))(project, null)).toBe("2 taken by other tasks");
  const checks = await diagnose(
    { DATABASE_URL: engine.databaseUrl, TEMPORAL_ADDRESS: services.temporal.settings.address },
    false,
  );
  expect(checks.filter(({ name }) => name === `${project}: workers`)).toMatchObject([
    { status: "warning", detail: expect.stringContaining("2 taken by a backfill of old") },
  ]);
  const { text } = await metrics(services);
  expect(text).toContain(`tidegate_worker_queue_depth{project="${project}"} 9`);
  expect(text).toContain(`resource_group="",task="old",backfill="true"} 2`);

  held.open();
  await engine.settled();
  expect(await engine.statuses("fresh")).toEqual(["succeeded"]);
  expect(order).toHaveLength(11);
  expect(order.indexOf("fresh")).toBeLessThan(6);
  await expect.poll(() => sql`select 1 from tidegate.full_workers`).toHaveLength(0);
});
