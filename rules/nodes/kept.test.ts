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
import { stopRun } from "../runs/end.ts";
import { closeRun, openNodes, readyNodes, settleNode } from "./step.ts";

const run = () => undefined;
const operator = unlimited("An operator");
const { manifest } = compile([
  task("payout", {
    nodes(node) {
      const ok = node.approval("ok", {});
      node("mail", { after: { pay: node("pay", { after: { ok }, run }) }, run });
    },
  }),
]);

/** A payout that was paid, and then failed to send its mail. */
function paidOnce() {
  const ledger = new Ledger(catalogOf([manifest]), 0);
  const payout = ledger.catalog.projects.get("default").tasks.get("payout");
  const record = (subject, node) => ledger.nodes.by.name.find(node, runId(subject));
  const open = (subject) => {
    admit(ledger);
    openNodes(ledger, subject);
  };
  /** Gives the nodes that ran. */
  const play = (subject, failing) => {
    const ran = [];
    for (open(subject); subject.stage !== null; ) {
      const [{ node }] = readyNodes(ledger, subject, payout.spec, []).next;
      const end = { status: node === failing ? "failed" : "succeeded", wait: node === "ok" ? { question: {} } : null };
      settleNode(ledger, subject, payout.spec, record(subject, node), end);
      ran.push(node);
    }
    return ran;
  };
  const first = runTask(ledger, operator, payout, periodNamed(payout, "2027-03-01"), {});
  play(first, "mail");
  const retry = (subject, from = "failed") => retryRun(ledger, operator, subject, { from });
  return { ledger, first, record, open, play, retry };
}

test.each([
  ["is rejected", ({ play }, subject) => play(subject, "ok")],
  ["is stopped while it asks", ({ open, ledger }, subject) => open(subject) ?? closeRun(ledger, subject, "Enough.")],
  ["never starts", ({ ledger }, subject) => stopRun(ledger, subject, "terminated", "Enough.")],
])("what a retry was to keep is not done twice after that retry %s", (_how, end) => {
  const story = paidOnce();
  const { first, play, retry, record } = story;
  let last = first;
  for (let count = 0; count < 2; count++) {
    last = retry(last);
    end(story, last);
  }
  last = retry(last);
  expect(play(last)).toEqual(["ok", "mail"]);
  expect(record(last, "pay").keptFrom).toBe(runId(first));
});

test("it is not kept unasked once its input has been replaced", () => {
  const { ledger, first, retry } = paidOnce();
  const second = retry(first);
  stopRun(ledger, second, "terminated", "Enough.");
  ledger.runs.update(first, { stale: true });
  expect(() => retry(second)).toThrow("has been replaced");
});

test("an operator can still ask for it again", () => {
  const { first, play, retry } = paidOnce();
  const second = retry(first);
  play(second, "ok");
  expect(play(retry(second, { node: "ok" }))).toEqual(["ok", "pay", "mail"]);
});
