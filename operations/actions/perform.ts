// What all actions share: batches, previews and their confirmation, idempotency and the audit log.

import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { lockOf } from "../../rules/ledger/ownership.ts";
import type { Change } from "../../rules/ledger/table.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Scope, seeing } from "../access/scope.ts";
import { MAX_ITEMS } from "../queries/shapes/common.ts";
import { backfillView, runView, seesTaskId } from "../queries/views.ts";
import { type OnceKey, once } from "../runtime/idempotency.ts";
import { finishInSlices, type Pausable } from "../runtime/pacing.ts";
import { transact } from "../runtime/transact.ts";
import { coveredPeriods } from "./covered.ts";
import { checkConfirmation, fingerprintOf } from "./fingerprint.ts";
import { followThrough, releasedDownstream } from "./follow-through.ts";
import type { ActionName, ActionResult } from "./shapes.ts";
import type { Blocked, Outcome, Step } from "./step.ts";
import { backfillsBefore, changedRuns, touchedBy } from "./touched.ts";
import { waitingDownstream } from "./waiting.ts";

export interface Action {
  name: ActionName;
  steps: Step[];
  /** For the audit log. */
  options: JsonObject;
  preview: boolean;
  /** The fingerprint of the preview that is being confirmed. */
  confirm: string | undefined;
  key: OnceKey | undefined;
}

type Applied = Step & Outcome;
type Refused = ActionResult["refused"][number];

export async function perform(scope: Scope, action: Action): Promise<ActionResult> {
  const work = (ledger: Ledger, changes: () => Change[]): Pausable<ActionResult> =>
    applyAction(seeing({ ...scope, catalog: ledger.catalog }), action, ledger, changes);
  if (action.preview) return scope.services.store.inspect((ledger, changes) => finishInSlices(work(ledger, changes)));
  // Linked projects share a lock. A batch that goes beyond them takes the lock of all.
  const locks = new Set(action.steps.map(({ project }) => lockOf(scope.catalog, project)));
  const project = locks.size === 1 ? (action.steps[0] as Step).project : null;
  const result = await transact(scope.services, project, (ledger, changes) =>
    once(ledger, action.key, () => finishInSlices(work(ledger, changes))),
  );
  return result.fingerprint === undefined ? completeStoredAnswer(result) : result;
}

function* applyAction(scope: Scope, action: Action, ledger: Ledger, changes: () => Change[]): Pausable<ActionResult> {
  const { name, options, preview } = action;
  const firstEffect = ledger.effects.length;
  const { applied, refused } = yield* sharingWork(ledger, applySteps(ledger, action));
  const moreRuns = followThrough(ledger, firstEffect, changes);
  yield;

  const runs = changedRuns(scope, changes());
  const hasReleased = releasedDownstream(ledger, [...runs.keys()]);
  const isDone = ({ unchanged, wakesAgain, run }: Applied): boolean =>
    unchanged === undefined || (wakesAgain === true && run !== undefined && (moreRuns || hasReleased(run)));
  const done = applied.filter(isDone);
  const unchanged = applied.filter((each) => !isDone(each));
  const fingerprint = fingerprintOf(action, done, runs, touchedBy(scope, ledger, changes()));
  checkConfirmation(action.confirm, fingerprint);
  yield;

  for (const { project, taskId, subject, run, backfill, occurrence, decided } of done) {
    const made = run ? runId(run) : (backfill?.id ?? occurrence?.id);
    const entry = { at: ledger.now, project, actor: scope.caller.name, action: name, taskId };
    const details = decided ? { ...options, node: decided.node } : options;
    ledger.appended.audit.push({ ...entry, subject: made ?? subject, details });
  }

  const before = backfillsBefore(changes());
  const backfills = applied.flatMap(({ backfill }) => backfill ?? []);
  const covered = name === "backfill" ? backfills.flatMap((each) => coveredPeriods(ledger.taskOf(each), each)) : [];
  const occurrences = applied.flatMap(({ occurrence, revalued }) => occurrence ?? revalued ?? []);
  const blocked = applied.flatMap((each) => each.blocked ?? []);
  const waiting = waitingDownstream(scope, ledger, ["terminate", "approve", "reject"].includes(name) ? [] : done);
  if (preview) yield* sharingWork(ledger, foreseeAll(done));
  return {
    ...{ preview, fingerprint, done: done.length, ...waiting },
    runs: listed(applied.flatMap(({ run }) => run ?? [])).map((run) => runView(scope, run)),
    backfills: listed(backfills).map((backfill) => ({ ...backfillView(scope, backfill), was: before(backfill) })),
    backfillCount: backfills.length,
    covered: listed(covered),
    coveredCount: covered.length,
    occurrences: listed(occurrences),
    occurrenceCount: occurrences.length,
    unchanged: listed(unchanged).map(({ subject, unchanged: detail = "" }) => ({ subject, detail })),
    unchangedCount: unchanged.length,
    refused: listed(refused),
    refusedCount: refused.length,
    blocked: listed(blocked).map((each) => blockedView(scope, each)),
    blockedCount: blocked.length,
    touched: { ...touchedBy(scope, ledger, changes()), moreRuns },
  };
}

function* foreseeAll(done: Applied[]): Pausable<void> {
  for (const { foresee } of done) if (foresee) yield* foresee();
}

function* applySteps(ledger: Ledger, { steps, confirm }: Action): Pausable<{ applied: Applied[]; refused: Refused[] }> {
  const applied: Applied[] = [];
  const refused: { subject: string; refusal: Refusal }[] = [];
  const failures: unknown[] = [];
  for (const step of steps) {
    yield;
    ledger.refuseIfOverloaded();
    try {
      const outcome = step.act(ledger);
      if (!outcome?.skipped) applied.push({ ...step, ...outcome });
    } catch (error) {
      // The rules raise these two kinds before they write anything, so the rest of the batch can go on.
      const isOwn = error instanceof Refusal && (error.kind === "conflict" || error.kind === "invalid");
      if (isOwn && !step.essential) refused.push({ subject: step.subject, refusal: error });
      else if (error instanceof Refusal && error.kind === "too-large") throw error;
      // A step also fails while what it reads is not loaded. Going on has all steps' rows loaded in one round.
      else failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  // A confirmation is told first that its preview no longer holds.
  if (refused[0] && applied.length === 0 && confirm === undefined) throw refused[0].refusal;
  return {
    applied,
    refused: refused.map(({ subject, refusal }) => ({ subject, detail: refusal.message, fix: refusal.fix ?? null })),
  };
}

/** Each pass goes through the tasks from the top, so it starts with no shared work. */
function* sharingWork<Result>(ledger: Ledger, pass: Pausable<Result>): Pausable<Result> {
  ledger.shared = { releases: new Map(), reruns: new Set() };
  try {
    return yield* pass;
  } finally {
    ledger.shared = null;
  }
}

function listed<Item>(items: Item[]): Item[] {
  return items.slice(0, MAX_ITEMS);
}

function blockedView(scope: Scope, { task, period, failure }: Blocked): ActionResult["blocked"][number] {
  const failedRun = seesTaskId(scope, failure.taskId) ? runView(scope, failure) : null;
  return { project: task.project, task: task.name, ...partitionField(task), period, failedRun };
}

/** An answer that 0.1.0 stored for an idempotency key lacks the newer fields. */
function completeStoredAnswer(stored: ActionResult): ActionResult {
  const { backfills, occurrences, refused, touched } = stored;
  return {
    ...stored,
    ...{ fingerprint: "", unchanged: [], unchangedCount: 0, blocked: [], blockedCount: 0, moreWaiting: false },
    ...{ backfillCount: backfills.length, occurrenceCount: occurrences.length, refusedCount: refused.length },
    backfills: backfills.map((each) => ({ ...each, force: false, blocked: 0, blockedPeriods: [], was: null })),
    touched: {
      ...{ ...touched, moreRuns: false, events: [], eventCount: 0 },
      runs: touched.runs.map((run) => ({ ...run, becomes: run.status, note: null })),
      tasks: touched.tasks.map((task) => ({ ...task, paused: [], resumed: [] })),
    },
  };
}
