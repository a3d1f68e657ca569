import { expect, test } from "vitest";
import { z } from "zod";
import { event, plan, task } from "../index.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { stopRun } from "../rules/runs/end.ts";
import { gate, operator, startEngine } from "./support/engine.ts";
import { startEmbeddedDatabase } from "./support/servers.ts";

const DAY = "2027-03-01";

function pipeline() {
  const go = event("go", { cycle: "day" });
  const rates = event("rates", { cycle: "day", payload: z.object({ rate: z.number() }) });
  const ods = task("ods", {
    nodes(node) {
      const extract = node("extract", { run: ({ period }) => ({ day: period.key }) });
      return node("load", {
        after: { extract },
        run: ({ input, log }) => {
          log.info("loading", input.extract.day);
          return 21;
        },
      });
    },
  });
  const dw = task("dw", {
    run: async (context) => (await context.upstream(ods))[0].outputs.load * context.event(rates).rate,
  });
  return plan("warehouse", {
    groups(group) {
      group("DW", { tasks: [dw], after: [group("ODS", { tasks: [ods], after: [go] }), rates] });
    },
  });
}

test.for(["PostgreSQL", "the embedded database"])(
  "outputs and payloads flow down a plan on %s",
  async (kind, { onTestFinished }) => {
    const embedded = kind === "PostgreSQL" ? undefined : await startEmbeddedDatabase();
    onTestFinished(() => embedded?.stop());
    const engine = await startEngine([pipeline()], embedded ? { databaseUrl: embedded.url, poolSize: 1 } : {});
    await engine.send("go", DAY);
    await engine.reaches("ods", ["succeeded"]);
    expect((await engine.why("dw", DAY)).rootCauses).toMatchObject([
      { code: "event-missing", fix: `tidegate event send rates --period ${DAY} --payload JSON` },
    ]);
    await engine.send("rates", "20270301", { rate: 2 });
    await engine.reaches("dw", ["succeeded"]);
    const [dw] = await engine.runs("dw");
    expect((await engine.nodes(dw.id)).run.output).toBe(42);
    expect([...(await engine.sql`select node, message from tidegate.logs`)]).toEqual([
      { node: "load", message: `loading ${DAY}` },
    ]);
    expect(engine.logged).toEqual([]);
  },
);

test("a node is retried alone, handlers run, and a retry from the failed nodes keeps the others' outputs", async () => {
  const calls = [];
  let broken = true;
  const etl = task("etl", {
    nodes(node) {
      const extract = node("extract", { quick: true, run: () => calls.push("extract") });
      const load = node("load", {
        after: { extract },
        retry: { attempts: 2, delay: "1s" },
        run: ({ attempt, input }) => {
          calls.push(`load ${attempt}`);
          if (broken) throw new Error("disk full");
          return input.extract;
        },
      });
      node("alert", { after: { error: load.failed }, run: ({ input }) => input.error.message });
      node("report", { after: { load }, run: () => "done" });
      node("slow", { optional: true, timeout: "1s", run: gate().pass });
    },
  });
  const engine = await startEngine([etl]);
  const first = await engine.run("etl", DAY);
  await engine.reaches("etl", ["failed"]);
  expect((await engine.runs("etl"))[0].reason).toBe('Node "load" failed: disk full');
  expect(await engine.nodes(first)).toMatchObject({
    alert: { status: "succeeded", output: "disk full" },
    report: { status: "skipped" },
    slow: { status: "failed", reason: expect.stringMatching(/Timed out/) },
  });

  broken = false;
  await engine.act("etl", (ledger) => void retryRun(ledger, operator, ledger.run(first), { from: "failed" }));
  await engine.reaches("etl", ["failed", "succeeded"]);
  expect(calls).toEqual(["extract", "load 1", "load 2", "load 1"]);
  expect(await engine.nodes((await engine.runs("etl"))[1].id)).toMatchObject({
    load: { output: 1 },
    alert: { status: "skipped" },
  });
});

test("an invoking run lends its one slot, and reads the invoked run's output; large outputs pass by Temporal", async () => {
  const child = task("child", {
    pool: "one",
    params: z.object({ n: z.number().default(1) }),
    run: ({ params }) => "x".repeat(params.n),
  });
  const parent = task("parent", {
    pool: "one",
    nodes(node) {
      const call = node.invoke("call", { task: child, params: () => ({ n: 5_000_000 }) });
      node("measure", { after: { call }, run: ({ input }) => JSON.stringify(input.call).length > 5_000_000 });
    },
  });
  const engine = await startEngine([parent], { config: { pools: { one: 1 } } });
  const id = await engine.run("parent", DAY);
  await engine.reaches("parent", ["succeeded"]);
  expect((await engine.nodes(id)).measure.output).toBe(true);
  expect(await engine.runs("child")).toMatchObject([{ period: DAY, cause: "invoke", status: "succeeded" }]);
});

test("a terminated run keeps its slot until its node has stopped, and a run that takes too long fails", async () => {
  const [running, cleanup] = [gate(), gate()];
  const stubborn = task("stubborn", {
    pool: "one",
    async run(context) {
      await running.pass(context);
      await cleanup.pass({ signal: new AbortController().signal });
    },
  });
  const next = task("next", { pool: "one", timeout: "2s", run: gate().pass });
  const engine = await startEngine([stubborn, next], { config: { pools: { one: 1 } } });
  const id = await engine.run("stubborn", DAY);
  await engine.run("next", DAY);
  await running.reached();
  await engine.act("stubborn", (ledger) => stopRun(ledger, ledger.run(id), "terminated", "Enough."));
  await cleanup.reached();
  expect([await engine.statuses("stubborn"), await engine.statuses("next")]).toEqual([["running"], ["queued"]]);
  cleanup.open();
  await engine.reaches("next", ["failed"]);
  expect(await engine.runs()).toMatchObject([
    { reason: "It timed out after 2s." },
    { status: "terminated", reason: "Enough." },
  ]);
});

test("a node waits for a worker of its resource group, and why says so", async () => {
  const engine = await startEngine([task("train", { resourceGroup: "gpu", run: () => 1 })]);
  await engine.run("train", DAY);
  expect((await engine.why("train", DAY)).rootCauses).toMatchObject([
    { code: "no-worker", fix: "tidegate worker --resource-group gpu" },
  ]);
  await engine.startWorker({ resourceGroups: ["gpu"] });
  await engine.reaches("train", ["succeeded"]);
});

test("a lost worker uses up no attempt, and a node that is not idempotent is not run again", async () => {
  const blocked = gate();
  const again = task("again", { run: blocked.pass });
  const once = task("once", { nodes: (node) => void node("pay", { idempotent: false, run: blocked.pass }) });
  const engine = await startEngine([again, once], { worker: false });
  const stop = await engine.startWorker();
  const id = await engine.run("again", DAY);
  await engine.run("once", DAY);
  await blocked.reached(2);
  await stop();
  blocked.open();
  await engine.startWorker();
  await engine.settled();
  expect(await engine.runs()).toMatchObject([
    { status: "succeeded" },
    { status: "failed", reason: expect.stringMatching(/not idempotent/) },
  ]);
  expect((await engine.nodes(id)).run).toMatchObject({ losses: 1, attempts: [{ lost: "worker" }, { error: null }] });
  const logged =
    await engine.sql`select message from tidegate.logs where message like 'Its worker was lost%' order by run_id`;
  expect(logged.map(({ message }) => message)).toEqual([
    expect.stringContaining("It starts again"),
    expect.stringContaining("not run again"),
  ]);
  expect(blocked.entered).toBe(3);
});
