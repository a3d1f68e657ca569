import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { event } from "../../index.ts";
import { act } from "../../simulation/act.ts";
import { DAYS, EVENTS, manifestOfShapes, taskShape } from "../../simulation/random-plans.fixture.ts";
import { Simulator } from "../../simulation/simulator.ts";
import { every, job } from "../../simulation/stories.fixture.ts";
import { advanceBackfill } from "../actions/backfill.ts";
import { checkDeadlines } from "../alerts/deadlines.ts";
import { applyDeploy } from "../deploy/deploy.ts";
import { emptyCatalog, redeploy } from "../deploy/redeploy.ts";
import { closeRun } from "../nodes/step.ts";
import { Refusal } from "../refusal.ts";
import { admit, runAhead } from "../runs/admission.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { unmetPrevious } from "../runs/queue.ts";
import { judgeWakes } from "../triggers/judge.ts";
import { enforceLimits } from "../triggers/limits.ts";
import { tick } from "../triggers/tick.ts";
import { explain } from "../why/explain.ts";
import { runId } from "./ids.ts";
import { Keyed } from "./keyed.ts";
import { Ledger } from "./ledger.ts";
import { SortedRows } from "./sorted-rows.ts";
import { Table } from "./table.ts";

test("sorted rows stay in order through any adding and removing", () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 500 }), { size: "xlarge" }), (toggled) => {
    const rows = new SortedRows((a, b) => a - b, 0);
    const model = new Set([0]);
    for (const row of toggled) {
      if (rows.add(row) === undefined) model.add(row);
      else if (model.delete(row)) rows.remove(row);
    }
    expect(rows.first(Number.POSITIVE_INFINITY)).toEqual([...model].sort((a, b) => a - b));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("keyed values are what a map would hold, before and after there are many", () => {
  const key = fc.oneof(fc.integer({ min: -20, max: 600 }), fc.nat(20_000), fc.nat(20).map(String));
  const property = fc.property(fc.array(fc.tuple(key, fc.nat()), { maxLength: 900, size: "max" }), (entries) => {
    const [keyed, model] = [new Keyed(), new Map(entries)];
    for (const [each, value] of entries) keyed.set(each, value);
    expect([...model.keys(), 601].map((each) => keyed.get(each))).toEqual([...model.values(), model.get(601)]);
    expect(keyed.values().filter(Number.isInteger).sort()).toEqual([...model.values()].sort());
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

const tablesOf = (ledger) => Object.entries(ledger).filter(([, table]) => table instanceof Table);
const textsOf = (ledger) =>
  tablesOf(ledger).flatMap(([, table]) => [...table.rows()].map((row) => JSON.stringify(row)));

/** What a transition gave, owes and did to the rows. */
function outcomeOf(ledger, transition, whole = ledger) {
  const before = new Set(textsOf(ledger));
  // A wake that is owed already may be written again without being read.
  const owed = new Set([...whole.wakes.rows()].map((row) => JSON.stringify(row)));
  ledger.effects = [];
  ledger.appended.notices = [];
  try {
    const result = transition(ledger);
    admit(ledger);
    const after = new Set(textsOf(ledger));
    return {
      result,
      effects: ledger.effects.map(
        ({ kind, run, trigger, backfill }) => `${kind} ${run ? runId(run) : (trigger ?? backfill).id}`,
      ),
      notices: ledger.appended.notices,
      added: [...after].filter((row) => !before.has(row) && !owed.has(row)).sort(),
      gone: [...before].filter((row) => !after.has(row)).sort(),
    };
  } catch (error) {
    return { error };
  }
}

/** As the engine does it: run, undo, load what was missing, and run again. */
function outcomeWhenPartlyLoaded(whole, transition, loaded = { rounds: 0, rows: 0 }) {
  const journal = { gaps: new Map(), changes: [] };
  const ledger = new Ledger(whole.catalog, whole.now, journal);
  for (;;) {
    const outcome = outcomeOf(ledger, transition, whole);
    if (journal.gaps.size === 0) return outcome;
    while (journal.changes.length > 0) journal.changes.pop().undo();
    ledger.turns.clear();
    ledger.poolTurns.clear();
    ledger.catalog = whole.catalog;
    loaded.rounds++;
    for (const gap of journal.gaps.values()) {
      const rows = whole[gap.table].by[gap.index].list(gap.key, gap.subkey, gap.limit);
      loaded.rows += rows.length;
      ledger[gap.table].fill(gap, structuredClone(rows));
    }
    journal.gaps.clear();
  }
}

function expectSound(ledger) {
  const runs = [...ledger.runs.rows()];
  const repeats = (some, more = () => "") =>
    some.length - new Set(some.map((run) => `${run.taskId} ${run.period} ${more(run)}`)).size;
  expect(repeats(runs.filter(({ stage }) => stage === "running"))).toBe(0);
  expect(repeats(runs.filter(({ stage }) => stage === "inputs"))).toBe(0);
  expect(
    repeats(
      runs.filter((run) => run.generation !== null),
      (run) => run.generation,
    ),
  ).toBe(0);
  const taken = ledger.runs.by.poolSlots.list("p", "default").length;
  expect(taken).toBeLessThanOrEqual(1);
  const isStuck = (run) =>
    (run.status === "queued" && !runAhead(ledger, run) && !(run.pool && taken === 1)) ||
    (run.stage === "previous" && !unmetPrevious(ledger, ledger.taskOf(run), run)) ||
    (run.stage === "inputs" && ledger.judgments.by.period.find(run.triggerId, run.period)?.state !== "open");
  expect(runs.filter(isStuck)).toEqual([]);
}

const deploying = (whole, manifest) => {
  const after = redeploy(whole.catalog, manifest, { now: whole.now, firing: true });
  return (ledger) => applyDeploy(ledger, after, "default");
};

/** The transitions that a move stands for. Work is left owing between moves, as it is in a busy engine. */
function transitionsOf(whole, { kind, pick, downstream }, manifests) {
  const project = whole.catalog.projects.get("default");
  const one = (items) => items[pick % items.length];
  const task = one([...project.tasks.values()]);
  const period = task.timeline.periods({ start: Date.parse(DAYS[pick % 3]), end: Date.parse("2027-04-01") })[0];
  const step = (action) => [(ledger) => act({ ledger, project }, { period: period?.key, downstream, ...action })];
  const running = [...whole.runs.rows()].filter(({ stage }) => stage === "running").map(runId);
  const end = (id, status) => (ledger) =>
    ledger.run(id).details.stop ? closeRun(ledger, ledger.run(id), "") : endRun(ledger, ledger.run(id), status, null);
  switch (kind) {
    case "tick":
      return [...project.schedules.values()].map((schedule) => (ledger) => tick(ledger, project, schedule));
    case "judge":
      return [...project.triggers.values()].map((trigger) => (ledger) => judgeWakes(ledger, trigger));
    case "sweep":
      return [
        (ledger) => enforceLimits(ledger, "default"),
        (ledger) => checkDeadlines(ledger, "default"),
        ...[...whole.backfills.rows()].map(
          ({ id }) =>
            (ledger) =>
              advanceBackfill(ledger, ledger.backfills.by.id.find(id)),
        ),
      ];
    case "succeeded":
    case "failed":
      return running.map((id) => end(id, kind));
    case "deploy":
      return [deploying(whole, one(manifests))];
    case "why":
      return [(ledger) => period && explain(ledger, task, period)];
    case "event":
      return step({ event: one(EVENTS), period: DAYS[(pick >> 1) % DAYS.length], payload: pick });
    case "backfill":
      return step({ backfill: task.name, from: DAYS[0], through: DAYS[1], concurrency: 2 });
    case "pause":
    case "resume":
      return step({ [kind]: task.name, held: "latest", ...(pick > 30 && { period: undefined }) });
    default:
      return period ? step({ [kind]: task.name, checkInputs: pick > 40 }) : [];
  }
}

test("whatever happens, a partly loaded ledger does what a whole one does, and no run is doubled or stuck", () => {
  const work = ["tick", "judge", "sweep", "succeeded"];
  const others = [
    "failed",
    "deploy",
    "why",
    "event",
    "backfill",
    "pause",
    "resume",
    "run",
    "retry",
    "terminate",
    "mark-success",
  ];
  const move = fc.record({
    kind: fc.constantFrom(...work, ...work, ...work, ...others),
    hours: fc.nat(4),
    pick: fc.nat(59),
    downstream: fc.constantFrom("none", "waiting", "all"),
  });
  const shapes = fc.array(taskShape, { minLength: 2, maxLength: 4 });
  const property = fc.property(
    shapes,
    shapes,
    fc.array(move, { maxLength: 60, size: "max" }),
    (first, second, moves) => {
      const manifests = [first, second].map(manifestOfShapes);
      const whole = new Ledger(emptyCatalog(), Date.parse(DAYS[0]));
      deploying(whole, manifests[0])(whole);
      for (const each of moves) {
        whole.now += each.hours * 3_600_000;
        for (const transition of transitionsOf(whole, each, manifests)) {
          const partly = outcomeWhenPartlyLoaded(whole, transition);
          if (partly.error && !(partly.error instanceof Refusal)) throw partly.error;
          expect(partly).toEqual(outcomeOf(whole, transition));
        }
        expectSound(whole);
      }
      for (const run of whole.runs.rows())
        expect(explain(whole, whole.taskOf(run), periodOfRun(run)).reason.summary).not.toMatch(/undefined|null|NaN/);
    },
  );
  fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 40 });
});

/** What it takes to end the one run that is under way, and start the next. */
function loadsToEndRun({ ledger }) {
  const loaded = { rounds: 0, rows: 0 };
  const id = runId([...ledger.runs.rows()].find(({ stage }) => stage === "running"));
  const end = (partial) => endRun(partial, partial.run(id), "succeeded", null);
  expect(outcomeWhenPartlyLoaded(ledger, end, loaded).effects).toEqual([expect.stringMatching(/^start /)]);
  return loaded;
}

test.each(["queue", "parallel"])("a run early in a queue's burst ends without loading the rest (%s)", (overlap) => {
  const simulator = new Simulator(compile([job("a", { after: event("files"), overlap })]).manifest, 0);
  for (let count = 0; count < 500; count++) act(simulator, { event: "files" });
  simulator.playBefore(1);
  expect(loadsToEndRun(simulator).rows).toBeLessThan(100);
});

test("afterPrevious looks past a long run of skipped periods in few round trips", () => {
  const on = every({ every: "minute", catchUp: "none" });
  const simulator = new Simulator(compile([job("a", { on, afterPrevious: true })]).manifest, 0);
  simulator.playBefore(1);
  simulator.stopWorker();
  simulator.playBefore(500 * 60_000);
  simulator.startWorker();
  simulator.finishInstant();
  expect(loadsToEndRun(simulator).rounds).toBeLessThan(20);
});
