import { expect, test } from "vitest";
import { event } from "../../index.ts";
import { daily, job, start, told } from "../../simulation/stories.fixture.ts";

const [D1, D2, D3] = ["2027-02-01", "2027-02-02", "2027-02-03"];
const range = { from: D1, through: D3 };
const outcomes = (sim, task) => told(sim, task).map((line) => line.split(" ").slice(0, 2).join(" "));

/** `a` has succeeded for the first day, has failed for the second, and has no run for the third. */
function afterFailure(a, declarations) {
  return start(declarations).behave(a, { period: D2, fails: true }).run(a, D1).run(a, D2).advance("1h");
}

test("a backfill leaves out the period whose input failed, and its downstream, unless forced", () => {
  const a = job("a");
  const b = job("b", { after: a });
  const c = job("c", { after: b });
  const sim = afterFailure(a, [c])
    .backfill(b, { ...range, downstream: "waiting" })
    .advance("1h");
  for (const task of [b, c]) expect(outcomes(sim, task)).toEqual(["02-01 succeeded", "02-03 succeeded"]);

  sim
    .backfill(b, { from: D2, through: D2 })
    .backfill(b, { from: D2, through: D2, force: true, downstream: "waiting" })
    .advance("1h");
  for (const task of [b, c]) expect(outcomes(sim, task)).toContain("02-02 succeeded");
});

test.each([
  ["through tasks that have not run", (a) => ({ after: job("m2", { after: job("m1", { after: a }) }) }), [D1, D3]],
  ["in a window", (a) => ({ after: a.over("day", -1, 0) }), [D1]],
  ["beside an input that was skipped or is missing", (a) => ({ after: [job("other"), a] }), [D1, D3]],
  ["as the latest", (a) => ({ after: a, match: "latest" }), []],
  ["but not if it is wanted in any state", (a) => ({ after: a.always }), [D1, D2, D3]],
  ["or as failed", (a) => ({ after: a.failed }), [D1, D2, D3]],
  ["or if another alternative is met", (a) => ({ after: [a, a.over("day", -1)], join: "any" }), [D1, D2]],
])("a failed input blocks %s", (_, optionsFor, periods) => {
  const a = job("a");
  const b = job("b", optionsFor(a));
  const sim = afterFailure(a, [b]).backfill(b, range).advance("1h");
  expect(sim.runs(b).map(({ period }) => period)).toEqual(periods);
});

test("a period is judged when its turn comes, and one that had succeeded keeps its state", () => {
  const a = job("a");
  const b = job("b", { after: a });
  const sim = start([b]).run(b, D3).advance("1h").behave(a, { period: D3, fails: true });
  sim.backfill(b, range).run(a, D3).advance("1h");
  expect(outcomes(sim, b).sort()).toEqual(["02-01 succeeded", "02-02 succeeded", "02-03 succeeded"]);
});

test("a backfill goes on past more blocked periods than it takes at once", () => {
  const a = job("a");
  const b = job("b", { after: [a.over("month", 0), event("minutes", { cycle: "hour" })], cycle: "hour" });
  const sim = start([b]).behave(a, { fails: true }).run(a, "2027-01-15").run(a, D2).advance("1h");
  sim.backfill(b, { from: "2027-01-01", through: "2027-03-01T00" }).advance("1h");
  expect(outcomes(sim, b)).toEqual(["03-01T00 succeeded"]);
});

test("a retry waits for an input that has failed since, unless forced", () => {
  const a = job("a");
  const [b, c] = ["b", "c"].map((name) => job(name, { after: a }));
  const sim = start([b, c]).run(a, D1, { downstream: "waiting" }).advance("1h");
  sim
    .behave(a, { period: D1, fails: true })
    .retry(a, D1)
    .advance("1h")
    .retry(b, D1)
    .retry(c, D1, { force: true })
    .advance("1h");
  expect(outcomes(sim, b)).toEqual(["02-01 succeeded", "02-01#2 waiting"]);
  expect(outcomes(sim, c)).toEqual(["02-01 succeeded", "02-01#2 succeeded"]);
});

test("a backfill does not take a waiting run past a previous period that failed", () => {
  const a = job("a", { on: daily("01:00"), afterPrevious: true });
  const sim = start([a]).behave(a, { period: "2027-03-01", fails: true }).advance("26h");
  sim.backfill(a, { from: "2027-03-02", through: "2027-03-02" }).advance("1h");
  expect(outcomes(sim, a)).toEqual(["03-01 failed", "03-02 waiting"]);
  sim.markSuccess(a, "2027-03-01").advance("1h");
  expect(outcomes(sim, a).at(-1)).toBe("03-02 succeeded");
});

test.each(["oldest", "newest"])(
  "backfills of a chain run each period after its input, and not if that fails (%s first)",
  (order) => {
    const a = job("a");
    const b = job("b", { after: a });
    const c = job("c", { after: b });
    const sim = start([c]).behave(a, { takes: "10m" }).behave(a, { period: D2, takes: "10m", fails: true });
    sim
      .backfill(a, range)
      .backfill(b, { ...range, order })
      .backfill(c, range)
      .advance("2h");
    for (const task of [b, c]) {
      expect(outcomes(sim, task).sort()).toEqual(["02-01 succeeded", "02-03 succeeded"]);
      for (const run of sim.runs(task))
        expect(run).toMatchObject({ stale: false, releasedBy: [{ period: run.period }] });
    }
  },
);

test("a backfill waits for an input that is under way, unless forced", () => {
  const a = job("a");
  const [b, c] = ["b", "c"].map((name) => job(name, { after: a }));
  const sim = start([b, c]).behave(a, { takes: "30m" }).run(a, D1);
  sim.backfill(b, { from: D1, through: D2 }).backfill(c, { from: D1, through: D1, force: true }).advance("1h");
  expect(told(sim, b)).toEqual(["02-01 succeeded 00:30", "02-02 succeeded 00:31"]);
  expect(told(sim, c)).toEqual(["02-01 succeeded 00:00"]);
});

test("a backfill does not run ahead of an input that still waits for its own", () => {
  const rates = event("rates", { cycle: "day" });
  const a = job("a", { on: daily("01:00"), after: rates });
  const b = job("b", { after: a });
  const day = "2027-03-01";
  const sim = start([b]).advance("2h").backfill(b, { from: day, through: day }).advance("1h");
  sim.send(rates, { period: day }).advance("1h");
  expect(told(sim, b)).toEqual(["03-01 succeeded 03:01"]);
});
