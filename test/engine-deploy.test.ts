import { expect, test } from "vitest";
import { inThisProcess } from "../activities/nodes/project-code.ts";
import { event, externalTask, schedule, task } from "../index.ts";
import { deploy } from "../operations/deploy/deploy.ts";
import { scheduleId } from "../temporal/ids.ts";
import { gate, startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const run = () => 1;
const daily = (at: string) => schedule("nightly", { every: "day", at });

test("a deploy makes one Schedule for each named schedule; repeating it changes nothing, and a faulty one neither", async () => {
  const nightly = daily("02:00");
  const tasks = ["a", "b", "c", "d", "e"].map((name) => task(name, { on: nightly, run }));
  const engine = await startEngine(tasks, { worker: false });
  const handle = engine.services.temporal.client.schedule.getHandle(scheduleId(engine.project, "nightly"));
  const stored = async () => ({
    rows: [...(await engine.sql`select key, deployed_in, replaced_in from tidegate.declarations order by kind, key`)],
    cursors: [...(await engine.sql`select * from tidegate.cursors`)],
    audit: (await engine.sql`select from tidegate.audit`).length,
    token: (await handle.describe()).raw.conflictToken,
  });
  const before = await stored();
  const { state, info } = await handle.describe();
  expect(state.note).toMatch(/every day at 02:00/i);
  expect(info.nextActionTimes[0]).toEqual(before.cursors[0].next_at);

  expect(await engine.deploy()).toMatchObject({ changed: false, warnings: [] });
  const { manifest } = engine.compiled(tasks.map(({ name }) => task(name, { on: nightly, owner: "ops", run })));
  manifest.triggers[2].on = ["weekly"];
  await expect(deploy(engine.services, { manifest, actor: "test", schedules: true })).rejects.toThrow(/"c".*weekly/);
  expect(await stored()).toEqual(before);

  await engine.deploy([task("a", { run })]);
  await expect(handle.describe()).rejects.toThrow(/not found/i);
});

test("changing one task among many writes one row, and leaves Temporal's Schedules alone", async () => {
  const nightly = daily("02:00");
  const many = (owner: string) =>
    Array.from({ length: 300 }, (_, n) => task(`t${n}`, { on: nightly, owner: n === 7 ? owner : "ops", run }));
  const engine = await startEngine(many("ops"), { worker: false });
  const handle = engine.services.temporal.client.schedule.getHandle(scheduleId(engine.project, "nightly"));
  const { conflictToken } = (await handle.describe()).raw;
  expect((await engine.deploy(many("finance"))).tasks).toEqual({ total: 300, added: 0, changed: 1, removed: 0 });
  expect(await engine.sql`select from tidegate.declarations where deployed_in = 2`).toHaveLength(1);
  expect((await handle.describe()).raw.conflictToken).toEqual(conflictToken);
});

test("a dry run gives the diff against what is deployed, and the periods that must be settled", async () => {
  const sales = task("sales", { on: daily("02:00"), run });
  const engine = await startEngine([sales], { worker: false });
  const weekly = task("weekly", { after: [sales.over("day", -6, 0)], run });
  const { manifest } = engine.compiled([weekly]);
  const { diff, unsettled } = await deploy(engine.services, { manifest, actor: "test", schedules: true, dryRun: true });
  expect(diff.changes).toContainEqual(expect.objectContaining({ kind: "task", name: "weekly", change: "added" }));
  expect(unsettled).toMatchObject([{ task: "sales", count: 6, neededBy: ["weekly"] }]);
  expect((await engine.services.store.catalog()).tasks.size).toBe(1);
});

test("another project's task releases this one's, and can be neither removed nor made to wait in a loop", async () => {
  const go = event("go", { cycle: "day" });
  const source = await startEngine([task("orders", { after: [go], run })]);
  const report = task("report", { after: [externalTask(source.project, "orders")], run });
  const reader = await startEngine([report], { databaseUrl: source.databaseUrl });
  await source.send("go", DAY);
  await reader.reaches("report", ["succeeded"]);

  await expect(source.deploy([go])).rejects.toThrow(`${reader.project}/report waits for task ${source.project}/orders`);
  const back = externalTask(reader.project, "report");
  await expect(source.deploy([task("orders", { after: [back], run })])).rejects.toThrow(/loop/);
  await expect(
    source.deploy([task("orders", { nodes: (node) => node.invoke("call", { task: back }) })]),
  ).rejects.toThrow(/loop/);
});

test("a run keeps the graph that it started with, and a node that no longer exists fails with that message", async () => {
  const first = gate();
  const version = (second: string) =>
    task("etl", { nodes: (node) => void node(second, { after: { first: node("first", { run: first.pass }) }, run }) });
  const engine = await startEngine([version("old")]);
  const id = await engine.run("etl", DAY);
  await first.reached();
  await engine.deploy([version("new")]);
  first.open();
  await engine.reaches("etl", ["failed"]);
  expect(await engine.nodes(id)).toMatchObject({
    first: { status: "succeeded" },
    old: { reason: expect.stringMatching(/no longer exists/) },
  });
  expect(Object.keys(await engine.nodes(id))).not.toContain("new");
});

test("a worker with no code for a task, or old code, leaves the node to one that has it, using up no attempt", async () => {
  const old = [task("changed", { run: () => "old" })];
  const engine = await startEngine(old, { worker: false });
  const oldCode = engine.compiled(old);
  const stopOld = await engine.startWorker({ code: () => inThisProcess(oldCode) });
  await engine.deploy([task("changed", { run: () => "new" }), task("added", { run: () => "new" })]);
  const ids = [await engine.run("changed", DAY), await engine.run("added", DAY)];
  for (const name of ["changed", "added"])
    await expect.poll(async () => (await engine.why(name, DAY)).reason.code).toBe("no-code");

  await stopOld();
  await engine.startWorker();
  await engine.settled();
  for (const id of ids)
    expect((await engine.nodes(id)).run).toMatchObject({ output: "new", losses: 0, attempts: [{ error: null }] });
});
