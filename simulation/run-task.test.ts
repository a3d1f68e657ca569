import { expect, test } from "vitest";
import { z } from "zod";
import { event, task } from "../index.ts";
import { runTask, simulate } from "../testing.ts";

const period = "2027-03-01";
const run = () => undefined;
const fail = () => {
  throw new Error("broken");
};
const statuses = ({ nodes }) => Object.fromEntries(Object.entries(nodes).map(([name, { status }]) => [name, status]));
const untilStopped = ({ signal }) => new Promise((done) => signal.addEventListener("abort", () => done(null)));

const orders = task("orders", {
  nodes(node) {
    const extract = node("extract", { run: () => ({ table: "staged" }) });
    const load = node("load", { after: { extract }, run: fail });
    node("publish", { after: { load }, run });
    node("alert", { after: { error: load.failed }, run: ({ input }) => input.error.message });
    node("cleanup", { after: { extract, load: load.always }, run: ({ input }) => input.load.status });
  },
});

test("a failed node fails the run though its handler ran, and what needed it is skipped", async () => {
  const result = await runTask(orders, { period });
  expect(result).toMatchObject({ status: "failed", reason: 'Node "load" failed: broken' });
  expect(result.outputs).toEqual({ extract: { table: "staged" }, alert: "broken", cleanup: "failed" });
  expect(result.nodes.publish).toEqual({ status: "skipped", attempts: 0, reason: '"load" failed.' });
});

test("a replaced node gets its real input, and a misspelt one is refused", async () => {
  const result = await runTask(orders, { period, replace: { load: ({ input }) => input.extract.table } });
  expect(result).toMatchObject({
    status: "succeeded",
    outputs: { load: "staged" },
    nodes: { alert: { status: "skipped" } },
  });
  await expect(runTask(orders, { period, replace: { laod: run } })).rejects.toThrow('Did you mean "load"?');
});

test("until runs a node and its ancestors only", async () => {
  expect(Object.keys((await runTask(orders, { period, until: "extract" })).outputs)).toEqual(["extract"]);
});

test("optional and disabled nodes, branches, and a join on any edge", async () => {
  let joined = 0;
  const graph = task("graph", {
    nodes(node) {
      const extra = node("extra", { optional: true, run: fail });
      const off = node("off", { disabled: true, run });
      node("needs-off", { after: { off }, run });
      node("after-off", { after: { off: off.always }, run });
      const size = node.branch("size", { cases: ["big", "small"], choose: () => "big" });
      const big = node("big", { after: { size: size.when("big") }, run });
      const small = node("small", { after: { size: size.when("small") }, run });
      node("either", { after: { big, small, extra: extra.always }, join: "any", run: () => ++joined });
    },
  });
  const result = await runTask(graph, { period });
  expect([result.status, joined]).toEqual(["succeeded", 1]);
  expect(statuses(result)).toMatchObject({ "needs-off": "skipped", "after-off": "succeeded", small: "skipped" });
});

test("a retry repeats only the failed node, under one idempotency key", async () => {
  const keys = [];
  const flaky = task("flaky", {
    retry: { attempts: 3, delay: "1h" },
    nodes(node) {
      const first = node("first", { run });
      node("second", { after: { first }, run: (c) => (keys.push(c.idempotencyKey) < 3 ? fail() : c.attempt) });
    },
  });
  expect(await runTask(flaky, { period })).toMatchObject({ outputs: { second: 3 }, nodes: { first: { attempts: 1 } } });
  expect(new Set(keys).size).toBe(1);
});

test("a node's timeout takes its failure edge, and a run's stops it", async () => {
  const slow = task("slow", {
    nodes: (node) =>
      void node("page", {
        after: { error: node("wait", { timeout: "20ms", run: untilStopped }).failed },
        run: ({ input }) => input.error.timedOut,
      }),
  });
  expect(await runTask(slow, { period })).toMatchObject({ status: "failed", outputs: { page: true } });
  const whole = await runTask(task("whole", { timeout: "20ms", run: untilStopped }), { period });
  expect(whole).toMatchObject({ status: "failed", reason: "It timed out after 20ms." });
});

test("nodes read the given parameters, events and upstream outputs, and what they send is kept", async () => {
  const rates = event("rates", { cycle: "day", payload: z.object({ rate: z.number() }) });
  const convert = task("convert", {
    mode: "dry-run",
    params: z.object({ fee: z.number().default(1) }),
    async run({ params, event, upstream, send, log, period }) {
      log("converting", period.key);
      await send(rates, { payload: { rate: 0 } });
      return (await upstream(orders))[0].outputs.total * event(rates).rate + params.fee;
    },
  });
  const given = {
    events: [{ event: rates, payload: { rate: 2 } }],
    upstream: [{ task: orders, outputs: { total: 5 } }],
  };
  expect(await runTask(convert, { period: "2027-03-01T08", ...given })).toMatchObject({
    outputs: { run: 11 },
    logs: [{ node: "run", message: "converting 2027-03-01T08" }],
    sent: [{ event: "rates", payload: { rate: 0 } }],
  });
  await expect(runTask(convert, { period, params: { fee: "none" } })).rejects.toThrow("fee");
});

test("invoked tasks run too, in the slot of the nearest run that holds one", async () => {
  const inner = task("inner", { pool: "one", run: fail });
  const middle = task("middle", { nodes: (node) => void node.invoke("call", { task: inner }) });
  const outer = task("outer", { pool: "one", nodes: (node) => void node.invoke("call", { task: middle }) });
  const options = { period, config: { pools: { one: 1 } } };
  const result = await runTask(outer, { ...options, replace: { "inner/run": () => 7 } });
  expect(result).toMatchObject({ status: "succeeded", invoked: [{ invoked: [{ outputs: { run: 7 } }] }] });
  expect((await runTask(outer, options)).reason).toMatch(/"middle".*"inner".*broken/);
});

test("a misspelt parameter is refused, in a test and in an invocation", async () => {
  const inner = task("inner", { params: z.object({ region: z.string().default("eu") }), run: () => 7 });
  const params = { regoin: "us" };
  const outer = task("outer", { nodes: (node) => void node.invoke("call", { task: inner, params }) });
  await expect(runTask(inner, { period: "2027-03-01", params })).rejects.toThrow('Did you mean "region"');
  expect(await runTask(outer, { period: "2027-03-01" })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining('no parameter "regoin"'),
    invoked: [],
  });
});

test("terminating a run terminates the run that it invoked", async () => {
  const stop = new AbortController();
  const inner = task("inner", { run: (context) => Promise.all([untilStopped(context), stop.abort()]).then(run) });
  const outer = task("outer", { nodes: (node) => void node.invoke("call", { task: inner }) });
  const result = await runTask(outer, { period, signal: stop.signal });
  expect(result).toMatchObject({ status: "terminated", invoked: [{ status: "terminated" }] });
});

test("a graph wider than one step runs every node once", async () => {
  let count = 0;
  const wide = task("wide", {
    nodes(node) {
      for (let index = 0; index < 600; index++) node(`n${index}`, { run: () => ++count });
    },
  });
  expect([(await runTask(wide, { period })).status, count]).toEqual(["succeeded", 600]);
});

test.for([
  ["timeout", { status: "failed", timedOut: true }],
  ["termination", { status: "terminated", timedOut: false }],
])("after a %s, a finally node runs with a signal of its own", async ([kind, outcome]) => {
  const stop = new AbortController();
  const cluster = task("cluster", {
    timeout: kind === "timeout" ? "50ms" : "1h",
    nodes(node) {
      node("work", { run: (context) => Promise.all([untilStopped(context), kind === "timeout" || stop.abort()]) });
      node("down", { finally: true, run: (context) => ({ ...context.outcome, aborted: context.signal.aborted }) });
    },
  });
  const { status, outputs } = await runTask(cluster, { period: "2027-03-01", signal: stop.signal });
  expect([status, outputs.down]).toMatchObject([outcome.status, { ...outcome, aborted: false }]);
});

test("in a simulation, a finally node takes its time after the others", () => {
  const nodes = (node) => {
    node.sleep("down", { for: "10m", finally: true });
    node.sleep("work", { for: "1h" });
  };
  const cluster = task("cluster", { nodes });
  const project = simulate([cluster], { from: "2027-03-01" }).run(cluster, "2027-03-01");
  expect(project.advance("69m").runs(cluster)[0].status).toBe("running");
  expect(project.advance("1m").runs(cluster)[0].status).toBe("succeeded");
});
