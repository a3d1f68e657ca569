import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { channel, task } from "../../index.ts";
import { unlimited } from "../actions/actor.ts";
import { retryRun } from "../actions/retry.ts";
import { runTask } from "../actions/run.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { catalogOf } from "../deploy/redeploy.ts";
import { Ledger } from "../ledger/ledger.ts";
import { admit } from "../runs/admission.ts";
import { stopRun } from "../runs/end.ts";
import { enforceLimits } from "../triggers/limits.ts";
import { beginAttempt, endAttempt, MAX_WAIT_FOR_CODE_MS } from "./attempt.ts";
import { invokeTask } from "./invoke.ts";
import { jobFor } from "./job.ts";
import { closeRun, openNodes } from "./step.ts";

const run = () => undefined;
const operator = unlimited("An operator");
const SUCCESS = { status: "succeeded", output: 1 };
const FAILURE = { status: "failed", error: { message: "broken", timedOut: false } };

/** Starts a run of the task "a". */
function started(declarations, config) {
  const ledger = new Ledger(catalogOf([compile(declarations, { config }).manifest]), 0);
  const { tasks } = ledger.catalog.projects.get("default");
  const ask = (name, options = {}) =>
    runTask(ledger, operator, tasks.get(name), periodNamed(tasks.get(name), "2027-03-01"), options);
  const open = (subject) => {
    admit(ledger);
    const { spec } = ledger.taskOf(subject);
    return {
      subject,
      first: openNodes(ledger, subject),
      begin: (node, hasNode = true) => beginAttempt(ledger, subject, spec, node, { digest: null, hasNode }),
      end: (node, lease, how) => endAttempt(ledger, subject, spec, node, lease, how),
    };
  };
  return { ledger, tasks, ask, open, ...open(ask("a")) };
}

const chain = task("a", {
  nodes: (node) =>
    void node("third", { after: { second: node("second", { after: { first: node("first", { run }) }, run }) }, run }),
});

test("a lost worker uses up no attempt, and its late result is not recorded", () => {
  const { begin, end, subject, ledger } = started([task("a", { run })]);
  begin("run");
  expect(begin("run").lease).toMatchObject({ lease: 2, attempt: 1 });
  expect(end("run", 1, FAILURE)).toBeUndefined();
  end("run", 2, SUCCESS);
  end("run", 2, SUCCESS);
  expect([subject.status, ledger.appended.outputs.length]).toEqual(["succeeded", 1]);
});

test("a node that is not idempotent fails when its worker is lost, and says why", () => {
  const { begin } = started([task("a", { run, idempotent: false, retry: { attempts: 3 } })]);
  begin("run");
  expect(begin("run").step.end).toMatchObject({ status: "failed", reason: expect.stringContaining("not idempotent") });
});

test("a node whose result was recorded is not handed out again", () => {
  const { begin, end } = started([chain]);
  begin("first");
  expect(end("first", 1, SUCCESS).next).toEqual([{ node: "second" }]);
  expect(begin("first").kind).toBe("done");
});

test("attempts count the first try, and delays back off up to their limit", () => {
  const { begin, end, subject, ledger } = started([
    task("a", { run, retry: { attempts: 4, delay: "1m", backoff: 2, maxDelay: "3m" } }),
  ]);
  const delays = [1, 2, 3, 4].map(() => {
    ledger.now += 180_000;
    return end("run", begin("run").lease.lease, FAILURE).next[0]?.delayMs;
  });
  expect([delays, subject.status]).toEqual([[60_000, 120_000, 180_000, undefined], "failed"]);
});

test("the wait for code is counted from the first worker that lacked it", () => {
  const { begin, ledger } = started([task("a", { run })]);
  ledger.now += 2 * MAX_WAIT_FOR_CODE_MS;
  expect(begin("run", false).kind).toBe("leave");
  ledger.now += 2 * MAX_WAIT_FOR_CODE_MS;
  expect(begin("run", false).step.end.status).toBe("failed");
});

test.each([
  ["failed", "second"],
  [{ node: "first" }, "first"],
  [undefined, "first"],
])("a retry from %j begins at %s", (from, node) => {
  const { begin, end, subject, ledger, open } = started([chain]);
  end("first", begin("first").lease.lease, SUCCESS);
  end("second", begin("second").lease.lease, FAILURE);
  expect(open(retryRun(ledger, operator, subject, { from })).first.next).toEqual([{ node }]);
});

test("a partial run never counts as the period's state", () => {
  const { begin, end, subject, ledger, ask } = started([chain]);
  end("first", begin("first").lease.lease, FAILURE);
  ask("a", { until: "first" });
  expect(ledger.stateOf(subject.taskId, subject.period)).toBe(subject);
});

test("an invoked run takes the lent slot, ahead of its task's runs that wait for that slot", () => {
  const { ledger, tasks, ask, subject } = started(
    ["a", "b"].map((name) => task(name, { run, pool: "p" })),
    { pools: { p: 1 } },
  );
  const queued = ask("b");
  const invoked = invokeTask(ledger, subject, [...ledger.nodes.rows()][0], tasks.get("b"), {
    params: {},
    period: "2027-03-02",
  });
  admit(ledger);
  expect([queued.status, invoked.status]).toEqual(["queued", "running"]);
});

test("an attempt that is handed out before its delay is over waits for the rest of it", () => {
  const { begin, end, ledger } = started([task("a", { retry: { attempts: 2, delay: "10s" }, run })]);
  end("run", begin("run").lease.lease, FAILURE);
  ledger.now += 4000;
  expect(begin("run")).toEqual({ kind: "done", step: { next: [{ node: "run", delayMs: 6000 }] } });
  ledger.now += 6000;
  expect(begin("run").lease.attempt).toBe(2);
});

test.each([
  [undefined, "running", 10_000],
  [{ afterMs: 1000 }, "running", 10_000],
  [{ afterMs: 7_200_000 }, "running", 7_200_000],
  [{ afterMs: 86_400_001 }, "failed", undefined],
  [false, "failed", undefined],
])("a failure that advises %j leaves the run %s, with a delay of %s", (retry, status, delayMs) => {
  const { begin, end, subject } = started([task("a", { run, retry: { attempts: 3 } })]);
  begin("run");
  const { next } = end("run", 1, { ...FAILURE, retry });
  expect([subject.status, next[0]?.delayMs]).toEqual([status, delayMs]);
});

test("lost workers and interruptions are on record, and use up no attempt", () => {
  const { begin, end, subject, ledger } = started([task("a", { run, retry: { attempts: 2, delay: "0s" } })]);
  begin("run");
  expect(begin("run").loss).toMatchObject({ attempt: 1, message: expect.stringContaining("worker was lost") });
  expect(end("run", 2, { status: "interrupted", reason: "shared" }).next).toEqual([{ node: "run" }]);
  const { lease } = begin("run");
  expect(jobFor(ledger, subject, ledger.taskOf(subject).spec, "run", lease)).toMatchObject({
    attempt: 1,
    isSuspect: true,
  });
  end("run", 3, FAILURE);
  expect(begin("run").lease.attempt).toBe(2);
  end("run", 4, FAILURE);
  expect(subject.status).toBe("failed");
  const [{ attempts }] = ledger.nodes.rows();
  expect(attempts.map(({ lost }) => lost)).toEqual(["worker", "process", undefined, undefined]);
});

test.each([
  [false, ["a 2027-03-01 was terminated"]],
  [true, []],
])("the notices of a terminated run, if an operator asked for it: %s", (asked, titles) => {
  const notify = channel("ops", { kind: "slack", urlEnv: "OPS_URL" });
  const { subject, ledger } = started([task("a", { run, notify })]);
  if (asked) stopRun(ledger, subject, "terminated", "An operator terminated it.");
  closeRun(ledger, subject, "Its workflow was terminated in Temporal.");
  expect(ledger.appended.notices.map(({ title }) => title)).toEqual(titles);
});

test("a run's timeout counts work and a retry's delay, but no wait for a worker", () => {
  const retry = { attempts: 2, delay: "10s" };
  const { ledger, subject, begin, end } = started([
    task("a", { timeout: "1m", nodes: (node) => void node("only", { retry, timeout: "45s", run }) }),
  ]);
  const pass = (seconds) => {
    ledger.now += seconds * 1000;
    enforceLimits(ledger, "default");
    return subject.details.stop?.reason;
  };
  expect(pass(3600)).toBeUndefined();
  expect(begin("only").lease.timeLeftMs).toBe(45_000);
  pass(20);
  end("only", 1, FAILURE);
  expect(pass(3600)).toBeUndefined();
  begin("only");
  expect(pass(29)).toBeUndefined();
  expect(pass(1)).toMatch(/^It timed out after 1 ?m/);
});

test("a run times out during a retry's delay that outlasts its timeout", () => {
  const { ledger, subject, begin, end } = started([
    task("a", { timeout: "1m", nodes: (node) => void node("only", { retry: { attempts: 2, delay: "2m" }, run }) }),
  ]);
  begin("only");
  end("only", 1, FAILURE);
  ledger.now += 180_000;
  enforceLimits(ledger, "default");
  expect(subject.details.stop.status).toBe("failed");
});

test("however long its nodes wait for workers, a chain times out only if their work fills its timeout", () => {
  const timed = task("a", {
    timeout: "1m",
    nodes: (node) =>
      void node("third", { after: { second: node("second", { after: { first: node("first", { run }) }, run }) }, run }),
  });
  const step = fc.record({ waitMs: fc.nat(200_000), workMs: fc.nat(40_000) });
  const property = fc.property(fc.tuple(step, step, step), (steps) => {
    const { ledger, subject, begin, end } = started([timed]);
    for (const [index, node] of ["first", "second", "third"].entries()) {
      ledger.now += steps[index].waitMs;
      enforceLimits(ledger, "default");
      begin(node);
      ledger.now += steps[index].workMs;
      enforceLimits(ledger, "default");
      end(node, 1, SUCCESS);
    }
    const workMs = steps.reduce((sum, each) => sum + each.workMs, 0);
    expect(subject.details.stop !== undefined).toBe(workMs >= 60_000);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
