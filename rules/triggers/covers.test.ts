import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { calendar, task } from "../../index.ts";
import { daily, every, job, start } from "../../simulation/stories.fixture.ts";
import { runTask } from "../../testing.ts";
import { catalogOf, redeploy } from "../deploy/redeploy.ts";
import { DAY, dateOfDay, partsOfDay, weekdayOf } from "../time/days.ts";
import { timetableOf } from "../time/timetable.ts";
import { utcPatternsOf } from "../time/utc-patterns.ts";

const workdays = calendar("workdays", { weekdays: ["mon", "tue", "wed", "thu", "fri"] });
const lastMonth = (on, more = {}) => ({ every: "month", on, at: "06:00", for: "previous", covers: "month", ...more });
const lastWeek = { every: "week", on: "mon", for: "previous", covers: "week" };
const periodsRead = (run, name) => run.releasedBy.filter((each) => each.name === name).map(({ period }) => period);
const manifestOf = (tasks) => compile(tasks).manifest;
const shown = ({ key, start, end }) =>
  [key, start.toISOString(), end.toISOString()].join(" ").replaceAll("T00:00:00.000Z", "");

async function seenBy(options, period, look = (each) => each) {
  let seen = "";
  const run = (context) => {
    seen = shown(look(context.period));
  };
  await runTask(task("a", { on: every(options), run }), { period });
  return seen;
}

describe("a node's period", () => {
  test.each([
    [lastMonth(1), "2027-02-28 2027-02-01 2027-03-01"],
    [lastMonth(5), "2027-03-04 2027-02-01 2027-03-01"],
    [lastMonth(1, { covers: "day" }), "2027-02-28 2027-02-28 2027-03-01"],
    [lastMonth(1, { calendar: workdays, roll: "next" }), "2027-05-02 2027-04-01 2027-05-01"],
    [lastMonth("last", { for: "current", calendar: workdays, roll: "next" }), "2027-03-01 2027-02-01 2027-03-01"],
    [lastMonth(1, { timeZone: "Europe/Berlin" }), "2027-03-31 2027-02-28T23:00:00.000Z 2027-03-31T22:00:00.000Z"],
    [lastWeek, "2027-02-28 2027-02-22 2027-03-01"],
    [{ cron: "0 6 * * wed", for: "previous", covers: "week" }, "2027-03-02 2027-02-22 2027-03-01"],
    [{ cron: "@yearly", for: "previous", covers: "year" }, "2026-12-31 2026-01-01 2027-01-01"],
    [{ every: "day", covers: "month" }, "2027-03-10 2027-03-01 2027-04-01"],
    // The schedule lacks this key.
    [lastMonth(1), "2027-02-01 2027-02-01 2027-03-01"],
  ])("of schedule %#", async (options, expected) => {
    expect(await seenBy(options, expected.slice(0, 10))).toBe(expected);
  });

  test.each([
    [lastMonth(1), "2027-02-28", [-1], "2027-01-31 2027-01-01 2027-02-01"],
    [lastMonth(1), "2027-02-28", [1, "year"], "2028-02-29 2028-02-01 2028-03-01"],
    [lastMonth(5), "2027-03-04", [-1], "2027-02-04 2027-01-01 2027-02-01"],
    [lastMonth(1), "2027-02-28", [-1, "day"], "2027-02-27 2027-02-27 2027-02-28"],
    [lastWeek, "2027-02-28", [2], "2027-03-14 2027-03-08 2027-03-15"],
  ])("shift %# keeps to whole units", async (options, key, by, expected) => {
    expect(await seenBy(options, key, (period) => period.shift(...by))).toBe(expected);
  });
});

describe("with covers, the calendar judges the day of firing", () => {
  const holidays = calendar("holidays", {
    weekdays: ["mon", "tue", "wed", "thu", "fri"],
    except: ["2027-01-01", "2027-01-11", "2027-05-03"],
  });

  // Each is the day of firing and the first day covered.
  test.each([
    [lastMonth(1), "next", ["01-04 12-01", "02-01 01-01", "03-01 02-01", "04-01 03-01", "05-04 04-01"]],
    [lastMonth(1), "skip", ["02-01 01-01", "03-01 02-01", "04-01 03-01", "06-01 05-01"]],
    [lastMonth(10), "previous", ["01-08 12-01", "02-10 01-01", "03-10 02-01", "04-09 03-01"]],
    [lastWeek, "next", ["01-04 12-28", "01-12 01-04", "01-18 01-11"]],
    [lastWeek, "skip", ["01-04 12-28", "01-18 01-11"]],
    [{ once: "2027-05-01 06:00", for: "previous", covers: "month" }, "next", ["05-04 04-01"]],
  ])("schedule %# with roll %s", (options, roll, expected) => {
    const [spec] = manifestOf([job("a", { on: every({ ...options, calendar: holidays, roll }) })]).schedules;
    const firings = [...timetableOf([spec]).firings(Date.parse("2027-01-01"), Date.parse("2028-01-01"))];
    const short = (day) => dateOfDay(day).slice(5);
    const found = firings.map(({ at, coverage }) => `${short(Math.floor(at / DAY))} ${short(coverage.firstDay)}`);
    expect(found.slice(0, expected.length)).toEqual(expected);
    const patterns = utcPatternsOf(spec);
    for (const day of firings.map(({ at }) => Math.floor(at / DAY))) {
      const { month, dayOfMonth } = partsOfDay(day);
      const ticks = (each) =>
        each.month === month && each.monthDays.includes(dayOfMonth) && each.weekdays.includes(weekdayOf(day));
      expect(patterns.some(ticks), dateOfDay(day)).toBe(true);
    }
  });

  test("a close runs on the first workday", () => {
    const close = job("close", { on: every(lastMonth(1, { calendar: holidays, roll: "next" })) });
    const runs = start([close], "04-30T00:00").advance("6d").runs(close);
    expect(runs.map(({ period, startedAt }) => [period, startedAt.slice(0, 10)])).toEqual([
      ["2027-05-03", "2027-05-04"],
    ]);
  });
});

test("a month waits for all its days, and so does what follows it", () => {
  const days = job("days", { on: daily("02:00", { for: "previous" }) });
  const close = job("close", { on: every(lastMonth(5)), after: days });
  const report = job("report", { after: [close, days] });
  const twin = job("twin", { on: every(lastMonth(1)), after: close });
  const compare = job("compare", { on: daily("09:00"), after: close.over("month", -1) });
  const sim = start([days, close, report, twin, compare], "02-01T07:00").advance("33d");
  for (const subject of [close, report]) {
    const run = sim.runs(subject).find(({ period }) => period === "2027-03-04");
    expect(run.status).toBe("succeeded");
    expect(periodsRead(run, "days").filter((key) => key.startsWith("2027-02"))).toHaveLength(28);
    expect(periodsRead(run, "days")).toHaveLength(28);
  }
  // Both wait for February's close, and do not take the one that is keyed in February and holds January.
  for (const [subject, key] of [
    [twin, "2027-02-28"],
    [compare, "2027-03-02"],
  ]) {
    const run = sim.runs(subject).find(({ period }) => period === key);
    expect([run.startedAt.slice(0, 10), periodsRead(run, "close")]).toEqual(["2027-03-05", ["2027-03-04"]]);
  }
});

test.each([
  [{ every: "month", on: 1, for: "previous" }, 'Say which: covers: "month", or covers: "day"'],
  [{ every: "month", on: [1, 15], for: "previous" }, "Say which"],
  [{ every: "week", on: "mon", for: "previous" }, 'covers: "week"'],
  [{ cron: "0 6 * * 1", for: "previous" }, 'covers: "week"'],
  [{ cron: "0 6 1 1 *", for: "previous" }, 'covers: "year"'],
  [{ every: "hour", covers: "day" }, "at most once a day"],
  [lastMonth(30), "February lacks its day"],
  [lastMonth(1, { calendar: workdays, roll: "previous" }), "for a month that runs through"],
  [{ ...lastWeek, covers: "day", calendar: workdays }, "keys fall on a Sunday"],
  [{ ...lastWeek, on: "sun", calendar: workdays }, "it fires on a Sunday"],
])("schedule %# is refused", (options, fault) => {
  expect(() => manifestOf([job("a", { on: every(options) })])).toThrow(fault);
});

test("schedules of one trigger cover the same unit", () => {
  const on = [every(lastMonth(1)), every({ ...lastWeek, at: "06:00" })];
  expect(() => start([job("a", { on })])).toThrow("must all cover the same unit");
});

test.each([
  { every: "week", on: ["mon", "thu"], for: "previous" },
  { cron: "0 2 * * 2-6", for: "previous" },
  { once: "2027-03-01 08:00", for: "previous" },
  lastMonth(1, { covers: "day" }),
])("%j is stored with no covers", (options) => {
  expect(manifestOf([job("a", { on: every(options) })]).schedules[0]).not.toHaveProperty("covers");
});

test("adding covers corrects past periods, but a day stays a day when its task becomes monthly", () => {
  const firstDayOfFebruaryRun = (before) => {
    const [was, is] = [before, lastMonth(1)].map((options) => manifestOf([job("a", { on: every(options) })]));
    const catalog = redeploy(catalogOf([was]), is, { now: Date.parse("2027-06-10"), firing: true });
    const coverage = catalog.projects.get("default").tasks.get("a").timeline.coverage("2027-02-28");
    return coverage && dateOfDay(coverage.firstDay);
  };
  expect(firstDayOfFebruaryRun(lastMonth(1, { covers: "day" }))).toBe("2027-02-01");
  expect(firstDayOfFebruaryRun({ every: "day", for: "previous" })).toBeUndefined();
});

test("an input's period wakes exactly the periods that need it", () => {
  const schedule = fc.constantFrom(
    { every: "day" },
    { every: "day", calendar: workdays, timeZone: "Asia/Tokyo" },
    { every: "day", covers: "month" },
    lastWeek,
    lastMonth(1),
    lastMonth(20, { timeZone: "America/New_York" }),
    lastMonth(1, { calendar: workdays, roll: "next" }),
    lastMonth(1, { for: "current" }),
    { every: "year", months: [1, 4, 7, 10], on: 2, for: "previous", covers: "month" },
  );
  const window = fc.constantFrom(null, null, ["month", 0], ["month", -1], ["day", -6, 0], ["week", 1], [workdays, -1]);
  const span = (from, to) => ({ start: Date.parse(from), end: Date.parse(to) });
  const property = fc.property(schedule, fc.option(schedule), window, (input, on, over) => {
    const a = job("a", { on: every(input) });
    const b = job("b", { ...(on && { on: every(on) }), after: over ? a.over(...over) : a });
    const { timeline, sources } = catalogOf([manifestOf([a, b])])
      .projects.get("default")
      .triggers.get("b");
    const [{ link, task: upstream }] = sources;
    const waiting = timeline.periods(span("2026-10-01", "2027-12-01"));
    for (const period of upstream.timeline.periods(span("2027-02-20", "2027-04-05"))) {
      const needing = waiting.filter((each) => link.needs(each).periods.some(({ key }) => key === period.key));
      expect(link.holders(period).map(({ key }) => key)).toEqual(needing.map(({ key }) => key));
    }
  });
  fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 60 });
});

test("a run that covers a month invokes a task for that month, or must name the period", async () => {
  const invoke = (options, period?) => {
    const publish = task("publish", { ...options, run: (context) => shown(context.period) });
    const close = task("close", {
      on: every(lastMonth(5)),
      nodes: (node) => ({ publish: node.invoke("publish", { task: publish, period }) }),
    });
    return runTask(close, { period: "2027-03-04" });
  };
  for (const options of [{}, { on: every(lastMonth(1)) }])
    expect((await invoke(options)).reason).toContain("This run covers 2027-02-01 to 2027-02-28");
  const february = "2027-02-01 2027-03-01";
  expect((await invoke({ on: every(lastMonth(5)) })).outputs.publish.outputs.run).toBe(`2027-03-04 ${february}`);
  const named = await invoke({ on: every(lastMonth(1)) }, "2027-02-28");
  expect(named.outputs.publish.outputs.run).toBe(`2027-02-28 ${february}`);
});
