import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { calendar, event } from "../../index.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { daily, every, job, start } from "../../simulation/stories.fixture.ts";
import { unsettledPeriods } from "./unsettled.ts";

const DAY_1 = "2027-03-01";
const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });

test.each([
  ["2027-03-06", "not-expected", 'off the calendar "workdays"'],
  ["2027-03-02", "not-due", "not due until 2027-03-02T01:00:00Z"],
  ["2027-02-26", "before-first-deploy", "before its schedule was deployed"],
  [DAY_1, "succeeded", "succeeded"],
])("%s is %s", (period, code, words) => {
  const a = job("a", { on: daily("01:00", { calendar: workdays }) });
  expect(start([a]).advance("2h").why(a, period).reason).toMatchObject({
    code,
    summary: expect.stringContaining(words),
  });
});

test("it follows a chain to its root causes, each once, with the command that moves it on", () => {
  const a = job("a", { on: daily("01:00") });
  const sides = [job("b", { after: a }), job("c", { after: [a, event("go", { cycle: "day" }), job("manual")] })];
  const d = job("d", { after: sides });
  const { rootCauses } = start([d]).behave(a, { fails: true }).advance("2h").why(d, DAY_1);
  expect(rootCauses.map(({ code, fix }) => [code, fix])).toEqual([
    ["failed", "tidegate retry a --period 2027-03-01"],
    ["event-missing", "tidegate event send go --period 2027-03-01"],
    ["no-trigger", "tidegate run manual --period 2027-03-01 --downstream waiting"],
  ]);
});

test("it names the run ahead, a pause, and a worker that is down", () => {
  const a = job("a", { on: every({ every: "hour" }) });
  const sim = start([a]).behave(a, { takes: "9h" }).pause(a, { period: "2027030102" });
  sim.advance("150m").stopWorker().advance("1h");
  const codes = ["00", "01", "02", "03"].map((hour) => sim.why(a, `20270301${hour}`).reason.code);
  expect(codes).toEqual(["running", "queued-behind", "paused", "tick-owed"]);
});

test("a deploy names the periods from before it that something needs", () => {
  const after = job("a", { on: daily("01:00") }).over("month", 0);
  const { manifest } = compile([job("month", { on: every({ every: "month", on: "last", at: "09:00" }), after })]);
  const { ledger, project } = new Simulator(manifest, Date.parse("2027-03-10T12:00Z"));
  expect(unsettledPeriods(ledger, project.name)).toMatchObject([
    { task: "a", from: DAY_1, through: "2027-03-10", count: 10, neededBy: ["month"] },
  ]);
});

test("a period that a backfill has still to reach waits for its turn", () => {
  const a = job("a", { on: daily("01:00") });
  const sim = start([a]).backfill(a, { from: "2027-02-01", through: "2027-02-03" });
  expect(sim.why(a, "2027-02-03").reason).toMatchObject({
    code: "backfill",
    fix: null,
    because: [{ period: "2027-02-01" }],
  });
  expect(sim.why(a, "2027-02-04").reason.code).toBe("before-first-deploy");
});

test("a backfill refuses periods that are still to come, unless it is forced", () => {
  const [today, yesterday] = [job("a", { on: daily("01:00") }), job("b", { on: daily("01:00", { for: "previous" }) })];
  const sim = start([today, yesterday]).backfill(today, { from: DAY_1, through: DAY_1 });
  expect(() => sim.backfill(today, { from: DAY_1, through: "2027-03-09" })).toThrow("a 2027-03-02 is still to come");
  expect(() => sim.backfill(yesterday, { from: DAY_1, through: DAY_1 })).toThrow("b 2027-03-01 is still to come");
  expect(sim.backfill(yesterday, { from: DAY_1, through: DAY_1, force: true }).runs(yesterday)).toHaveLength(1);
});
