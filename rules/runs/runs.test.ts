import { describe, expect, test } from "vitest";
import { event, schedule } from "../../index.ts";
import { at, daily, every, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY_1 = "2027-03-01";
const period = DAY_1;
const threeHours = () => every({ every: "hour", hours: [0, 1, 2] });

describe("overlap", () => {
  test.each([
    ["queue", ["succeeded 00:00", "succeeded 02:30", "succeeded 05:00"]],
    ["parallel", ["succeeded 00:00", "succeeded 01:00", "succeeded 02:00"]],
    ["skip", ["succeeded 00:00", "skipped", "skipped"]],
    ["newest", ["succeeded 00:00", "skipped", "succeeded 02:30"]],
  ])("%s", (overlap, runs) => {
    const a = job("a", { on: threeHours(), overlap });
    const sim = start([a]).behave(a, { takes: "150m" }).advance("9h");
    expect(told(sim, a)).toEqual(runs.map((run, hour) => `03-01T0${hour} ${run}`));
  });

  test("it ignores waiting and paused runs", () => {
    const go = event("go", { cycle: "hour" });
    const a = job("a", { on: threeHours(), after: go, overlap: "skip" });
    const sim = start([a]).pause(a, { period: "2027030101" });
    sim.send(go, { period: "2027030101" }).send(go, { period: "2027030102" }).advance("3h");
    expect(told(sim, a)).toEqual(["03-01T00 waiting", "03-01T01 paused", "03-01T02 succeeded 02:00"]);
  });

  test.each(["skip", "newest"])(
    "under %s, operators' runs queue, oldest period first, and displace nothing",
    (overlap) => {
      const a = job("a", { on: daily("00:00"), overlap });
      const sim = start([a]).advance("1s").run(a, "2027-02-02").run(a, "2027-02-01").advance("1h");
      expect(told(sim, a)).toEqual(["02-01 succeeded 00:01", "02-02 succeeded 00:02", "03-01 succeeded 00:00"]);
    },
  );

  test("two runs of one period never run together", () => {
    const a = job("a", { on: daily("00:01"), overlap: "parallel" });
    const sim = start([a]).behave(a, { takes: "10m" }).run(a, DAY_1).advance("1h");
    expect(told(sim, a)).toEqual(["03-01 succeeded 00:00", "03-01#2 succeeded 00:10"]);
  });
});

test("afterPrevious waits for the previous period that was not skipped, and exempts the lowest", () => {
  const go = event("go", { cycle: "hour" });
  const a = job("a", { on: threeHours(), after: go, ifNotReady: "skip", afterPrevious: true });
  const sim = start([a], "02-28T23:00").behave(a, { period: "2027030100", number: 1, fails: true });
  sim.send(go, { period: "2027030100" }).send(go, { period: "2027030102" }).advanceTo(at("03:00"));
  expect(told(sim, a)).toEqual(["03-01T00 failed 00:00", "03-01T01 skipped", "03-01T02 waiting"]);
  expect(sim.why(a, "2027030102").reason).toMatchObject({ code: "previous", because: [{ code: "failed" }] });
  expect(told(sim.retry(a, "2027030100").advance("5m"), a).at(-1)).toBe("03-01T02 succeeded 03:01");
});

test("a timeout is a failure, and is seen by a judgment at the same instant", () => {
  const a = job("a", { on: daily("00:00"), timeout: "1h" });
  const page = job("page", { on: daily("01:00"), after: a.failed, ifNotReady: "skip" });
  const sim = start([page]).behave(a, { takes: "2h" }).advance("3h");
  expect(sim.runs(a)).toMatchObject([{ status: "failed", reason: "It timed out after 1h." }]);
  expect(told(sim, page)).toEqual(["03-01 succeeded 01:00"]);
});

describe("modes", () => {
  test("a dry run succeeds at once, is flagged, and releases its downstream", () => {
    const a = job("a", { on: daily("01:00"), mode: "dry-run" });
    const b = job("b", { on: daily("01:00"), after: a, ifNotReady: "skip" });
    const sim = start([b]).behave(a, { fails: true }).advance("2h");
    expect(sim.runs(a)).toMatchObject([{ status: "succeeded", dry: true, endedAt: "2027-03-01T01:00:00.000Z" }]);
    expect(told(sim, b)).toEqual(["03-01 succeeded 01:00"]);
  });

  test("pausing and resuming a dry-run task does not make it real", () => {
    const a = job("a", { on: daily("01:00"), mode: "dry-run" });
    expect(start([a]).pause(a).resume(a).advance("2h").runs(a)).toMatchObject([{ dry: true }]);
  });

  test.each([
    [undefined, { paused: 24 }],
    ["latest", { skipped: 23, succeeded: 1 }],
    ["all", { succeeded: 24 }],
  ])("resuming with held %s", (held, counts) => {
    const a = job("a", { on: every({ every: "minute", step: 5 }), overlap: "newest" });
    const sim = start([a], "10:02").pause(a).advanceTo(at("12:02"));
    expect(sim.runs(a).map(({ status }) => status)).toEqual(Array(24).fill("paused"));
    const statuses = sim
      .resume(a, { held })
      .advance("1h")
      .runs(a)
      .slice(0, 24)
      .map(({ status }) => status);
    expect(statuses).toEqual(Object.entries(counts).flatMap(([status, count]) => Array(count).fill(status)));
  });

  test("a pause outlasts deploys, holds back downstream, and lets operators' runs go on", () => {
    const a = job("a", { on: daily("01:00") });
    const b = job("b", { after: a });
    const sim = start([b]).pause(a).deploy([b]).advance("2h").run(a, "2027-02-01").advance("1h");
    expect(told(sim, a)).toEqual(["02-01 succeeded 02:00", "03-01 paused"]);
    expect(told(sim, b)).toEqual([]);
    expect(told(sim.resume(a, { period }).advance("1d"), b)).toEqual(["03-01 succeeded 03:01"]);
    expect(told(sim, a).at(-1)).toBe("03-02 paused");
  });

  test("a second pause holds the runs that the first resume let go", () => {
    const a = job("a", { on: threeHours(), mode: "paused" });
    const sim = start([a]).advance("3h").resume(a, { held: "all" }).pause(a).advance("1h");
    expect(told(sim, a)).toEqual(["03-01T00 succeeded 03:00", "03-01T01 paused", "03-01T02 paused"]);
  });
});

describe("pools", () => {
  test("a crowd in one pool does not hold up another", () => {
    const on = daily("01:00");
    const crowd = Array.from({ length: 502 }, (_, index) => job(`x-${index}`, { on, pool: "x", priority: "high" }));
    const alone = job("y", { on, pool: "y", priority: "low" });
    const sim = start([crowd, alone], "00:00", { pools: { x: 2, y: 1 } }).advance("1h");
    expect(told(sim, alone)).toEqual(["03-01 running 01:00"]);
    expect(sim.runs().filter(({ status }) => status === "queued")).toHaveLength(500);
    expect(sim.why(crowd[501], DAY_1).reason).toMatchObject({ code: "pool-full", because: { length: 2 } });
    expect(
      sim
        .advance("251m")
        .runs()
        .every(({ status }) => status === "succeeded"),
    ).toBe(true);
  });

  test("slots go by priority, then age, and to backfills last", () => {
    const settings = [
      ["00:00", "normal"],
      ["00:01", "low"],
      ["00:02", "high"],
      ["00:03", "high"],
    ];
    const tasks = settings.map(([time, priority], index) =>
      job(`t${9 - index}`, { on: daily(time), pool: "p", priority }),
    );
    const old = job("old", { pool: "p", priority: "highest" });
    const sim = start([tasks, old], "00:00", { pools: { p: 1 } })
      .behave(tasks[0], { takes: "10m" })
      .advance("1s");
    sim.backfill(old, { from: DAY_1, through: DAY_1 }).advance("1h");
    const starts = [...tasks, old].map((each) => told(sim, each)[0].slice(-5));
    expect(starts).toEqual(["00:00", "00:12", "00:10", "00:11", "00:13"]);
  });

  test("in a pool that is never idle, a backfill ages and moves, and most slots still go by priority", () => {
    const on = schedule("often", { every: "minute" });
    const busy = job("busy", { on, pool: "p", overlap: "parallel", priority: "high" });
    const old = job("old", { pool: "p" });
    const sim = start([busy, old], "00:00", { pools: { p: 1 } }).advance("90s");
    sim.backfill(old, { from: "2027-02-01", through: "2027-02-03", concurrency: 3 }).advance("1h");
    const starts = told(sim, old).map((line) => line.slice(6));
    expect(starts).toEqual(["succeeded 00:15", "succeeded 00:19", "succeeded 00:23"]);
  });

  test("a deploy that adds slots starts what was queued", () => {
    const tasks = ["a", "b"].map((name) => job(name, { on: daily("00:00"), pool: "p" }));
    const sim = start(tasks, "00:00", { pools: { p: 1 } })
      .advance("1s")
      .deploy(tasks, { pools: { p: 2 } });
    expect(sim.runs().map(({ status }) => status)).toEqual(["running", "running"]);
  });
});

describe("stale runs", () => {
  test("a replaced run or payload makes everything after it stale", () => {
    const go = event("go", { cycle: "day" });
    const a = job("a", { after: go });
    const b = job("b", { after: a });
    const c = job("c", { after: b });
    const staleAfter = (change) => {
      const sim = start([c]).send(go, { period, payload: 1 }).advance("1h");
      return change(sim)
        .runs()
        .filter(({ stale }) => stale)
        .map(({ task }) => task);
    };
    expect(staleAfter((sim) => sim.send(go, { period, payload: 1 }))).toEqual([]);
    expect(staleAfter((sim) => sim.send(go, { period, payload: 2 }))).toEqual(["a", "b", "c"]);
    expect(staleAfter((sim) => sim.run(a, DAY_1))).toEqual(["b", "c"]);
  });

  test.each([
    ["has succeeded", {}, 2],
    ["is still running", { takes: "90m" }, 2],
    ["has failed", { fails: true }, 3],
  ])("a held run reads only the successful rerun of its input, which %s when it is resumed", (_, how, number) => {
    for (const pool of [undefined, "one"]) {
      const a = job("a", { on: daily("00:00") });
      const b = job("b", { after: a, mode: "paused", pool });
      const sim = start([b], "00:00", { pools: { one: 1 } }).behave(a, { number: 2, ...how });
      sim.advance("1h").run(a, DAY_1).advance("1h").resume(b, { period }).advance("1h");
      if (how.fails) {
        expect(sim.runs(b)).toMatchObject([{ status: "waiting" }]);
        sim.retry(a, DAY_1).advance("1h");
      }
      expect(sim.runs(b)).toMatchObject([{ status: "succeeded", stale: false, releasedBy: [{ number }] }]);
    }
  });
});
