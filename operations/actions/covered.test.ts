import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { catalogOf } from "../../rules/deploy/redeploy.ts";
import { every, job } from "../../simulation/stories.fixture.ts";
import { runView } from "../queries/views.ts";
import { coveredPeriods } from "./covered.ts";

const monthly = { every: "month", on: 5, for: "previous", covers: "month", timeZone: "Asia/Tokyo" };
const catalog = catalogOf([
  compile([job("close", { on: every(monthly) }), job("orders", { on: every({ every: "day" }) })]).manifest,
]);
const { tasks } = catalog.projects.get("default");
const october = { from: "2026-10-01", through: "2026-10-31" };

test("a backfill lists the dates that each of its periods covers", () => {
  const range = { firstPeriod: "2026-11-04", lastPeriod: "2026-12-04" };
  expect(coveredPeriods(tasks.get("close"), range)).toMatchObject([
    { task: "close", period: "2026-11-04", covers: october },
    { task: "close", period: "2026-12-04", covers: { from: "2026-11-01", through: "2026-11-30" } },
  ]);
  expect(coveredPeriods(tasks.get("orders"), range)).toEqual([]);
});

test("a run shows the dates that it covers, in its task's zone", () => {
  const covers = { start: Date.parse("2026-10-01T00:00+09:00"), end: Date.parse("2026-11-01T00:00+09:00") };
  const times = { scheduledAt: null, createdAt: 0, queuedAt: null, startedAt: null, endedAt: null };
  const run = { taskId: tasks.get("close").id, period: "2026-11-04", number: 1, details: { covers }, ...times };
  expect(runView({ catalog }, run).covers).toEqual(october);
});
