// What the Temporal Web UI shows, and what an operator does there, through the calls that the UI makes.
import { expect, test } from "vitest";
import { event, plan, schedule, task } from "../index.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { backfillWorkflowId, groupWorkflowId, scheduleId } from "../temporal/ids.ts";
import { gate, operator, startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const run = () => 1;
const detailsOf = async (workflow) => (await workflow.query("__temporal_workflow_metadata")).currentDetails;

test("workflows are labelled, and a terminated group comes back with nothing lost", async () => {
  const [orders, rates] = ["orders", "rates"].map((name) => event(name, { cycle: "day" }));
  const sales = task("sales", { owner: "finance", nodes: (node) => void node("convert", { run }) });
  const engine = await startEngine([
    plan("warehouse", { groups: (group) => void group("DW", { tasks: [sales], after: [orders, rates] }) }),
  ]);
  const group = engine.workflow(groupWorkflowId(engine.project, "warehouse/DW"));
  await engine.send("orders", DAY);
  await expect.poll(() => detailsOf(group).catch(() => "")).toContain(`event rates ${DAY} has not come`);

  await group.terminate();
  await engine.send("rates", DAY);
  await engine.reaches("sales", ["succeeded"]);
  const [{ workflow_id }] = await engine.runs("sales");
  expect(workflow_id).toMatch(`${engine.project}/sales/${DAY}/1~`);
  const described = await engine.workflow(workflow_id).describe();
  expect(await described.staticSummary()).toBe(`sales for ${DAY}, run 1 (inputs)`);
  expect(described.searchAttributes).toMatchObject({
    TidegateProject: [engine.project],
    TidegateTask: ["sales"],
    TidegatePlan: ["warehouse"],
    TidegatePeriod: [DAY],
    TidegateCause: ["inputs"],
    TidegateOwner: ["finance"],
  });
  const { events } = await engine.workflow(workflow_id).fetchHistory();
  const activity = events.find((each) => each.activityTaskScheduledEventAttributes);
  expect(Buffer.from(activity.userMetadata.summary.data).toString()).toBe('"convert"');
});

test.for(["cancel", "terminate"])("to %s a run's workflow terminates the run and frees its slot", async (action) => {
  const blocked = gate();
  const tasks = [task("long", { pool: "one", run: blocked.pass }), task("next", { pool: "one", run })];
  const engine = await startEngine(tasks, { config: { pools: { one: 1 } } });
  await engine.run("long", DAY);
  await engine.run("next", DAY);
  await blocked.reached();
  await engine.workflow((await engine.runs("long"))[0].workflow_id)[action]();
  await engine.reaches("next", ["succeeded"]);
  expect(await engine.runs("long")).toMatchObject([
    { status: "terminated", reason: expect.stringMatching(/in Temporal/) },
  ]);
});

test("resetting a workflow runs no recorded node again, while the run goes on or after it has ended", async () => {
  const second = gate();
  let firsts = 0;
  const etl = task("etl", {
    nodes: (node) =>
      void node("second", { after: { first: node("first", { run: () => ++firsts }) }, run: second.pass }),
  });
  const engine = await startEngine([etl]);
  await engine.run("etl", DAY);
  await second.reached();
  const [{ workflow_id: workflowId }] = await engine.runs("etl");
  const reset = () =>
    engine.services.temporal.client.workflowService.resetWorkflowExecution({
      namespace: "default",
      workflowExecution: { workflowId },
      workflowTaskFinishEventId: 4 as never,
      requestId: crypto.randomUUID(),
    });
  await reset();
  await second.reached(2);
  second.open();
  await engine.workflow(workflowId).result();
  const ended = await engine.runs("etl");
  expect(ended).toMatchObject([{ status: "succeeded" }]);

  await reset();
  await engine.workflow(workflowId).result();
  expect(await engine.runs("etl")).toEqual(ended);
  expect([firsts, second.entered]).toEqual([1, 2]);
});

test("a Schedule fires its period once however often it is triggered; a paused one stays so, and makes paused runs", async () => {
  const inSeconds = (seconds: number) =>
    new Date(Date.now() + seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
  const later = schedule("held", { once: inSeconds(3600) });
  const engine = await startEngine([task("held", { on: later, run })]);
  const handle = (name: string) => engine.services.temporal.client.schedule.getHandle(scheduleId(engine.project, name));
  await handle("held").pause("Maintenance");
  // Of two patches that reach a Schedule together, Temporal keeps only the last.
  await expect.poll(async () => (await handle("held").describe()).state.paused).toBe(true);
  await handle("held").trigger("ALLOW_ALL");

  // The times are set after the slow parts, and are reached by waiting, so a slow machine only waits longer.
  const soon = (name: string) => task(name, { on: schedule(name, { once: inSeconds(6) }), run });
  await engine.deploy([soon("held"), soon("fired")]);
  expect((await handle("held").describe()).state).toMatchObject({ paused: true, note: "Maintenance" });
  await engine.reaches("fired", ["succeeded"]);
  await handle("fired").trigger("ALLOW_ALL");
  await engine.reaches("held", ["paused"]);
  await expect.poll(async () => (await handle("fired").describe()).info.numActionsTaken).toBeGreaterThan(0);
  await engine.settled();
  expect(await engine.runs()).toMatchObject([
    { task: "held", reason: 'Schedule "held" was paused in Temporal.' },
    { task: "fired", cause: "schedule" },
  ]);
});

test("a backfill's workflow shows its progress, and cancelling it cancels the backfill", async () => {
  const third = gate();
  const engine = await startEngine([
    task("daily", { run: (context) => (context.period.key === "2027-01-03" ? third.pass(context) : undefined) }),
  ]);
  const { id } = await engine.act("daily", (ledger, daily) =>
    startBackfill(ledger, operator, daily, { from: "2027-01-01", through: "2027-01-10", force: true }),
  );
  await third.reached();
  const workflow = engine.workflow(backfillWorkflowId(engine.project, id));
  await expect.poll(() => detailsOf(workflow)).toMatch(/^█{4}░{16} 2 of 10 periods/);
  await workflow.cancel();
  await engine.reaches("daily", ["succeeded", "succeeded", "terminated"]);
  expect([...(await engine.sql`select status from tidegate.backfills`)]).toEqual([{ status: "cancelled" }]);
});
