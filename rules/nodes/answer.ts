// Ending a wait from outside: a person's decision, or a job's callback.

import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import type { Answer, Question } from "../ledger/wait-records.ts";
import type { Json } from "../manifest.ts";
import { labelOf } from "../partitions/partition.ts";
import { type Identity, isNamedBy, titleOf } from "../people.ts";
import { Refusal } from "../refusal.ts";
import { isStopping } from "./outcome.ts";
import { openWait } from "./wait.ts";

export interface Decision {
  approved: boolean;
  note?: string | undefined;
  /** Needed only if several nodes of the run are asking. */
  node?: string | undefined;
}

export type CallbackResult = { output: Json } | { error: string };

export function mayDecide({ approvers }: Question, decider: Identity): boolean {
  return approvers === null || approvers.some((entry) => isNamedBy(entry, decider));
}

/** Whether the node is asking a person, and nobody has answered yet. */
export function isAsking(record: NodeRun): boolean {
  return openWait(record)?.question !== undefined && record.answer === null;
}

/** Gives the name of the node that was decided. It refuses before it writes anything. */
export function decide(ledger: Ledger, run: Run, decider: Identity, { approved, note, node }: Decision): string {
  const subject = `${labelOf(ledger.taskOf(run))} ${run.period}`;
  const record = askingNode(ledger, run, subject, node);
  const question = record.wait?.question as Question;
  if (!mayDecide(question, decider)) {
    const fix = `Ask ${question.approvers?.join(" or ")}.`;
    throw new Refusal("forbidden", `${titleOf(decider)} may not decide node "${record.name}" of ${subject}.`, {
      fix,
    });
  }
  // Only the node's timeout makes an unanswered question fall due.
  if ((record.readyAt as number) <= ledger.now)
    throw new Refusal("conflict", `The time to decide node "${record.name}" of ${subject} has run out.`);
  answer(ledger, run, record, { kind: "decision", at: ledger.now, approved, by: decider.name, note: note ?? null });
  return record.name;
}

function askingNode(ledger: Ledger, run: Run, subject: string, name: string | undefined): NodeRun {
  const unfinished = isStopping(run) ? [] : ledger.nodes.by.unfinished.list(runId(run));
  const named = unfinished.filter((record) => (name ?? record.name) === record.name);
  const asking = named.filter(isAsking);
  const [only] = asking;
  if (only && asking.length === 1) return only;
  if (only) {
    const names = asking.slice(0, 10).map((record) => record.name);
    throw new Refusal("conflict", `${subject} waits for ${asking.length} approvals.`, {
      field: "node",
      fix: `Say which node is meant: ${names.join(", ")}.`,
    });
  }
  const given = (name === undefined ? named[0] : ledger.nodes.by.name.find(name, runId(run)))?.answer;
  if (given?.kind === "decision")
    throw new Refusal("conflict", `${given.by} has ${given.approved ? "approved" : "rejected"} ${subject} already.`);
  const what = name === undefined ? subject : `Node "${name}" of ${subject}`;
  throw new Refusal("conflict", `${what} is not waiting for an approval. The run is ${run.status}.`);
}

/** The node whose current attempt was given a callback token with this hash. */
export function nodeCalledBack(ledger: Ledger, id: string, name: string, hash: string): NodeRun | undefined {
  const record = ledger.nodes.by.name.find(name, id);
  return record?.callbackHashes?.includes(hash) ? record : undefined;
}

/** Senders repeat callbacks, so the same result again is accepted, and changes nothing. */
export function takeCallback(ledger: Ledger, record: NodeRun, result: CallbackResult): "taken" | "repeated" {
  const { now: at } = ledger;
  const given: Answer = "error" in result ? { kind: "error", at, ...result } : { kind: "output", at, ...result };
  if (record.answer) {
    if (JSON.stringify({ ...record.answer, at }) === JSON.stringify(given)) return "repeated";
    throw new Refusal("conflict", "An earlier callback gave this job another result.");
  }
  const run = ledger.run(record.runId) as Run;
  const isOpen = record.status === "ready" || record.status === "running";
  if (!isOpen || isStopping(run) || record.wait?.cancelling)
    throw new Refusal("conflict", `Node "${record.name}" no longer waits for this job.`);
  answer(ledger, run, record, given);
  return "taken";
}

function answer(ledger: Ledger, run: Run, record: NodeRun, given: Answer): void {
  ledger.nodes.update(record, { answer: given });
  // A node that is at work finds the answer when it next asks to wait.
  if (record.status !== "ready") return;
  ledger.nodes.update(record, { readyAt: ledger.now });
  ledger.effects.push({ kind: "resume", run, node: record.name });
}
