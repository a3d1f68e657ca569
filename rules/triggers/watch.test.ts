import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { plan } from "../../index.ts";
import { act } from "../../simulation/act.ts";
import { summaryOf } from "../../simulation/report.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { daily, every, job, start } from "../../simulation/stories.fixture.ts";
import { Refusal } from "../refusal.ts";
import { HOUR, MINUTE } from "../time/days.ts";
import { examine } from "./inputs.ts";
import { nearestUnmetSource, watchedFinding } from "./watch.ts";

vi.mock("./watch.ts", { spy: true });
vi.mock("./inputs.ts", { spy: true });
afterEach(() => void vi.resetAllMocks());

const WIDTH = 10;
const FROM = Date.parse("2027-03-01");
const DAYS = ["2027-03-01", "2027-03-02"];
const NAMES = ["a", "b"].flatMap((group) => Array.from({ length: WIDTH }, (_, index) => `${group}${index}`));

const outcome = fc.constantFrom("succeeded", "failed", "always");
const waiter = fc.record({
  a: outcome,
  others: fc.constantFrom("none", "group", "tasks", "hours"),
  b: outcome,
  join: fc.constantFrom("all", "any"),
  match: fc.constantFrom("period", "period", "latest"),
  isScheduled: fc.boolean(),
});
const step = fc.record({
  minute: fc.nat(40 * 60),
  kind: fc.constantFrom("run", "retry", "mark-success", "terminate", "backfill", "hours", "stop", "start", "start"),
  task: fc.constantFrom(...NAMES),
  period: fc.constantFrom(...DAYS),
  downstream: fc.constantFrom("waiting", "all", "none"),
});
const story = fc.record({
  waiters: fc.array(waiter, { minLength: 4, maxLength: 4 }),
  minutes: fc.array(fc.integer({ min: 1, max: 900 }), { minLength: NAMES.length, maxLength: NAMES.length }),
  failing: fc.array(fc.constantFrom(...NAMES), { maxLength: 2 }),
  steps: fc.array(step, { maxLength: 8 }),
});

function manifestOf(waiters) {
  const tasks = NAMES.map((name) => job(name));
  const hours = job("hours", { on: every({ every: "hour", step: 2 }) });
  const on = daily("01:00");
  const wide = plan("wide", {
    groups: (group) => ({
      a: group("a", { on, tasks: tasks.slice(0, WIDTH) }),
      b: group("b", { on, tasks: tasks.slice(WIDTH) }),
    }),
  });
  const wanting = (input, wanted) => (wanted === "succeeded" ? input : input[wanted]);
  const waiting = waiters.map(({ a, others, b, join, match, isScheduled }, index) => {
    const rest = { none: [], group: [wide.groups.b], tasks: tasks.slice(WIDTH), hours: [hours] }[others];
    const after = [wanting(wide.groups.a, a), ...rest.map((input) => wanting(input, b))];
    return job(`w${index}`, { after, join, match, ...(isScheduled && { on: daily("03:00") }) });
  });
  return compile([wide, hours, waiting]).manifest;
}

function actionOf({ kind, task, period, downstream }) {
  if (kind === "stop" || kind === "start") return { worker: kind };
  if (kind === "hours") return { backfill: "hours", from: `${period}T00`, through: `${period}T22`, downstream };
  if (kind === "backfill") return { backfill: task, from: DAYS[0], through: period, downstream };
  return { [kind]: task, period, downstream };
}

function runsOf(manifest, { minutes, failing, steps }) {
  const simulator = new Simulator(manifest, FROM);
  for (const [index, name] of NAMES.entries()) {
    const rule = { number: 1, takes: minutes[index] * MINUTE, fails: failing.includes(name) };
    simulator.behaviours.add(simulator.project.tasks.get(name), { takes: minutes.at(-index) * MINUTE });
    simulator.behaviours.add(simulator.project.tasks.get(name), rule);
  }
  for (const each of [...steps.toSorted((a, b) => a.minute - b.minute), { minute: 41 * 60, kind: "start" }]) {
    simulator.playBefore(FROM + each.minute * MINUTE + 1000);
    try {
      act(simulator, actionOf(each));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  simulator.playBefore(FROM + 72 * HOUR);
  return [...simulator.ledger.runs.rows()].map((run) => JSON.stringify(summaryOf(simulator, run))).sort();
}

test("leaving out wakes changes no run of a wide join, nor its time", () => {
  const property = fc.property(story, (told) => {
    const manifest = manifestOf(told.waiters);
    vi.resetAllMocks();
    const watching = runsOf(manifest, told);
    for (const proof of [watchedFinding, nearestUnmetSource]) vi.mocked(proof).mockReturnValue(undefined);
    expect(watching).toEqual(runsOf(manifest, told));
  });
  fc.assert(property, { seed: 1, numRuns: 250, endOnFailure: true });
}, 60_000);

test("an input that was met quietly, while an earlier wake waited for a worker, counts at the next wake", () => {
  const [quiet, early, late, ...rest] = NAMES.map((name) => job(name));
  const first = job("first", { after: [quiet, early.failed, late.failed, ...rest], join: "any" });
  const sim = start([first]).stopWorker().markSuccess(early, DAYS[0]).advance("1m");
  sim.markSuccess(quiet, DAYS[0], { downstream: "none" }).startWorker().advance("1m");
  expect(sim.runs(first)).toEqual([]);
  expect(sim.markSuccess(late, DAYS[0]).advance("1m").runs(first)).toHaveLength(1);
});

test.each([
  ["all", (tasks) => ({ after: tasks })],
  ["any failure", (tasks) => ({ after: tasks.map(({ failed }) => failed), join: "any" })],
  ["the latest", (tasks) => ({ after: tasks, match: "latest" })],
  ["the latest, on a schedule", (tasks) => ({ after: tasks, match: "latest", on: daily("00:00") })],
])("a join of %s of 300 tasks is judged a few times, and again when they are rerun", (_, triggerOf) => {
  const head = job("head", { on: daily("00:00") });
  const tasks = Array.from({ length: 300 }, (_, index) => job(`t${index}`, { after: [head] }));
  const sim = start([job("last", triggerOf(tasks))]);
  for (const [index, each] of tasks.entries()) sim.behave(each, { takes: `${index + 1}m` });
  sim.advance("6h").run(head, DAYS[0], { downstream: "all" }).advance("6h");
  expect(judgmentsOf("last")).toBeLessThan(60);
});

test("a backfill of a wide window's periods does not have it judged for each", () => {
  const minutes = job("minutes", { on: every({ every: "minute", step: 5 }) });
  const last = job("last", { after: [minutes], cycle: "day" });
  const range = { from: `${DAYS[0]}T00:00`, through: `${DAYS[0]}T23:55`, order: "newest", downstream: "all" };
  const sim = start([last]).advance("25h").backfill(minutes, range).advance("12h");
  expect(sim.runs(last).map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
  expect(judgmentsOf("last")).toBeLessThan(40);
});

function judgmentsOf(name) {
  const count = vi.mocked(examine).mock.calls.filter(([, trigger]) => trigger.name === name).length;
  expect(count).toBeGreaterThan(0);
  return count;
}
