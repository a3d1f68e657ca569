import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { task } from "../../index.ts";
import { unlimited } from "../actions/actor.ts";
import { retryRun } from "../actions/retry.ts";
import { runTask } from "../actions/run.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { catalogOf } from "../deploy/redeploy.ts";
import { runId } from "../ledger/ids.ts";
import { Ledger } from "../ledger/ledger.ts";
import { admit } from "../runs/admission.ts";
import { beginAttempt, endAttempt } from "./attempt.ts";
import { jobFor } from "./job.ts";
import { openNodes, readyNodes } from "./step.ts";

const run = () => undefined;
const operator = unlimited("An operator");
const FAILURE = { status: "failed", error: { message: "no", timedOut: false } };

/** Fails these nodes, retries the run, and says whether `build` may then go on with the first run's work. */
function resumes({ nodes, failing = ["build"], retry = { from: "failed" }, meanwhile = run }): boolean {
  const ledger = new Ledger(catalogOf([compile([task("a", { nodes })]).manifest]), 0);
  const a = ledger.catalog.projects.get("default").tasks.get("a");
  function work(subject, fails) {
    admit(ledger);
    openNodes(ledger, subject);
    const jobs = {};
    const ready = readyNodes(ledger, subject, a.spec, []).next;
    for (const { node } of ready) {
      const { lease } = beginAttempt(ledger, subject, a.spec, node, { digest: null, hasNode: true });
      jobs[node] = jobFor(ledger, subject, a.spec, node, lease);
      const how = fails.includes(node) ? FAILURE : { status: "succeeded", output: 1 };
      ready.push(...endAttempt(ledger, subject, a.spec, node, lease.lease, how).next);
    }
    return jobs;
  }
  const first = runTask(ledger, operator, a, periodNamed(a, "2027-03-01"), {});
  work(first, failing);
  const second = retryRun(ledger, operator, first, retry);
  meanwhile(ledger, first);
  return work(second, []).build.resumes === runId(first);
}

const chain = (node) => node("build", { after: { load: node("load", { run }) }, run });

test("a retry from the failed nodes lets a failed node go on with its work", () => {
  expect(resumes({ nodes: chain })).toBe(true);
});

test.each([
  ["is from the beginning", { nodes: chain, retry: {} }],
  ["is from that node", { nodes: chain, retry: { from: { node: "build" } } }],
  ["has parameters", { nodes: chain, retry: { from: "failed", params: {} } }],
  ["has a new input", { nodes: chain, meanwhile: (ledger, first) => ledger.runs.update(first, { stale: true }) }],
  [
    "runs a node before it again",
    {
      nodes: (node) => node("build", { after: { load: node("load", { optional: true, run }) }, run }),
      failing: ["load", "build"],
    },
  ],
  [
    "follows a clean-up",
    { nodes: (node) => node("down", { after: { build: node("build", { run }) }, finally: true, run }) },
  ],
])("a node starts afresh if the retry %s", (_how, story) => {
  expect(resumes(story)).toBe(false);
});
