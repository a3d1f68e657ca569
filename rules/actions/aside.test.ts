import { expect, test } from "vitest";
import { event, task } from "../../index.ts";
import { runTask } from "../../simulation/run-task.ts";
import { daily, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY = "2027-02-28";

function pipeline(options = {}) {
  const orders = job("orders", { on: daily("02:00"), ...options });
  const sales = job("sales", { after: orders });
  const alarm = job("alarm", { after: orders.failed });
  const sim = start([sales, alarm]);
  const period = start([orders]).advance("3h").runs(orders)[0].period;
  return { orders, sales, alarm, sim, period };
}

test("a run made aside releases nothing, and does not take the trigger's place", () => {
  const { sim, orders, sales, period } = pipeline();
  sim.run(orders, period, { aside: true }).advance("1h");
  expect(sim.runs(orders)).toMatchObject([{ status: "succeeded", aside: true }]);
  expect([told(sim, sales), sim.why(orders, period).reason.runId]).toEqual([[], null]);
  expect(sim.advance("2h").runs(sales)).toMatchObject([{ status: "succeeded", releasedBy: [{ number: 2 }] }]);
});

test("its failure changes neither the period's state nor what read it", () => {
  const { sim, orders, sales, alarm, period } = pipeline();
  sim.advance("3h").behave(orders, { number: 2, fails: true }).run(orders, period, { aside: true }).advance("1h");
  expect(sim.why(orders, period).reason.status).toBe("succeeded");
  expect(sim.runs(alarm).map(({ status }) => status)).toEqual(["skipped"]);
  expect(sim.runs(sales)).toMatchObject([{ stale: false }]);
  expect(sim.run(sales, period).runs(sales)[1].releasedBy).toMatchObject([{ number: 1 }]);
});

test("it does not have the scheduled run skipped for overlap", () => {
  const { sim, orders, period } = pipeline({ overlap: "skip" });
  sim.behave(orders, { number: 1, takes: "3h" }).run(orders, period, { aside: true }).advance("4h");
  expect(sim.runs(orders).map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
});

test("it cannot be asked to release or to wait", () => {
  const { sim, orders } = pipeline();
  expect(() => sim.run(orders, DAY, { aside: true, downstream: "all" })).toThrow("releases nothing");
  expect(() => sim.run(orders, DAY, { aside: true, checkInputs: true })).toThrow("waits for no inputs");
});

test("neither it nor a run that it invokes sends an event", async () => {
  const done = event("done");
  const inner = task("inner", { run: ({ send }) => send(done) });
  const outer = task("outer", { nodes: (node) => node.invoke("call", { task: inner }) });
  const usual = await runTask(outer, { period: DAY });
  const aside = await runTask(outer, { period: DAY, aside: true });
  expect([usual, aside].map(({ invoked }) => invoked[0].sent.length)).toEqual([1, 0]);
  expect(aside.logs.map(({ message }) => message)).toContain('Event "done" was not sent, as this run was made aside.');
});
