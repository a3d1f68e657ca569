import { expect, test } from "vitest";
import { calendar, event, externalEvent, externalTask, plan } from "../../index.ts";
import { at, daily, every, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY_1 = "2027-03-01";
const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });
const periodsRead = (run) => run.releasedBy.map(({ period }) => period.replace("2027-", ""));

test.each([
  ["03-14T05:00", "2027-03-14", 23, "03-15T03:01"],
  ["11-07T04:00", "2027-11-07", 25, "11-08T04:01"],
])("from %s, the day %s waits for its %i hours", (from, day, hours, startsAt) => {
  const total = job("total", { after: job("hourly", { on: every({ every: "hour" }) }), cycle: "day" });
  const [run, ...others] = start([total], from, { timeZone: "America/New_York" }).advance("30h").runs(total);
  expect(run).toMatchObject({ period: day, startedAt: `2027-${startsAt}:00.000Z` });
  expect(new Set(periodsRead(run)).size).toBe(hours);
  expect(others).toEqual([]);
});

test("a warehouse runs on workdays, and the month closes after all 21", () => {
  const rates = event("rates", { cycle: "day", validFor: "36h" });
  const [dw, dm] = [job("dw"), job("dm")];
  const warehouse = plan("warehouse", {
    groups(group) {
      const previous = { for: "previous", calendar: workdays };
      const ods = group("ODS", { tasks: [job("orders"), job("users")], on: daily("02:00", previous) });
      const layer = group("DW", { tasks: [dw], after: [ods, rates] });
      group("DM", { tasks: [dm], after: [layer], on: daily("07:00", previous), ifNotReady: "skip" });
    },
  });
  const on = every({ every: "month", on: 1, at: "06:00", for: "previous", covers: "month" });
  const monthEnd = job("month-end", { on, after: dw.over("month", 0) });
  const last = job("last", {
    on: every({ every: "month", on: "last", at: "12:00", calendar: workdays, roll: "previous" }),
  });
  const sim = start([warehouse, monthEnd, last], "01-01T00:00", { timeZone: "Asia/Shanghai" });
  for (let day = 0; day < 32; day++) sim.send(rates, { period: sim.now.toISOString().slice(0, 10) }).advance("1d");

  const days = sim.runs(dw).map(({ period }) => period);
  expect(days).toHaveLength(22);
  expect(days.filter((day) => new Date(day).getUTCDay() % 6 === 0)).toEqual([]);
  expect(sim.runs(dm).map(({ status }) => status)).toEqual(Array(22).fill("succeeded"));
  expect(told(sim, monthEnd)).toEqual(["01-31 succeeded 01-31T22:00"]);
  expect(sim.runs(monthEnd)[0].releasedBy).toHaveLength(21);
  expect(told(sim, last)).toEqual(["01-29 succeeded 01-29T04:00"]);
});

test("a wide join waits for its last input, however often another succeeds, and lists them all", () => {
  const inputs = Array.from({ length: 16 }, (_, index) => job(`in-${index}`));
  const all = job("all", { after: inputs });
  const sim = start([all]);
  for (const input of [...inputs.slice(1), inputs[3]]) sim.run(input, DAY_1, { downstream: "waiting" }).advance("1m");
  expect(told(sim, all)).toEqual([]);
  sim.run(inputs[0], DAY_1, { downstream: "waiting" }).advance("5m");
  expect(told(sim, all)).toEqual(["03-01 succeeded 00:17"]);
  expect(sim.runs(all)[0].releasedBy).toHaveLength(16);
});

test.each([
  ["waiting", ["03-01 succeeded 01:20"]],
  ["none", []],
])("a failed input leaves the period open for a retry with downstream %s", (downstream, runs) => {
  const [a, b] = [job("a", { on: daily("00:59") }), job("b", { on: daily("01:04") })];
  const c = job("c", { after: [a, b] });
  const sim = start([c]).behave(a, { number: 1, fails: true }).advanceTo(at("01:19"));
  expect(told(sim.retry(a, DAY_1, { downstream }).advance("1h"), c)).toEqual(runs);
});

test("an input with nothing in its window is needed for the latest window that has something", () => {
  const a = job("a", { on: every({ every: "month", on: 15, at: "01:00" }) });
  const b = job("b", { on: every({ every: "month", on: 20, at: "01:00" }), after: a });
  expect(told(start([b]).advance("25d"), b)).toEqual(["03-20 succeeded 03-20T01:00"]);
});

test("a retry wakes the periods that look back to it, whichever of its day's hours it is", () => {
  const a = job("a", { on: every({ cron: "0 1,2 1 * *" }) });
  const b = job("b", { on: daily("09:00"), after: a });
  const sim = start([b]).behave(a, { period: "2027-03-01T01", number: 1, fails: true }).advanceTo(at("03-02T10:00"));
  sim.retry(a, "2027-03-01T01").advance("1h");
  expect(told(sim, b)).toEqual(["03-01 succeeded 03-02T10:01", "03-02 succeeded 03-02T10:02"]);
});

test("looking back over a calendar never reads an off day", () => {
  const a = job("a", { on: every({ every: "week", on: ["thu", "sat"], at: "01:00" }) });
  const b = job("b", { on: every({ every: "week", on: "tue", at: "01:00" }), after: a.over(workdays, -1) });
  expect(start([b], "03-03T00:00").advance("7d").runs(b).map(periodsRead)).toEqual([["03-04"]]);
});

test.each([
  [{ through: "2027-02-01" }, "has a schedule that has ended"],
  [{ from: "2027-06-01" }, "has no period in the 400 days before its window"],
])("an input effective %j skips the run, with the reason", (effective, reason) => {
  const b = job("b", { on: daily("02:00"), after: job("a", { on: daily("01:00", { effective }) }) });
  expect(start([b]).advance("3h").runs(b)).toMatchObject([
    { status: "skipped", reason: expect.stringContaining(reason) },
  ]);
});

test("`.failed` and `any` never look back", () => {
  const a = job("a", { on: every({ every: "week", on: "mon", at: "01:00" }) });
  const page = job("page", { on: daily("02:00"), after: a.failed });
  const either = job("either", { on: daily("02:00"), after: [a.always, event("e", { cycle: "day" })], join: "any" });
  const sim = start([page, either]).behave(a, { fails: true }).advance("2d");
  expect(told(sim, page)).toEqual(["03-01 succeeded 02:00", "03-02 skipped"]);
  expect(told(sim, either)).toEqual(["03-01 succeeded 02:00", "03-02 waiting"]);
});

test.each([
  [["day", -1], ["03-14"]],
  [
    ["day", -2, 0],
    ["03-13", "03-14", "03-15"],
  ],
  [
    ["week", -1],
    ["03-08", "03-09", "03-10", "03-11", "03-12", "03-13", "03-14"],
  ],
  [[workdays, -1], ["03-12"]],
  [
    [workdays, -1, 0],
    ["03-12", "03-15"],
  ],
])("window %# holds the periods that it names", (window, periods) => {
  const b = job("b", {
    on: every({ once: "2027-03-15 02:00:00" }),
    after: job("a", { on: daily("01:00") }).over(...window),
  });
  expect(start([b]).advance("16d").runs(b).map(periodsRead)).toEqual([periods]);
});

test("hours wait for the day that holds them", () => {
  const b = job("b", { on: every({ every: "hour", step: 12 }), after: job("a", { on: daily("13:00") }) });
  expect(told(start([b]).advance("1d"), b)).toEqual([
    "03-01T00 succeeded 13:01",
    "03-01T12 succeeded 13:02",
    "03-02T00 waiting",
  ]);
});

test("across zones, days match by date and hours by instant", () => {
  const tokyo = { timeZone: "Asia/Tokyo" };
  const days = job("days", { after: job("a", { on: daily("01:00", tokyo) }) });
  const hours = job("hours", { after: job("h", { on: every({ every: "hour", hours: [10], ...tokyo }) }) });
  const sim = start([days, hours]).advance("20h");
  expect(told(sim, days)).toEqual(["03-02 succeeded 16:01"]);
  expect(told(sim, hours)).toEqual(["03-01T01 succeeded 01:01"]);
});

test("without a schedule, a trigger has the periods that all its inputs have, or with `any` some", () => {
  const after = [job("a", { on: daily("01:00") }), job("w", { on: every({ every: "week", on: "tue", at: "03:00" }) })];
  const [all, any] = [job("all", { after }), job("any", { after, join: "any" })];
  const sim = start([all, any]).advance("3d");
  expect(told(sim, all)).toEqual(["03-02 succeeded 03-02T03:01"]);
  expect(told(sim, any)).toEqual([
    "03-01 succeeded 01:01",
    "03-02 succeeded 03-02T01:01",
    "03-03 succeeded 03-03T01:01",
  ]);
});

test("`any` needs one input for its whole window", () => {
  const [a, b] = [event("a", { cycle: "day" }), event("b", { cycle: "day" })];
  const c = job("c", { after: [a.over("day", -1, 0), b.over("day", -1, 0)], join: "any" });
  const sim = start([c]).send(a, { period: DAY_1 }).send(b, { period: "2027-03-02" });
  expect(told(sim, c)).toEqual([]);
  expect(told(sim.send(b, { period: DAY_1 }), c)).toEqual(["03-02 running 00:00"]);
});

test("a group has failed when any task has or is terminated, and has ended when all have", () => {
  const [a, b, page, tidy] = ["a", "b", "page", "tidy"].map((name) => job(name));
  const all = plan("p", {
    groups(group) {
      const load = group("load", { tasks: [a, b], on: daily("01:00") });
      group("page", { tasks: [page], after: load.failed });
      group("tidy", { tasks: [tidy], after: load.always });
    },
  });
  const sim = start([all]).behave(a, { takes: "1h" }).behave(b, { takes: "30m" }).advanceTo(at("01:10"));
  sim.terminate(a, DAY_1).advance("2d");
  expect(told(sim, page).slice(0, 2)).toEqual(["03-01 succeeded 01:10", "03-02 skipped"]);
  expect(told(sim, tidy).slice(0, 2)).toEqual(["03-01 succeeded 01:30", "03-02 succeeded 03-02T02:00"]);
});

test("a lost join is recorded as skipped once, and a later wake still fires the period", () => {
  const a = job("a", { on: daily("01:00") });
  const page = job("page", { after: a.failed });
  const sim = start([page]).behave(a, { number: 3, fails: true }).advance("2h");
  sim.retry(a, DAY_1).advance("1h").retry(a, DAY_1).advance("1h");
  expect(told(sim, page)).toEqual(["03-01 skipped", "03-01#2 succeeded 03:01"]);
});

test("a period's state is its newest run, not its best", () => {
  const a = job("a", { on: daily("01:00") });
  const b = job("b", { on: daily("03:00"), after: a });
  const sim = start([b]).behave(a, { number: 2, fails: true }).advance("2h").run(a, DAY_1).advance("2h");
  expect(told(sim, b)).toEqual(["03-01 waiting"]);
});

test("a task with its own trigger and its group's runs once for a period, by the first firing", () => {
  const go = event("go", { cycle: "day" });
  const a = job("a", { on: daily("06:00") });
  const sim = start([plan("p", { groups: (group) => void group("g", { tasks: [a], after: go }) })]);
  sim.send(go, { period: DAY_1 }).advance("36h").send(go, { period: "2027-03-02" }).advance("1h");
  expect(told(sim, a)).toEqual(["03-01 succeeded 00:00", "03-02 succeeded 03-02T06:00"]);
});

test("a day of minutes fires once its last gap is filled", () => {
  const a = job("a", { on: every({ every: "minute" }) });
  const b = job("b", { after: a, cycle: "day" });
  const sim = start([b]).behave(a, { period: "2027-03-01T07:30", number: 1, fails: true }).advance("25h");
  expect(told(sim, b)).toEqual([]);
  expect(told(sim.retry(a, "2027-03-01T07:30").advance("5m"), b)).toEqual(["03-01 succeeded 03-02T01:02"]);
});

test("another project's tasks and events are stood in for", () => {
  const [theirs, landed] = [externalTask("sales", "orders"), externalEvent("sales", "landed")];
  const ours = job("ours", { after: [theirs, landed] });
  const sim = start([ours]).run(theirs, DAY_1).advance("1h");
  sim.deploy([ours, job("new", { renamedFrom: "old" })]).send(landed, { period: DAY_1 });
  expect(told(sim, ours)).toEqual(["03-01 running 01:00"]);
});
