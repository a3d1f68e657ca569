import { describe, expect, test } from "vitest";
import { event } from "../../index.ts";
import { at, daily, every, job, start, told } from "../../simulation/stories.fixture.ts";

const DAY_1 = "2027-03-01";
const period = DAY_1;

describe("a schedule with inputs", () => {
  test.each([
    ["skip", "65m", "03-01 skipped"],
    ["wait", "65m", "03-01 succeeded 07:05"],
    ["skip", "60m", "03-01 succeeded 07:00"],
    ["wait", "10m", "03-01 succeeded 07:00"],
  ])("ifNotReady %s, with an input that takes %s from 06:00: %s", (ifNotReady, takes, run) => {
    const a = job("a", { on: daily("06:00") });
    const b = job("b", { on: daily("07:00"), after: a, ifNotReady });
    expect(told(start([b]).behave(a, { takes }).advance("9h"), b)).toEqual([run]);
  });

  test("an operator reopens a closed period: a retry waits for its inputs, unless forced", () => {
    const go = event("go", { cycle: "day" });
    const [b, c] = ["b", "c"].map((name) => job(name, { on: daily("07:00"), after: go, ifNotReady: "skip" }));
    const sim = start([b, c]).advance("8h").retry(b, DAY_1).retry(c, DAY_1, { force: true }).advance("1h");
    expect(sim.runs(b)[0].reason).toContain("event go 2027-03-01 has not come");
    sim.send(go, { period });
    expect(told(sim, b)).toEqual(["03-01 skipped", "03-01#2 running 09:00"]);
    expect(told(sim, c)).toEqual(["03-01 skipped", "03-01#2 succeeded 08:00"]);
  });

  test("waitAtMost fails the run, wakes its handlers and closes the period", () => {
    const go = event("go", { cycle: "day" });
    const b = job("b", { on: daily("07:00"), after: go, waitAtMost: "1h" });
    const page = job("page", { after: b.failed });
    const sim = start([page]).advance("9h").send(go, { period }).advance("1h");
    expect(sim.runs(b)).toMatchObject([{ status: "failed", startedAt: null, endedAt: "2027-03-01T08:00:00.000Z" }]);
    expect(sim.runs(b)[0].reason).toMatch(/waited 1h.*go 2027-03-01 has not come/);
    expect(told(sim, page)).toEqual(["03-01 succeeded 08:00"]);
  });

  test("an input that ends just as the wait runs out is in time", () => {
    const b = job("b", { on: daily("07:00"), after: job("a", { on: daily("07:59") }), waitAtMost: "1h" });
    expect(told(start([b]).advance("9h"), b)).toEqual(["03-01 succeeded 08:00"]);
  });

  test.each([
    ["06:00", "07:30", "03-01 running 10:00"],
    ["06:00", "08:30", "03-01 failed"],
    ["07:10", "07:30", "03-01 running 10:00"],
    ["07:10", "08:30", "03-01 failed"],
  ])("in an outage from %s, an input at %s is judged by when it came: %s", (from, sentAt, run) => {
    const go = event("go", { cycle: "day", validFor: "1h" });
    const b = job("b", { on: daily("07:00"), after: go, waitAtMost: "1h" });
    const sim = start([b]).advanceTo(at(from)).stopWorker().advanceTo(at(sentAt)).send(go, { period });
    expect(told(sim.advanceTo(at("10:00")).startWorker(), b)).toEqual([run]);
  });

  test.each([
    ["all", ["succeeded", "succeeded", "succeeded"]],
    ["latest", ["skipped", "skipped", "succeeded"]],
    ["none", ["skipped", "skipped", "skipped"]],
  ])("catchUp %s leaves a record of every missed period", (catchUp, statuses) => {
    const a = job("a", { on: every({ every: "hour", catchUp }), overlap: "skip" });
    const sim = start([a], "00:30").stopWorker().advance("3h").startWorker().advance("10m");
    expect(sim.runs(a).map(({ status }) => status)).toEqual(statuses);
  });
});

describe("events", () => {
  test.each([
    ["01:59:59", "03-01 succeeded 02:00"],
    ["00:00:01", "03-01 succeeded 02:00"],
    ["00:00:00", "03-01 waiting"],
  ])("one valid for 2h that comes at %s, for a task due at 02:00: %s", (sentAt, run) => {
    const go = event("go", { cycle: "day", validFor: "2h" });
    const a = job("a", { on: daily("02:00"), after: go });
    expect(told(start([a]).advanceTo(at(sentAt)).send(go, { period }).advanceTo(at("03:00")), a)).toEqual([run]);
  });

  test("a renewal brings back an expired occurrence, and its payload wins", () => {
    const go = event("go", { cycle: "hour", validFor: "1h" });
    const tasks = ["a", "b"].map((name) => job(name, { on: every({ every: "hour", hours: [2] }), after: go }));
    const sim = start(tasks).send(go, { period: "2027030102", payload: "old" }).advance("3h");
    sim
      .send(go, { period: "2027-03-01T02", payload: "new" })
      .advance("5m")
      .send(go, { period: "2027030102", payload: "new" });
    for (const each of tasks)
      expect(sim.runs(each)).toMatchObject([{ stale: false, releasedBy: [{ payload: "new" }] }]);
  });

  test("the sender must give a period of the event's cycle, and none for a queue", () => {
    const [go, queue] = [event("go", { cycle: "hour" }), event("queue")];
    const sim = start([go, queue]);
    expect(() => sim.send(go)).toThrow("needs the period");
    expect(() => sim.send(go, { period: "20270301" })).toThrow("not the key of an hour");
    expect(() => sim.send(queue, { period })).toThrow("is a queue");
  });

  test.each(["queue", "skip", "newest", "parallel"])(
    "a queue runs each occurrence in order under overlap %s",
    (overlap) => {
      const files = event("files");
      const a = job("a", { after: files, overlap });
      const sim = start([a], "09:00").behave(a, { takes: "10m" });
      for (const payload of [0, 1, 2, 3]) sim.send(files, { payload }).advance("1m");
      expect(told(sim.advance("1h"), a)).toEqual([0, 1, 2, 3].map((n) => `03-01T09:0${n} succeeded 09:${n}0`));
      expect(sim.runs(a).map(({ releasedBy }) => releasedBy[0].payload)).toEqual([0, 1, 2, 3]);
    },
  );

  test("a queue's occurrences in one minute each get a run, and afterPrevious skips the empty minutes", () => {
    const files = event("files");
    const a = job("a", { after: files, afterPrevious: true });
    const sim = start([a]).behave(a, { takes: "10m" }).send(files).advance("5m").send(files).send(files).advance("1h");
    expect(told(sim, a)).toEqual([
      "03-01T00:00 succeeded 00:00",
      "03-01T00:05 succeeded 00:10",
      "03-01T00:05#2 succeeded 00:20",
    ]);
  });
});

describe('match: "latest"', () => {
  test("an expired occurrence does not count, and why says so", () => {
    const [a, b] = ["a", "b"].map((name) => event(name, { cycle: "day", validFor: "12h" }));
    const d = job("d", { after: [a, b], match: "latest" });
    const sim = start([d], "01:00").send(a, { period }).advance("1d").send(b, { period: "2027-03-02" });
    expect(told(sim, d)).toEqual([]);
    expect(sim.why(d, "2027-03-02").rootCauses).toMatchObject([{ code: "event-expired", subject: { name: "a" } }]);
  });

  test("the newest run is the one with the highest period, not the last to finish", () => {
    const a = job("a", { on: every({ every: "hour", hours: [8, 12] }), overlap: "parallel" });
    const b = job("b", { on: daily("12:10"), after: a, match: "latest", ifNotReady: "skip" });
    const sim = start([b]).behave(a, { period: "2027-03-01T08", takes: "4h5m" });
    sim.behave(a, { period: "2027-03-01T12", fails: true }).advance("13h");
    expect(told(sim, b)).toEqual(["03-01 skipped"]);
  });

  test.each([
    [false, ["03-01", "03-02", "03-03"]],
    [true, ["03-01", "03-02", "03-02", "03-03", "03-03"]],
  ])("reuse %s", (reuse, periods) => {
    const after = [job("a", { on: daily("01:00") }), job("b", { on: daily("02:00") })];
    const d = job("d", { after, match: "latest", reuse });
    expect(
      start([d])
        .advance("3d")
        .runs(d)
        .map((run) => run.period.slice(5)),
    ).toEqual(periods);
  });

  test("the period is the highest among the inputs, cut to the cycle", () => {
    const [hour, day] = [event("hour", { cycle: "hour" }), event("day", { cycle: "day" })];
    const d = job("d", { after: [hour, day], match: "latest" });
    const sim = start([d]).send(hour, { period: "2027022805" }).send(day, { period: "20270220" });
    expect(told(sim, d)).toEqual(["02-28 running 00:00"]);
  });

  test("a new tick skips an older waiting run, and an input under way is not met", () => {
    const a = job("a");
    const b = job("b", { on: every({ every: "hour" }), after: a, match: "latest" });
    const sim = start([b]).behave(a, { takes: "80m" }).run(a, DAY_1, { downstream: "waiting" }).advance("150m");
    expect(told(sim, b)).toEqual(["03-01T00 skipped", "03-01T01 succeeded 01:20", "03-01T02 waiting"]);
  });

  test("an input is not used up by a tick whose run an operator has already released", () => {
    const go = event("go", { cycle: "day" });
    const b = job("b", { on: every({ every: "hour" }), after: go, match: "latest" });
    const sim = start([b]).advance("10m").run(b, "2027-03-01T00").advance("10m").send(go, { period }).advance("45m");
    expect(told(sim, b)).toEqual(["03-01T00 succeeded 00:10", "03-01T01 succeeded 01:00"]);
  });
});
