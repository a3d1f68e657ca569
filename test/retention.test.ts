import { expect, onTestFinished, test } from "vitest";
import { event, schedule, task } from "../index.ts";
import { applyRetention, retentionSettings } from "../operations/maintenance/retention.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { gate, operator, startEngine } from "./support/engine.ts";
import { startEmbeddedDatabase } from "./support/servers.ts";

const run = () => 1;
// Far enough ahead that the sweep, which goes by the real time, finds nothing overdue.
const march = (day) => `2083-03-${String(day).padStart(2, "0")}`;
const SHORTEST = { TIDEGATE_KEEP_RUNS: "7d", TIDEGATE_KEEP_LOGS: "1d", TIDEGATE_KEEP_RECEIPTS: "1d" };

async function start(declarations, options = {}) {
  let offset = 0;
  const goTo = (day) => {
    offset = Date.parse(`${day}T12:00Z`) - Date.now();
  };
  goTo(march(10));
  const engine = await startEngine(declarations, { clock: () => Date.now() + offset, schedules: false, ...options });
  return {
    ...engine,
    async sendAll(name, days) {
      for (const day of days) await engine.send(name, march(day));
      await engine.settled();
    },
    retainOn(day, env = SHORTEST) {
      goTo(day);
      return applyRetention(engine.services, engine.project, retentionSettings(env));
    },
    days: async (name) => (await engine.runs(name)).map(({ period }) => Number(period.slice(8, 10))),
    count: async (table) => (await engine.sql.unsafe(`select from tidegate.${table}`)).length,
  };
}

test("logs go first and then whole runs, and a removed period neither fires again nor reuses an id", async () => {
  const go = event("go", { cycle: "day" });
  const a = task("a", { after: [go], run: ({ log }) => log("hello") ?? 1 });
  const engine = await start([task("b", { after: [a], run })]);
  await engine.sendAll("go", [1, 2, 3]);
  const tables = ["logs", "runs", "nodes", "outputs", "judgments", "releases", "occurrences"];
  const counts = () => Promise.all(tables.map(engine.count));
  await engine.retainOn("2083-05-01", {});
  await engine.retainOn("2099-01-01", { TIDEGATE_KEEP_RUNS: "forever", TIDEGATE_KEEP_LOGS: "forever" });
  expect(await counts()).toEqual([3, 6, 6, 6, 6, 6, 3]);
  await engine.retainOn(march(12));
  expect(await counts()).toEqual([0, 6, 6, 6, 6, 6, 3]);
  await engine.retainOn("2083-05-01");
  expect(await counts()).toEqual([0, 2, 2, 2, 2, 2, 1]);

  expect((await engine.send("go", march(1))).id).toMatch(/03-01\/2$/);
  await engine.settled();
  expect(await engine.days("a")).toEqual([3]);
  expect(JSON.stringify(await engine.why("a", march(1)))).toContain("older than the runs that are kept");
  expect(await engine.run("a", march(1), { downstream: "waiting" })).toMatch(/03-01_2$/);
  await engine.settled();
  expect([await engine.days("a"), await engine.days("b")]).toEqual([[1, 3], [3]]);
});

test("what a window, a look-back, an open period or a latest input needs is kept", async () => {
  const [wide, left, right, fresh, later] = ["wide", "left", "right", "fresh", "later"].map((name) =>
    event(name, { cycle: "day" }),
  );
  const third = task("third", { on: schedule("third", { every: "month", on: [1, 2, 3], at: "00:00" }), run });
  const engine = await start([
    task("window", { after: [later, wide.over("day", -30, -28)], run }),
    task("looks-back", { after: [third], on: schedule("daily", { every: "day", at: "00:00" }), run }),
    task("open", { after: [left, right], run }),
    task("latest", { after: [fresh, later], match: "latest", run }),
  ]);
  for (const day of [1, 2, 3, 4]) await engine.run("third", march(day));
  await engine.sendAll("left", [1, 2, 3]);
  await engine.sendAll("right", [2, 3]);
  await engine.sendAll("fresh", [1, 2]);
  await engine.sendAll("wide", [1, 2, 3]);

  await engine.retainOn(march(30));
  expect([await engine.days("third"), await engine.days("open")]).toEqual([[3, 4], [3]]);
  expect(await engine.count("occurrences where event like '%/fresh'")).toBe(1);
  await engine.sendAll("right", [1]);
  await engine.sendAll("later", [31]);
  expect(await Promise.all(["open", "window", "latest"].map(engine.days))).toEqual([[1, 3], [31], [31]]);
});

test("unfinished runs keep their inputs, afterPrevious its last success, and a retry the outputs that it kept", async () => {
  const [go, slow] = [event("go", { cycle: "day" }), gate()];
  let broken = true;
  const chain = task("chain", {
    after: [go],
    afterPrevious: true,
    nodes(node) {
      const first = node("first", { run: () => (broken ? "kept" : "new") });
      node("second", {
        after: { first },
        async run(context) {
          if (context.period.key !== march(3)) return;
          if (broken) throw new Error("Broken.");
          await slow.pass(context);
          return context.input.first;
        },
      });
    },
  });
  const engine = await start([chain]);
  await engine.sendAll("go", [1, 2, 3, 4]);
  await engine.retainOn("2083-05-01");
  expect(await engine.statuses("chain")).toEqual(["succeeded", "failed", "waiting"]);
  expect(await engine.count("occurrences")).toBe(3);

  broken = false;
  await engine.act("chain", (ledger, { id }) =>
    retryRun(ledger, operator, ledger.stateOf(id, march(3)), { from: "failed" }),
  );
  await slow.reached();
  await engine.retainOn("2083-07-01");
  slow.open();
  await engine.reaches("chain", ["succeeded", "failed", "succeeded", "succeeded"]);
  expect((await engine.nodes((await engine.runs())[2].id)).second.output).toBe("kept");
});

test("a poll's receipts stay, while other receipts and settled notices go", async () => {
  const poll = { on: schedule("hourly", { every: "hour" }), check: () => ["one file"] };
  const [found, sent] = [event("found", { poll }), event("sent", {})];
  const engine = await start([found, sent, task("sender", { run: ({ send }) => send(sent) })]);
  await Promise.all([engine.run("found.poll", `${march(10)}T01`), engine.run("sender", march(10))]);
  await engine.settled();
  await engine.sql`
    insert into tidegate.notices (project, channel, kind, task_id, period, title, text, created_at, next_at)
    select ${engine.project}, 'chat', 'failure', 1, '', '', '', now(), next_at
    from unnest(array[null, now() + interval '1 day']) next_at`;
  expect(await engine.count("receipts")).toBe(2);

  await engine.retainOn("2083-05-01");
  expect([await engine.count("receipts"), await engine.count("notices where next_at is null")]).toEqual([1, 0]);
  expect(await engine.count("notices")).toBe(1);
  await engine.run("found.poll", "2083-05-01T01");
  await engine.settled();
  expect(await engine.count("occurrences where event like '%/found'")).toBe(1);
});

test("on the embedded database too, it works through more rows and periods than one batch holds", async () => {
  const database = await startEmbeddedDatabase();
  onTestFinished(database.stop);
  const go = event("go", { cycle: "hour" });
  const engine = await start([task("a", { after: [go], mode: "dry-run", run })], {
    databaseUrl: database.url,
    poolSize: 1,
  });
  const hours = Array.from({ length: 216 }, (_, hour) =>
    new Date(Date.UTC(2083, 2, 1, hour)).toISOString().slice(0, 13),
  );
  await Promise.all(hours.map((hour) => engine.send("go", hour)));
  await engine.settled();
  await engine.sql`
    insert into tidegate.logs (run_id, node, attempt, at, level, message)
    select id, 'a', 1, now(), 'info', 'hello' from tidegate.runs, generate_series(1, 60)`;
  await engine.retainOn(march(12));
  expect([await engine.count("logs"), await engine.count("runs")]).toEqual([0, 216]);
  await engine.retainOn("2083-05-01");
  expect([await engine.count("runs"), await engine.count("occurrences")]).toEqual([1, 1]);
  expect(engine.logged.filter((line) => line.includes("frozen"))).toEqual([]);
});

test("a setting that is too short, or no duration, is refused by name", () => {
  for (const text of ["2d", "30", "a month"])
    expect(() => retentionSettings({ TIDEGATE_KEEP_RUNS: text })).toThrow(/TIDEGATE_KEEP_RUNS .* from 7d to forever/);
});
