import { describe, expect, test } from "vitest";
import { calendar, event } from "../../index.ts";
import { at, daily, every, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY_1 = "2027-03-01";
const period = DAY_1;

describe("run, retry and mark-success", () => {
  test("a run is not a firing, and does not check its inputs unless asked to", () => {
    const go = event("go", { cycle: "day" });
    const [a, b] = ["a", "b"].map((name) => job(name, { after: go }));
    const sim = start([a, b]).run(a, DAY_1).run(b, DAY_1, { checkInputs: true }).advance("1h").send(go, { period });
    expect(told(sim, a)).toEqual(["03-01 succeeded 00:00", "03-01#2 running 01:00"]);
    expect(told(sim, b)).toEqual(["03-01 running 01:00"]);
  });

  test.each([(sim, a) => sim.run(a, DAY_1), (sim, a) => sim.backfill(a, { from: DAY_1, through: DAY_1 })])(
    "a waiting record is released, keeps its downstream, and does not run again (%#)",
    (release) => {
      const go = event("go", { cycle: "day" });
      const a = job("a", { on: daily("01:00"), after: go });
      const b = job("b", { after: a });
      const sim = release(start([b]).advance("2h"), a)
        .advance("1h")
        .send(go, { period });
      expect([...told(sim, a), ...told(sim, b)]).toEqual(["03-01 succeeded 02:00", "03-01 succeeded 02:01"]);
    },
  );

  test("a run with downstream none counts at a tick, and repeats a judgment that it held up", () => {
    const a = job("a");
    const [early, late] = ["01:00", "03:00"].map((time, index) => job(`b${index}`, { on: daily(time), after: a }));
    const idle = job("idle", { after: a });
    const sim = start([early, late, idle]).behave(a, { takes: "2h" }).run(a, DAY_1).advance("4h");
    expect([...told(sim, early), ...told(sim, late)]).toEqual(["03-01 succeeded 02:00", "03-01 succeeded 03:00"]);
    expect(sim.why(idle, DAY_1).reason.code).toBe("not-woken");
    expect(told(sim.markSuccess(a, DAY_1), idle)).toEqual(["03-01 running 04:00"]);
  });

  test("mark-success keeps the failed run, and wakes what waits", () => {
    const a = job("a", { on: daily("00:00") });
    const b = job("b", { after: a });
    const sim = start([b]).behave(a, { fails: true }).advance("1h").markSuccess(a, DAY_1);
    expect([...told(sim, a), ...told(sim, b)]).toEqual([
      "03-01 failed 00:00",
      "03-01#2 succeeded",
      "03-01 running 01:00",
    ]);
  });

  test("a run under way can be neither retried nor marked", () => {
    const a = job("a");
    const sim = start([a]).run(a, DAY_1);
    expect(() => sim.retry(a, DAY_1)).toThrow("still running");
    expect(() => sim.markSuccess(a, DAY_1)).toThrow("still running");
  });

  test("a terminated wait is not started by its inputs", () => {
    const go = event("go", { cycle: "day" });
    const a = job("a", { on: daily("00:00"), after: go });
    expect(told(start([a]).advance("1h").terminate(a, DAY_1).send(go, { period }), a)).toEqual(["03-01 terminated"]);
  });
});

describe('downstream: "all"', () => {
  test.each(["all", "any"])("a diamond with join %s runs again once, after both of its sides", (join) => {
    const a = job("a", { on: daily("00:00") });
    const [b, c] = [job("b", { after: a }), job("c", { after: a })];
    const d = job("d", { after: [b, c], join });
    const sim = start([d]).behave(c, { number: 2, takes: "30m" }).advance("1h").retry(a, DAY_1, { downstream: "all" });
    expect(told(sim, d).at(-1)).toBe("03-01#2 waiting");
    expect(told(sim.advance("1h"), d).at(-1)).toBe("03-01#2 succeeded 01:31");
    expect(sim.runs().filter(({ number, stale }) => number === 2 && !stale)).toHaveLength(4);
    expect(sim.runs()).toHaveLength(8);
  });

  test("it reruns a skipped period, ignores ifNotReady, and starts nothing before its time", () => {
    const a = job("a", { on: daily("00:00") });
    const [past, ahead] = ["00:30", "05:00"].map((time, n) =>
      job(`b${n}`, { on: daily(time), after: a, ifNotReady: "skip" }),
    );
    const sim = start([past, ahead]).behave(a, { number: 1, fails: true }).advance("1h");
    sim.retry(a, DAY_1, { downstream: "all" }).advance("6h");
    expect(told(sim, past)).toEqual(["03-01 skipped", "03-01#2 succeeded 01:01"]);
    expect(told(sim, ahead)).toEqual(["03-01 succeeded 05:00"]);
  });

  test("its runs wait through a failure, for the next retry", () => {
    const a = job("a", { on: daily("00:00") });
    const b = job("b", { after: a });
    const sim = start([b]).behave(a, { number: 2, fails: true }).advance("1h").retry(a, DAY_1, { downstream: "all" });
    sim.advance("1h").retry(a, DAY_1).advance("1h");
    expect(told(sim, b)).toEqual(["03-01 succeeded 00:01", "03-01#2 succeeded 02:01"]);
  });

  test("a paused task stays paused", () => {
    const a = job("a");
    const b = job("b", { after: a, mode: "paused" });
    expect(told(start([b]).run(a, DAY_1, { downstream: "all" }).advance("1h"), b)).toEqual(["03-01 paused"]);
  });
});

describe("backfills", () => {
  const january = { from: "2027-01-01", through: "2027-01-30" };

  test.each([
    [undefined, 0],
    ["all", 30],
  ])("downstream %s gives %i runs downstream, of matching periods", (downstream, count) => {
    const a = job("a", { on: daily("23:00") });
    const b = job("b", { after: a });
    const sim = start([b])
      .backfill(a, { ...january, downstream })
      .advance("2h");
    expect(sim.runs(a)).toHaveLength(30);
    const read = sim.runs(b).filter((run) => run.status === "succeeded" && run.releasedBy[0].period === run.period);
    expect([read.length, sim.runs(b).length]).toEqual([count, count]);
  });

  test.each(["normal", "dry-run"])("a window two layers down runs again once, with a %s layer between", (mode) => {
    const a = job("a", { on: daily("00:00") });
    const on = every({ every: "week", on: "sun", at: "12:00" });
    const week = job("week", { on, after: job("b", { after: a, mode }).over("week", 0) });
    const sim = start([week]).advanceTo(at("03-07T13:00"));
    sim.backfill(a, { from: DAY_1, through: "2027-03-07", downstream: "all" }).advance("1h");
    expect(sim.runs(week).map(({ stale }) => stale)).toEqual([true, false]);
  });

  test("it covers expected periods only, and makes each run when its turn comes", () => {
    const weekends = calendar("weekends", { weekdays: ["sat", "sun"] });
    const a = job("a", { on: daily("23:00", { calendar: weekends }) });
    const sim = start([a]).backfill(a, { from: "2027-02-01", through: "2027-02-14", concurrency: 2, order: "newest" });
    expect(told(sim, a)).toEqual(["02-13 running 00:00", "02-14 running 00:00"]);
    expect(told(sim.advance("1h"), a).slice(0, 2)).toEqual(["02-06 succeeded 00:01", "02-07 succeeded 00:01"]);
    expect(() => sim.backfill(a, { from: "2027-02-01", through: "2027-02-02" })).toThrow("off the calendar");
  });

  test("it gives way to a scheduled run, which it does not make skip", () => {
    const a = job("a", { on: daily("00:05"), overlap: "skip" });
    const sim = start([a]).behave(a, { takes: "10m" }).backfill(a, { from: "2027-01-01", through: "2027-01-02" });
    expect(told(sim.advance("1h"), a)).toEqual([
      "01-01 succeeded 00:00",
      "01-02 succeeded 00:20",
      "03-01 succeeded 00:10",
    ]);
  });

  test("with afterPrevious it stops at a failure, and goes on after the retry", () => {
    const a = job("a", { afterPrevious: true });
    const sim = start([a])
      .behave(a, { period: "2027-01-02", number: 1, fails: true })
      .backfill(a, january)
      .advance("1h");
    expect(told(sim, a).at(-1)).toBe("01-03 waiting");
    expect(told(sim.retry(a, "2027-01-02").advance("1h"), a).at(-1)).toBe("01-30 succeeded 01:28");
  });
});
