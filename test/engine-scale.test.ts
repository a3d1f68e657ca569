// Races, and sizes past Temporal's own limits on signals, history and pending activities.
import { expect, test } from "vitest";
import { event, plan, task } from "../index.ts";
import { acceptEvent } from "../operations/engine/events.ts";
import { openServices } from "../operations/runtime/services.ts";
import { transact } from "../operations/runtime/transact.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { eventNamed } from "../rules/catalog/lookup.ts";
import { addDays } from "../rules/time/zone.ts";
import { groupWorkflowId } from "../temporal/ids.ts";
import { operator, startEngine } from "./support/engine.ts";

const DAY = "2027-03-01";
const run = () => 1;
const days = (count: number) => Array.from({ length: count }, (_, index) => addDays("1980-01-01", index));

test("two events sent at the same moment by two processes, for each of 200 periods, make exactly 200 runs", async ({
  onTestFinished,
}) => {
  const after = ["a", "b"].map((name) => event(name, { cycle: "day" }));
  const engine = await startEngine([task("join", { after, mode: "dry-run", run })]);
  const { project, databaseUrl, services } = engine;
  const other = await openServices({ databaseUrl, poolSize: 2, temporal: services.temporal.settings });
  onTestFinished(() => other.close());
  const sendB = (period: string) =>
    transact(other, project, (ledger) =>
      acceptEvent(ledger, eventNamed(ledger.catalog, { project, name: "b" }), {
        period,
        payload: null,
        sentBy: "test",
      }),
    );
  for (const period of days(200)) await Promise.all([engine.send("a", period), sendB(period)]);
  await engine.settled();
  expect((await engine.runs("join")).map(({ period, number }) => `${period} ${number}`)).toEqual(
    days(200).map((day) => `${day} 1`),
  );
});

test("15,000 occurrences for one trigger are each judged, through few signals", async () => {
  const engine = await startEngine([task("sink", { after: [event("item", { cycle: "day" })], mode: "dry-run", run })]);
  const periods = days(15_000);
  for (let sent = 0; sent < periods.length; sent += 1000) {
    await Promise.all(periods.slice(sent, sent + 1000).map((period) => engine.send("item", period)));
  }
  await engine.settled();
  expect([
    ...(await engine.sql`select count(*)::int, count(distinct period)::int as periods from tidegate.runs`),
  ]).toEqual([{ count: 15_000, periods: 15_000 }]);
  const { events } = await engine.workflow(groupWorkflowId(engine.project, "sink")).fetchHistory();
  expect(events.filter((each) => each.workflowExecutionSignaledEventAttributes).length).toBeLessThan(1000);
  // In a backlog, runs of normal priority go first.
  expect(events[0].workflowExecutionStartedEventAttributes.priority.priorityKey).toBe(4);
});

test("a group after 1,000 tasks starts once, after the last of them, and lists them all", async () => {
  const [go, late] = ["go", "late"].map((name) => event(name, { cycle: "day" }));
  const many = Array.from({ length: 999 }, (_, index) => task(`t${index}`, { mode: "dry-run", run }));
  const last = task("last", { after: [late], run });
  const engine = await startEngine([
    plan("wide", {
      groups: (group) =>
        void group("end", {
          tasks: [task("end", { run })],
          after: [group("many", { tasks: many, after: [go] }), last],
        }),
    }),
  ]);
  await engine.send("go", DAY);
  await engine.settled();
  expect(await engine.statuses("end")).toEqual([]);
  await engine.send("late", DAY);
  await engine.reaches("end", ["succeeded"]);
  const [{ release_id }] = await engine.runs("end");
  expect(await engine.sql`select from tidegate.releases where release_id = ${release_id}`).toHaveLength(1000);
});

test("a task of 5,000 nodes runs each once, in order, across several workflow executions", async () => {
  const ran = new Set<number>();
  const huge = task("huge", {
    nodes(node) {
      const parts = Array.from({ length: 4998 }, (_, index) => [
        `p${index}`,
        node(`p${index}`, { quick: true, run: () => ran.add(index) && index }),
      ]);
      const sum = node("sum", {
        after: Object.fromEntries(parts),
        run: ({ input }) => Object.values(input).reduce((total, part) => total + part, 0),
      });
      node("last", { after: { sum }, run: ({ input }) => input.sum });
    },
  });
  const engine = await startEngine([huge]);
  const id = await engine.run("huge", DAY);
  await expect.poll(() => engine.statuses("huge"), { timeout: 400_000, interval: 500 }).toEqual(["succeeded"]);
  const nodes = await engine.nodes(id);
  expect(nodes.last.output).toBe((4997 * 4998) / 2);
  expect(Object.values(nodes).filter(({ attempts }) => attempts.length === 1)).toHaveLength(5000);
  const { raw } = await engine.workflow((await engine.runs("huge"))[0].workflow_id).describe();
  expect(raw.workflowExecutionInfo.firstRunId).not.toBe(raw.workflowExecutionInfo.execution.runId);
}, 420_000);

test("a loop of 10,000 items goes on from where its failed attempt stopped", async () => {
  let calls = 0;
  const loop = task("loop", {
    retry: { attempts: 2, delay: "1s" },
    nodes: (node) =>
      node.forEach("each", {
        items: () => Array.from({ length: 10_000 }, (_, index) => index),
        concurrency: 50,
        run({ item, attempt }) {
          calls++;
          if (item === 6000 && attempt === 1) throw new Error("not this one");
          return item * 2;
        },
      }),
  });
  const engine = await startEngine([loop]);
  const id = await engine.run("loop", DAY);
  await engine.reaches("loop", ["succeeded"]);
  expect((await engine.nodes(id)).each.output).toEqual(Array.from({ length: 10_000 }, (_, index) => index * 2));
  expect(calls).toBeLessThanOrEqual(10_050);
});

test("a window two layers below a backfill runs once, however fast the layer between them is", async () => {
  const daily = task("daily", { run });
  const instant = task("instant", { after: [daily], mode: "dry-run", run });
  const engine = await startEngine([task("window", { after: [instant.over("day", -2, 0)], mode: "dry-run", run })]);
  for (const downstream of ["waiting", "all"] as const) {
    const range = { from: "2000-01-01", through: "2000-01-03", downstream };
    await engine.act("daily", (ledger, each) => void startBackfill(ledger, operator, each, range));
    await engine.settled();
  }
  const last = (await engine.runs("window")).filter(({ period }) => period === "2000-01-03");
  expect(last.map(({ status, stale }) => [status, stale])).toEqual([
    ["succeeded", true],
    ["succeeded", false],
  ]);
});
