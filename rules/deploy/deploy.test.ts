import { expect, test } from "vitest";
import { event, plan, schedule } from "../../index.ts";
import { at, daily, every, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY_1 = "2027-03-01";
const period = DAY_1;
const [go, other] = [event("go", { cycle: "day" }), event("other", { cycle: "day" })];
const runsAt = (time) => job("a", { on: schedule("s", { every: "day", at: time }) });

test("deploys on either side of a firing leave one run, and a first deploy starts nothing past", () => {
  const a = runsAt("02:00");
  expect(told(start([a], "01:59:59").advance("2s").deploy([a]).advance("1h"), a)).toEqual(["03-01 succeeded 02:00"]);
  expect(told(start([a], "02:00:01").advance("1h"), a)).toEqual([]);
});

test("a deploy during an outage loses no period and repeats none", () => {
  const a = job("a", { on: every({ every: "minute", step: 5 }) });
  const sim = start([a], "09:58").stopWorker().advanceTo(at("10:12")).deploy([a]).startWorker().advance("179s");
  expect(told(sim, a)).toEqual([
    "03-01T10:00 succeeded 10:12",
    "03-01T10:05 succeeded 10:13",
    "03-01T10:10 running 10:14",
  ]);
});

test("a later time does not repeat a period that has fired", () => {
  const sim = start([runsAt("06:00")])
    .advanceTo(at("15:00"))
    .deploy([runsAt("18:00")])
    .advanceTo(at("03-02T19:00"));
  expect(told(sim, job("a"))).toEqual(["03-01 succeeded 06:00", "03-02 succeeded 03-02T18:00"]);
});

test("a period moved into the past is skipped, and so is its dependant, which does not read yesterday's", () => {
  const project = (time) => [job("b", { on: daily("20:00"), after: runsAt(time) })];
  const sim = start(project("18:00"), "02-28T00:00").advanceTo(at("15:00")).deploy(project("06:00")).advance("6h");
  for (const name of ["a", "b"]) expect(told(sim, job(name)).at(-1)).toBe("03-01 skipped");
});

test("an hourly task that becomes daily runs that day", () => {
  const sim = start([job("a", { on: every({ every: "hour" }) })])
    .advance("30m")
    .deploy([runsAt("06:00")])
    .advance("9h");
  expect(told(sim, job("a")).sort()).toEqual(["03-01 succeeded 06:00", "03-01T00 succeeded 00:00"]);
});

test("past periods are expected as they were declared then", () => {
  const project = (on) => [
    job("week", {
      on: every({ every: "week", on: "sun", at: "12:00" }),
      after: job("a", { on: every({ every: "week", on, at: "01:00" }) }).over("week", 0),
    }),
  ];
  const sim = start(project(["mon", "fri"]))
    .advanceTo(at("03-03T12:00"))
    .deploy(project(["tue", "sat"]))
    .advance("5d");
  expect(sim.runs(job("week"))[0].releasedBy.map((run) => run.period)).toEqual([DAY_1, "2027-03-06"]);
});

test("one faulty task refuses the whole deploy, by name", () => {
  const project = (time) =>
    [1, 2, 3, 4, 5].map((n) =>
      job(`t${n}`, { on: daily(time), ...(n === 3 && time !== "02:00" && { timeout: "soon" }) }),
    );
  const sim = start(project("02:00"));
  expect(() => sim.deploy(project("01:00"))).toThrow(/task "t3".*timeout/);
  expect(
    sim
      .advance("3h")
      .runs()
      .map(({ startedAt }) => startedAt.slice(11, 16)),
  ).toEqual(Array(5).fill("02:00"));
});

test("a renamed task keeps its history and its dependants, and does not run again", () => {
  const project = (orders) => [job("report", { on: daily("09:00"), after: orders })];
  const renamed = job("sales-orders", { on: daily("07:00"), renamedFrom: "orders" });
  const sim = start(project(job("orders", { on: daily("01:00") }))).advance("2h");
  sim.deploy(project(renamed)).advance("1h").deploy(project(renamed)).advance("8h");
  expect(told(sim, renamed)).toEqual(["03-01 succeeded 01:00"]);
  expect(told(sim, job("report"))).toEqual(["03-01 succeeded 09:00"]);
});

test("a renamed group fires nothing twice, and goes on waiting", () => {
  const a = job("a");
  const project = (name) => [plan("p", { groups: (group) => void group(name, { tasks: [a], after: [go, other] }) })];
  const next = { period: "2027-03-02" };
  const sim = start(project("old")).send(go, { period }).send(other, { period }).send(go, next).advance("1h");
  sim.deploy(project("new")).send(go, { period }).send(other, next);
  expect(told(sim, a)).toEqual(["03-01 succeeded 00:00", "03-02 running 01:00"]);
});

test("removing a task ends its waiting runs, lets a running one finish, and keeps its history", () => {
  const a = job("a", { on: every({ every: "hour" }) });
  const sim = start([a]).behave(a, { takes: "90m" }).advance("61m").deploy([]).advance("3h").deploy([a]);
  expect(sim.runs(a)).toMatchObject([{ status: "succeeded" }, { status: "skipped", reason: "The task was removed." }]);
});

test.each([
  ["loses its unmet input", { on: daily("01:00"), after: go }, "03-01 running 02:00"],
  ["loses all its inputs", { on: daily("01:00") }, "03-01 running 02:00"],
  ["loses its schedule and its unmet input", { after: go }, "03-01 running 02:00"],
  ["takes any input", { on: daily("01:00"), after: [go, other], join: "any" }, "03-01 running 02:00"],
  ["gains a limit that has passed", { on: daily("01:00"), after: [go, other], waitAtMost: "5m" }, "03-01 failed"],
  ["is removed", {}, "03-01 skipped"],
])("a waiting run is judged again when its trigger %s", (_change, trigger, run) => {
  const sim = start([job("a", { on: daily("01:00"), after: [go, other] })])
    .send(go, { period })
    .advance("2h");
  expect(told(sim.deploy([job("a", trigger)]), job("a"))).toEqual([run]);
});

test("a changed trigger fires nothing for the past", () => {
  const sim = start([job("a", { after: [go, other] })]);
  for (const day of ["2027-02-27", "2027-02-28", DAY_1]) sim.send(go, { period: day });
  sim.deploy([job("a", { after: go }), job("new", { after: go })]);
  expect(sim.runs()).toMatchObject([{ task: "a", period: DAY_1 }]);
});

test("a task that joins a group as it gains a schedule runs at the tick, and the others do not run twice", () => {
  const project = (options) => [plan("p", { groups: (group) => void group("g", { after: go, ...options }) })];
  const [a, b] = [job("a"), job("b")];
  const sim = start(project({ tasks: [a] }))
    .send(go, { period })
    .advance("1h");
  sim.deploy(project({ tasks: [a, b], on: daily("02:00") })).advance("2h");
  expect([...told(sim, a), ...told(sim, b)]).toEqual(["03-01 succeeded 00:00", "03-01 succeeded 02:00"]);
});

test("a rerun whose trigger loses its inputs does not start before its time", () => {
  const [a, on] = [job("a"), daily("05:00")];
  const sim = start([job("b", { on, after: a })])
    .run(a, DAY_1, { downstream: "all" })
    .deploy([a, job("b", { on })]);
  expect(told(sim.advance("6h"), job("b"))).toEqual(["03-01 skipped", "03-01#2 succeeded 05:00"]);
});
