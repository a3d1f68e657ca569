import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { task } from "../../index.ts";
import { unlimited } from "../actions/actor.ts";
import { runTask } from "../actions/run.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { catalogOf } from "../deploy/redeploy.ts";
import { runId } from "../ledger/ids.ts";
import { Ledger } from "../ledger/ledger.ts";
import { beginAttempt, endAttempt } from "../nodes/attempt.ts";
import { invokeTask } from "../nodes/invoke.ts";
import { openNodes } from "../nodes/step.ts";
import { admit } from "./admission.ts";

/** Each shape invokes earlier ones by index. `choices` orders what happens. Gives the runs that never end. */
function play(shapes, pools, requests, choices = []) {
  const handles = [];
  for (const [index, { pool, overlap, invokes = [] }] of shapes.entries()) {
    const nodes = (node) => {
      node("work", { run: () => undefined });
      for (const other of invokes) node.invoke(`t${other}`, { task: handles[other] });
    };
    handles.push(task(`t${index}`, { pool, overlap, nodes }));
  }
  const ledger = new Ledger(catalogOf([compile(handles, { config: { pools } }).manifest]), 0);
  const { tasks } = ledger.catalog.projects.get("default");
  const running = () => [...ledger.runs.rows()].filter(({ stage }) => stage === "running");
  const toStart = requests.map(([index, day]) => () => {
    const own = tasks.get(`t${index}`);
    toStart.shift();
    runTask(ledger, unlimited("An operator"), own, periodNamed(own, `2027-03-0${day}`), {});
  });
  const attempt = (run, record) => () => {
    const { spec } = ledger.taskOf(run);
    const { lease } = beginAttempt(ledger, run, spec, record.name, { digest: null, hasNode: true }).lease;
    const child = tasks.has(record.name) && invokeTask(ledger, run, record, tasks.get(record.name), { params: {} });
    endAttempt(ledger, run, spec, record.name, lease, { status: child?.stage ? "suspended" : "succeeded" });
  };
  const attempts = (run) =>
    ledger.nodes.by.unfinished
      .list(runId(run))
      .filter(({ invoked }) => !invoked || ledger.run(invoked).stage === null)
      .map((record) => attempt(run, record));

  for (let turn = 0; ; turn++) {
    const moves = [...toStart.slice(0, 1), ...running().flatMap(attempts)];
    if (moves.length === 0) return [...ledger.runs.rows()].filter(({ stage }) => stage !== null).map(runId);
    moves[(choices[turn] ?? 0) % moves.length]();
    admit(ledger);
    for (const run of running()) if (run.workflowId === null) openNodes(ledger, run);
    // A lent slot is still one slot: no pool has more runs at work than it has slots.
    for (const [pool, slots] of Object.entries(pools)) {
      const members = running().filter((run) => ledger.taskOf(run).spec.pool === pool);
      const lenders = new Set(members.map(({ details }) => details.lender));
      expect(members.filter((run) => !lenders.has(runId(run))).length).toBeLessThanOrEqual(slots);
    }
  }
}

test("two tasks that invoke into each other's full pools both end", () => {
  const shapes = [{ pool: "p" }, { pool: "q" }, { pool: "p", invokes: [1] }, { pool: "q", invokes: [0] }];
  const requests = [2, 3].map((index) => [index, 1]);
  expect(play(shapes, { p: 1, q: 1 }, requests)).toEqual([]);
});

test("so does one that invokes a task whose running run waits for its pool", () => {
  const shapes = [{ pool: "p" }, { invokes: [0] }, { pool: "p", invokes: [1] }];
  const requests = [2, 1].map((index) => [index, 1]);
  expect(play(shapes, { p: 1 }, requests)).toEqual([]);
});

test("whatever invokes what, in whatever order, every run ends", () => {
  const shape = fc.record({
    pool: fc.constantFrom("p", "p", "q", "q", undefined),
    overlap: fc.constantFrom(undefined, "parallel"),
    invokes: fc.array(fc.nat(4), { maxLength: 2 }),
  });
  const slots = fc.constantFrom(1, 1, 2);
  const property = fc.property(
    fc.array(shape, { minLength: 5, maxLength: 5, size: "max" }),
    fc.record({ p: slots, q: slots }, { noNullPrototype: true }),
    fc.array(fc.tuple(fc.nat(4), fc.constantFrom(1, 2)), { minLength: 2, maxLength: 6 }),
    fc.array(fc.nat(7), { maxLength: 60, size: "max" }),
    (given, pools, requests, choices) => {
      const shapes = given.map((each, index) => ({
        ...each,
        invokes: index === 0 ? [] : [...new Set(each.invokes.map((other) => other % index))],
      }));
      expect(play(shapes, pools, requests, choices)).toEqual([]);
    },
  );
  fc.assert(property, { seed: 18, numRuns: 200 });
});
