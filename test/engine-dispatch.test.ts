// Which worker gets a node, and which run starts first.
import { NativeConnection, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { nodeActivity } from "../activities/node.ts";
import { event, plan, task } from "../index.ts";
import { taskQueue } from "../temporal/ids.ts";
import { startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const WIDTH = 24;

function wide(run, { afterRoot = false } = {}) {
  return task("wide", {
    nodes(node) {
      const after = afterRoot ? { root: node("root", { run: () => 1 }) } : {};
      for (let index = 0; index < WIDTH; index++) node(`part-${index}`, { after, run });
    },
  });
}

test.for([false, true])(
  "a project's only worker is handed a wide step all at once (after a node: %s)",
  async (afterRoot) => {
    const entered = [];
    const engine = await startEngine([wide(() => entered.push(Date.now()), { afterRoot })]);
    await expect.poll(() => engine.services.temporal.workersOf(engine.project, null)).toBe(1);
    await engine.run("wide", DAY);
    await engine.reaches("wide", ["succeeded"]);
    const workflow = engine.workflow((await engine.runs("wide"))[0].workflow_id);
    await workflow.result();
    const handed = (await workflow.fetchHistory()).events
      .filter((each) => each.activityTaskStartedEventAttributes)
      .map(({ eventTime }) => Number(eventTime.seconds) * 1000 + Math.floor(eventTime.nanos / 1e6));
    expect(handed).toHaveLength(WIDTH + Number(afterRoot));
    expect(Math.max(...handed)).toBeLessThanOrEqual(entered[0]);
  },
);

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
