import { describe, expect, test } from "vitest";
import { channel, dimension, event } from "../../index.ts";
import { daily, every, job, start } from "../../simulation/stories.fixture.ts";

const [ops, finance] = ["ops", "finance"].map((name) => channel(name, { kind: "slack", urlEnv: "URL" }));
const pager = channel("pager", { kind: "pagerduty", keyEnv: "KEY" });
const DAY = { period: "2027-03-01" };
const sent = (sim) => sim.notices().map(({ channel, title }) => `${channel}: ${title.replaceAll("2027-", "")}`);
const source = (options = {}) => job("a", { on: daily("01:00"), ...options });

describe("blocked", () => {
  test("one root cause makes one message for each channel, and one more when it recovers", () => {
    const a = source({ notify: ops, owner: "ana" });
    let last = job("own", { after: a, notify: ops });
    for (let count = 0; count < 300; count++) last = job(`t${count}`, { after: last, notify: finance });
    const urgent = job("urgent", { after: last, notify: finance, priority: "highest" });
    const sim = start([urgent]).behave(a, { number: 1, fails: true }).advance("2h");
    expect(sent(sim)).toEqual([
      "ops: a 03-01 failed",
      "finance: urgent 03-01 and 300 more are blocked: a 03-01 failed",
    ]);
    const [failure, blocked] = sim.notices();
    expect(failure.text).toContain("It holds up own 2027-03-01.");
    expect(blocked.text).toMatch(/made it fail.\nIts owner is ana.\nThey are: urgent 2027-03-01; t0 .*and 291 more/);
    expect(sent(sim.retry(a, DAY.period).advance("20h")).slice(2)).toEqual([
      "finance: a 03-01 recovered",
      "ops: a 03-01 recovered",
    ]);
  });

  test("neither a retry that fails again nor a wait that runs out repeats it", () => {
    const a = source();
    const b = job("b", { on: daily("01:00"), after: a, waitAtMost: "3h" });
    const sim = start([job("c", { after: b, notify: finance })]).behave(a, { fails: true });
    expect(sent(sim.advance("2h").retry(a, DAY.period).advance("9h"))).toEqual([
      "finance: c 03-01 is blocked: a 03-01 failed",
    ]);
  });

  test("a task that can run anyway, or has run, is not blocked", () => {
    const [a, other] = [source(), job("other", { on: daily("03:00") })];
    const notify = { channel: finance, on: "blocked" };
    const sim = start([
      job("handler", { after: a.failed, notify }),
      job("always", { after: a.always, notify }),
      job("either", { after: [a, other], join: "any", notify }),
      job("done", { after: other, notify }),
    ]);
    sim.behave(a, { fails: true }).behave(other, { number: 2, fails: true });
    expect(sent(sim.advance("4h").run(other, DAY.period).advance("1h"))).toEqual([]);
  });

  test("a partition's failure names it, and blocks only its own partition downstream and what gathers that", () => {
    const per = dimension("tenant", { values: ["x", "y"] });
    const a = source({ per });
    const sim = start([job("total", { after: job("mart", { after: a, per, notify: ops }), notify: finance })]);
    expect(sent(sim.behave(a, { partition: { tenant: "y" }, fails: true }).advance("2h"))).toEqual([
      "ops: mart[tenant=y] 03-01 is blocked: a[tenant=y] 03-01 failed",
      "finance: total 03-01 is blocked: a[tenant=y] 03-01 failed",
    ]);
  });

  test("a task that needs any of its inputs is blocked once all have failed", () => {
    const [a, b] = [source(), job("b", { on: daily("03:00") })];
    const sim = start([job("c", { after: [a, b], join: "any", notify: finance })]);
    sim.behave(a, { fails: true }).behave(b, { fails: true });
    expect(sent(sim.advance("4h"))).toEqual(["finance: c 03-01 is blocked: b 03-01 failed"]);
  });

  test("a skipped day is routine for the next task, but the owner of the month's close is told", () => {
    const a = source({ overlap: "skip" });
    const b = job("b", { after: a, notify: ops });
    const close = job("close", {
      on: every({ every: "month", on: "last", at: "23:00" }),
      after: b.over("month", 0),
      notify: finance,
    });
    const sim = start([close]).behave(a, { period: "2027-03-04", takes: "30h" }).advance("32d");
    expect(sent(sim)).toEqual(["finance: close 03-31 is skipped: a 03-05 was skipped"]);
    expect(sim.notices()[0].text).toContain('Overlap is "skip"');
  });
});

describe("recovered", () => {
  test("the next day's success does not mend a failed day, and marking it does", () => {
    const a = source({ notify: ops });
    const sim = start([a])
      .behave(a, { ...DAY, fails: true })
      .advance("2d");
    expect(sent(sim)).toEqual(["ops: a 03-01 failed"]);
    expect(sent(sim.markSuccess(a, DAY.period)).slice(1)).toEqual(["ops: a 03-01 recovered"]);
  });

  test("any success mends a task that may drop periods", () => {
    const a = source({ notify: ops, overlap: "skip" });
    const sim = start([a]).behave(a, { ...DAY, fails: true });
    expect(sent(sim.advance("3d"))).toEqual(["ops: a 03-01 failed", "ops: a 03-02 recovered"]);
  });

  test("it goes to a channel that keeps incidents, unasked, and stands for a success", () => {
    const a = source({
      deadline: "02:00",
      notify: [
        { channel: pager, on: "deadline" },
        { channel: ops, on: ["success", "recovered"] },
        { channel: finance, on: "deadline" },
      ],
    });
    expect(sent(start([a]).behave(a, { takes: "2h" }).advance("4h"))).toEqual([
      "finance: a 03-01 missed its deadline",
      "pager: a 03-01 missed its deadline",
      "ops: a 03-01 recovered",
      "pager: a 03-01 recovered",
    ]);
  });
});

describe("stale", () => {
  const notify = { channel: finance, on: "stale" };

  test("a rerun tells once of all that it leaves stale, and mending those tells nothing", () => {
    const a = source();
    const b = job("b", { after: a, notify });
    const sim = start([job("c", { after: b, notify })]).advance("2h");
    expect(sent(sim.run(a, DAY.period).advance("1h"))).toEqual(["finance: b 03-01 and 1 more are stale"]);
    expect(sent(sim.run(b, DAY.period).advance("1h"))).toHaveLength(1);
  });

  test("what is being run again is left out", () => {
    const a = source();
    const sim = start([job("b", { after: a, notify })]).advance("2h");
    expect(sent(sim.run(a, DAY.period, { downstream: "all" }).advance("1h"))).toEqual([]);
  });

  test("a partition that comes after its gather has run leaves that stale", () => {
    const per = dimension("tenant", { values: ["x", "y"] });
    const landed = event("landed", { cycle: "day", per });
    const total = job("total", { after: job("load", { after: landed, per }), notify });
    const sim = start([total]).send(landed, { ...DAY, partition: { tenant: "x" } });
    sim.advance("1h").run(total, DAY.period).advance("1h");
    sim.send(landed, { ...DAY, partition: { tenant: "y" } }).advance("1h");
    expect(sim.notices()).toMatchObject([{ text: expect.stringMatching(/^load\[tenant=y\] 2027-03-01 came after/) }]);
  });

  test.each([[["x"]], [["x", "y", "z"]]])(
    "a change of members to %j tells once of the gathers that have run",
    (list) => {
      const per = dimension("tenant");
      const total = job("total", { after: source({ per }), notify });
      const sim = start([job("report", { after: total, notify })]).members(per, ["x", "y"]);
      sim.advance("5h").members(per, list).advance("5h");
      expect(sim.notices()).toMatchObject([
        { title: "total 2027-03-01 and 1 more are stale", text: expect.stringMatching(/^A change of members/) },
      ]);
    },
  );

  test("an event that is sent again tells only if its payload changed", () => {
    const rates = event("rates", { cycle: "day" });
    const sim = start([job("b", { after: rates, notify })]);
    for (const eur of [1, 1, 2]) sim.send(rates, { ...DAY, payload: { eur } }).advance("1h");
    expect(sim.notices()).toMatchObject([{ at: expect.stringContaining("T02:00"), title: "b 2027-03-01 is stale" }]);
  });
});

test("slow is told while the run still runs, once three runs show what is usual", () => {
  const a = source({ notify: { channel: ops, on: "slow" } });
  const sim = start([a]).behave(a, { takes: "10m" });
  for (const [day, takes] of [
    ["02", "1h"],
    ["05", "19m"],
    ["06", "3h"],
  ])
    sim.behave(a, { period: `2027-03-${day}`, takes });
  expect(sim.advance("7d").notices()).toMatchObject([
    {
      at: expect.stringContaining("03-06T01:20"),
      text: "Run 1 has run for 20m. Recent runs took about 10m.",
    },
  ]);
});
