import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../definitions/compile/compile.ts";
import { event } from "../index.ts";
import { linesOf, STORIES, workOf } from "../test/support/stories.ts";
import { DAYS, EVENTS, manifestOfShapes, taskShape } from "./random-plans.fixture.ts";
import { summaryOf, unrecorded } from "./report.ts";
import { runScenario } from "./run-scenario.ts";
import { readScenario } from "./scenario.ts";
import { daily, every, job } from "./stories.fixture.ts";

const range = { from: "2027-03-01T00:00:00Z", to: "2027-03-02T00:00:00Z" };
const runsOf = (simulator) => [...simulator.ledger.runs.rows()].map((run) => summaryOf(simulator, run));
const simulated = (declarations, scenario) =>
  runScenario(compile(declarations).manifest, readScenario({ ...range, ...scenario }));
const hour = (count) => new Date(Date.parse(range.from) + count * 3_600_000).toISOString();

test.each(STORIES)("$name", (story) => {
  const runs = story.failsFirst.map((run) => ({ ...run, number: 1, fails: true }));
  const steps = story.steps.map((step, index) => ({ ...step, at: hour(index) }));
  expect(linesOf(runsOf(simulated(story.declare(workOf(story)), { runs, steps })))).toEqual(story.runs);
});

test("`from` is included and `to` is not, and times not reached are null", () => {
  const runs = runsOf(simulated([job("a", { on: daily("00:00") })], { runs: [{ task: "a", takes: "1d" }] }));
  expect(runs).toEqual([
    { task: "a", period: "2027-03-01", number: 1, status: "running", startedAt: hour(0), endedAt: null },
  ]);
});

test("at one instant runs end, then steps are taken in file order, then schedules tick", () => {
  const steps = [
    { at: hour(1), retry: "a", period: "2027030100" },
    { at: hour(1), pause: "a" },
  ];
  const runs = [
    { task: "a", takes: "1h" },
    { task: "a", period: 2027030100, number: 2, fails: true },
  ];
  expect(
    linesOf(runsOf(simulated([job("a", { on: every({ every: "hour", hours: [0, 1] }) })], { runs, steps }))),
  ).toEqual(["a 2027-03-01T00 #1 succeeded", "a 2027-03-01T00 #2 failed", "a 2027-03-01T01 #1 paused"]);
});

test("polls make no runs, and a period that never got a run is reported", () => {
  const landed = event("landed", { cycle: "day", poll: { on: every({ every: "hour" }), check: () => undefined } });
  const simulator = simulated([job("a", { after: landed })]);
  expect(runsOf(simulator)).toEqual([]);
  expect([...unrecorded(simulator, simulator.project.tasks.values())]).toMatchObject([
    { period: { key: "2027-03-01" } },
  ]);
});

test.each([
  [{ to: "01/03/2027" }, 'to "01/03/2027" is not an instant'],
  [{ to: range.from }, '"to" must be later'],
  [{ step: [] }, 'Did you mean "steps"?'],
  [{ runs: [{ task: "a", takes: 5 }] }, "runs[0].takes 5 is not a duration"],
  [{ runs: [{ task: "aa" }] }, 'runs[0]: There is no task "aa"'],
  [{ steps: [{ at: hour(1), rety: "a" }] }, 'Did you mean "retry"?'],
  [{ steps: [{ at: hour(1), pause: "a", resume: "a" }] }, "exactly one of"],
  [{ steps: [{ at: hour(-1), pause: "a" }] }, 'at is before "from"'],
  [{ steps: [{ at: hour(1), run: "a" }] }, "in steps[0], period is missing"],
  [{ steps: [{ at: hour(1), retry: "a", period: "2027-02-01T00:00" }] }, "steps[0]: a has no run for 2027-02-01T00:00"],
  [{ to: "2047-01-01" }, "5,000,000 runs"],
])("%j is refused", (scenario, words) => {
  expect(() => simulated([job("a", { on: every({ every: "minute" }) })], scenario)).toThrow(words);
});

test("over random plans, any order and repetition of inputs fires the same periods, once each", () => {
  const sends = EVENTS.flatMap((name) => DAYS.map((period) => ({ event: name, period })));
  const timeless = taskShape.map((shape) => ({ ...shape, timing: undefined, control: undefined }));
  const telling = fc.record({
    order: fc.shuffledSubarray(sends, { minLength: sends.length }),
    repeats: fc.array(fc.constantFrom(...sends), { maxLength: 4 }),
    gapMinutes: fc.constantFrom(0, 1, 300),
    takes: fc.array(fc.constantFrom("0s", "1m", "17m"), { minLength: 5, maxLength: 5 }),
  });
  const plans = fc.array(timeless, { minLength: 2, maxLength: 5 });
  const property = fc.property(plans, fc.nat(5), telling, telling, (shapes, failing, ...tellings) => {
    const manifest = manifestOfShapes(shapes);
    const [first, second] = tellings.map(({ order, repeats, gapMinutes, takes }) => {
      const from = Date.parse(DAYS[0]);
      const timeOf = (index) => from + index * gapMinutes * 60_000;
      // Sending a slip of the date again is meant to fire its period again, as rules/triggers/slips.test.ts shows.
      const isSlip = (send) => {
        const index = order.indexOf(send);
        const isEarlier = (other) => other.event === send.event && other.period < send.period;
        return timeOf(index) < Date.parse(send.period) && order.slice(index + 1).some(isEarlier);
      };
      const sent = [...order, ...repeats.filter((send) => !isSlip(send))];
      const steps = sent.map((send, index) => ({ ...send, at: timeOf(index) }));
      const runs = shapes.map((_, index) => ({ task: `t${index}`, takes: takes[index], fails: index === failing }));
      const scenario = readScenario({ from: DAYS[0], to: "2027-03-17T23:59Z", runs });
      const all = runsOf(runScenario(manifest, { ...scenario, steps })).filter(({ period }) => period < "2027-03-16");
      expect(all.filter(({ number }) => number > 1)).toEqual([]);
      return linesOf(all);
    });
    expect(second).toEqual(first);
  });
  fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 60 });
});
