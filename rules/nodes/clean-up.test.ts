import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { channel, task } from "../../index.ts";
import { unlimited } from "../actions/actor.ts";
import { runTask } from "../actions/run.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { catalogOf } from "../deploy/redeploy.ts";
import { runId } from "../ledger/ids.ts";
import { Ledger } from "../ledger/ledger.ts";
import { admit } from "../runs/admission.ts";
import { stopRun } from "../runs/end.ts";
import { enforceLimits } from "../triggers/limits.ts";
import { beginAttempt, endAttempt } from "./attempt.ts";
import { closeWorkflow, ORPHAN_STOPS_WITHIN_MS } from "./clean-up.ts";
import { jobFor } from "./job.ts";
import { keptNodes } from "./kept.ts";
import { openNodes, readyNodes } from "./step.ts";

const run = () => undefined;
const SUCCESS = { status: "succeeded", output: 1 };
const failure = (message) => ({ status: "failed", error: { message, timedOut: false } });

const cluster = task("a", {
  timeout: "1h",
  notify: [{ channel: channel("ops", { kind: "webhook", urlEnv: "OPS_URL" }), on: ["failure"] }],
  nodes: (node) => {
    const up = node("up", { run });
    node("work", { after: { up }, run });
    node("down", { after: { up }, finally: true, run });
  },
});

function started(declaration, options = {}) {
  const ledger = new Ledger(catalogOf([compile([declaration]).manifest]), 0);
  const a = ledger.catalog.projects.get("default").tasks.get("a");
  const { spec } = a;
  const subject = runTask(ledger, unlimited("An operator"), a, periodNamed(a, "2027-03-01"), options);
  admit(ledger);
  openNodes(ledger, subject);
  const record = (node) => ledger.nodes.by.name.find(node, runId(subject));
  const begin = (node) => beginAttempt(ledger, subject, spec, node, { digest: null, hasNode: true });
  const end = (node, how) => endAttempt(ledger, subject, spec, node, record(node).lease, how);
  return {
    ...{ ledger, subject, spec, record, begin, end },
    ready: () => readyNodes(ledger, subject, spec, []).next,
    told: (node) => jobFor(ledger, subject, spec, node, begin(node).lease).outcome,
    attempt: (node, how = SUCCESS) => begin(node) && end(node, how),
    close: (wasAbrupt = false, id = subject.workflowId) =>
      closeWorkflow(ledger, subject, spec, { id, reason: "Its workflow closed.", wasAbrupt }),
  };
}

test("a finally node is told of the first failure, and its own does not hide it", () => {
  const { attempt, told, end, subject } = started(cluster);
  expect(attempt("up").next).toEqual([{ node: "work" }]);
  expect(attempt("work", failure("first")).next).toEqual([{ node: "down" }]);
  expect(told("down")).toEqual({ status: "failed", reason: 'Node "work" failed: first', timedOut: false });
  end("down", failure("second"));
  expect(subject.reason).toBe(
    'Node "work" failed: first\nIts clean-up did not succeed either. Node "down" failed: second',
  );
});

test("a failed clean-up fails a run that had succeeded, and a retry never keeps a finally node", () => {
  const failed = started(cluster);
  for (const node of ["up", "work"]) failed.attempt(node);
  expect(failed.attempt("down", failure("stuck")).end).toEqual({
    status: "failed",
    reason: 'Node "down" failed: stuck',
  });
  const { attempt, ledger, spec, subject } = started(cluster);
  attempt("up");
  attempt("work", failure("first"));
  attempt("down");
  expect(keptNodes(ledger, spec, subject, { node: "work" })).toEqual(["up"]);
  expect(keptNodes(failed.ledger, spec, failed.subject, "failed")).toEqual(["up", "work"]);
});

test("a retry from the failed nodes does not build on what has been cleaned up", () => {
  const { attempt, ledger, spec, subject } = started(cluster);
  attempt("up");
  attempt("work", failure("first"));
  attempt("down");
  expect(() => keptNodes(ledger, spec, subject, "failed")).toThrow('what "up" made for "work" may be gone');
  expect(keptNodes(ledger, spec, subject, { node: "up" })).toEqual([]);

  const early = started(cluster);
  early.attempt("up", failure("no quota"));
  early.attempt("down");
  expect(keptNodes(early.ledger, spec, early.subject, "failed")).toEqual([]);
});

test("after a timeout, a second workflow cleans up with a time limit of its own, and the first cannot close it", () => {
  const { ledger, subject, begin, close, ready, told, end, spec } = started(cluster);
  const first = subject.workflowId;
  begin("up");
  ledger.now = 3_600_000;
  enforceLimits(ledger, "default");
  close();
  close(false, first);
  expect([subject.status, subject.workflowId, ready()]).toEqual(["running", `${first}~finally`, [{ node: "down" }]]);
  expect(told("down")).toEqual({ status: "failed", reason: "It timed out after 1h.", timedOut: true });
  expect([subject.limitAt, spec.nodes[2].timeoutMs]).toEqual([null, 600_000]);
  expect(end("down", SUCCESS).end).toEqual({ status: "failed", reason: "It timed out after 1h." });
});

test("after a termination in Temporal, the clean-up gives running nodes time to stop, and can itself be cut short", () => {
  const { begin, close, ready, subject, record } = started(cluster);
  begin("up");
  close(true);
  expect(ready()).toEqual([{ node: "down", delayMs: ORPHAN_STOPS_WITHIN_MS }]);
  close(true);
  expect([subject.status, record("down").status]).toEqual(["terminated", "terminated"]);
  expect(subject.reason).toContain("Its clean-up did not succeed either.");
});

test("a termination does not interrupt a clean-up, and owners hear if that fails", () => {
  const { ledger, attempt, begin, end, subject } = started(cluster, { until: "up" });
  attempt("up");
  begin("down");
  stopRun(ledger, subject, "terminated", "Enough.");
  expect(ledger.effects.filter(({ kind }) => kind === "stop")).toEqual([]);
  expect(end("down", failure("stuck")).end.status).toBe("terminated");
  expect(ledger.appended.notices.map(({ title }) => title)).toEqual(["a 2027-03-01 could not clean up"]);
});

test("whatever fails, and whenever the run is stopped, each finally node ends once, in order and after the rest", () => {
  const shape = fc.record({ cleansUp: fc.boolean(), after: fc.nat(63), fails: fc.boolean(), off: fc.nat(5) });
  const how = fc.constantFrom("stop", "stop late", "close");
  const property = fc.property(fc.array(shape, { minLength: 1, maxLength: 6 }), fc.nat(7), how, (given, when, how) => {
    const shapes = given.toSorted((a, b) => a.cleansUp - b.cleansUp);
    const nodes = (node) => {
      const handles = [];
      for (const [index, { cleansUp, after, off }] of shapes.entries()) {
        const edges = handles.flatMap((handle, from) => ((after >> from) & 1 ? [[`n${from}`, handle]] : []));
        handles.push(node(`n${index}`, { after: Object.fromEntries(edges), finally: cleansUp, disabled: !off, run }));
      }
    };
    const { ledger, subject, spec, ready, begin, end, close } = started(task("a", { nodes }));
    const ended = [];
    for (let turn = 0; subject.stage !== null && turn < 20; turn++) {
      const [next] = ready();
      if (next) begin(next.node);
      if (turn === when && how === "close") close();
      else {
        if (turn === when) stopRun(ledger, subject, "terminated", "Enough.");
        if (!next || (turn === when && how === "stop")) close();
        else {
          end(next.node, shapes[next.node.slice(1)].fails ? failure("broken") : SUCCESS);
          ended.push(next.node);
        }
      }
    }
    expect(subject.stage).toBeNull();
    const expected = spec.nodes.filter((node) => node.finally && !node.disabled).map(({ name }) => name);
    expect(ended.slice(ended.length - expected.length).toSorted()).toEqual(expected);
    for (const { name, after } of spec.nodes.filter((node) => expected.includes(node.name)))
      for (const edge of after) expect(ended.indexOf(edge.node)).toBeLessThan(ended.indexOf(name));
  });
  fc.assert(property, { seed: 18, numRuns: 200 });
});

test("check refuses edges that a finally node could not honour", () => {
  const nodes = (node) => {
    const work = node("work", { run });
    const down = node("down", { after: { work: work.failed }, join: "any", finally: true, run });
    node("later", { after: { down }, run });
  };
  for (const fix of ["Give finally to both", "Remove its join", "Use work.always"])
    expect(() => compile([task("a", { nodes })])).toThrow(fix);
});
