import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../definitions/compile/compile.ts";
import { task } from "../../index.ts";
import { unlimited } from "../actions/actor.ts";
import { runTask } from "../actions/run.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { catalogOf } from "../deploy/redeploy.ts";
import { Ledger } from "../ledger/ledger.ts";
import { admit } from "../runs/admission.ts";
import { stopRun } from "../runs/end.ts";
import { enforceLimits } from "../triggers/limits.ts";
import { beginAttempt, endAttempt } from "./attempt.ts";
import { closeWorkflow } from "./clean-up.ts";
import { jobFor } from "./job.ts";
import { isStopping } from "./outcome.ts";
import { openNodes, readyNodes } from "./step.ts";

const run = () => undefined;
const { manifest } = compile([
  task("a", {
    timeout: "30m",
    nodes(node) {
      for (const name of ["x", "y"]) node(name, { run, timeout: "12m", retry: { attempts: 3 } });
      node("down", { finally: true, run });
    },
  }),
]);
const WAITING = { status: "waiting", wait: { for: "a job", delayMs: 300_000, state: 1, isCancellable: true } };
const SUCCESS = { status: "succeeded", output: 1 };
const CRASH = { status: "failed", error: { message: "It exited.", timedOut: false } };
const fates = fc.constantFrom("runs", "runs", "runs", "ends", "fails", "crashes", "is lost", "shares", "terminated");

test("whatever befalls its checks, a node has one job at a time, and none outlasts the run's work", () => {
  const seen = new Set();
  const property = fc.property(fc.array(fc.tuple(fc.nat(1), fates), { maxLength: 25, size: "max" }), (story) => {
    const ledger = new Ledger(catalogOf([manifest]), 0);
    const a = ledger.catalog.projects.get("default").tasks.get("a");
    const subject = runTask(ledger, unlimited("An operator"), a, periodNamed(a, "2027-03-01"), {});
    admit(ledger);
    openNodes(ledger, subject);
    const live = new Set();

    /** What the node does, and what becomes of its job. */
    const call = (node, wait, fate) => {
      if (node === "down") expect(live).toEqual(new Set());
      if (node === "down") return SUCCESS;
      if (!wait) expect(live).not.toContain(node);
      if (!wait) return live.add(node) && WAITING;
      expect(live).toContain(node);
      if (fate === "shares") return { status: "interrupted", reason: "Its process died." };
      if (wait.isCancelling) seen.add(subject.details.cleanUp ? "stopped" : "given up");
      if (wait.isCancelling || fate === "ends") return live.delete(node) && SUCCESS;
      if (fate === "fails") return live.delete(node) && { ...CRASH, endsWait: true };
      return fate === "crashes" ? CRASH : WAITING;
    };

    for (let turn = 0; subject.stage !== null; turn++) {
      expect(turn).toBeLessThan(100);
      const [pick, fate] = story[turn] ?? [turn, "runs"];
      if (fate === "terminated") stopRun(ledger, subject, "terminated", "Enough.");
      enforceLimits(ledger, "default");
      if (isStopping(subject)) closeWorkflow(ledger, subject, a.spec, { id: subject.workflowId, reason: "Closed." });
      const { next } = readyNodes(ledger, subject, a.spec, []);
      const { node, delayMs = 0 } = next[pick % next.length];
      ledger.now += delayMs;
      const { lease } = beginAttempt(ledger, subject, a.spec, node, { digest: null, hasNode: true });
      if (!lease || fate === "is lost") continue;
      const end = call(node, jobFor(ledger, subject, a.spec, node, lease).wait, fate);
      endAttempt(ledger, subject, a.spec, node, lease.lease, end);
    }
    expect(live).toEqual(new Set());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(seen).toEqual(new Set(["stopped", "given up"]));
});
