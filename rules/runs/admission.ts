// Decides which queued runs start. A run must first be next in its task's queue, and then get a slot in its pool.

import { watchDuration } from "../alerts/slow.ts";
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { breakDeadlockIn } from "./deadlock.ts";
import { countPass, nextInPool } from "./pool-order.ts";
import { holdersOf, ownerOfPool, ownPoolOf, slotsOf } from "./pools.ts";
import { queueRun, unmetPrevious } from "./queue.ts";
import { renewRelease } from "./release.ts";
import { hasReplacedInput, returnToWaiting } from "./replaced-inputs.ts";
import { runAheadInTask } from "./task-order.ts";
import { runsSharingSlot } from "./turns.ts";

/** Starts every run whose turn has come. It is the last step of each transition. */
export function admit(ledger: Ledger): void {
  // Starting a run can add entries to `turns`. The loop visits those too.
  for (const [task, periods] of ledger.turns) {
    ledger.turns.delete(task);
    admitTask(ledger, task, periods);
  }
  // A new map is cheaper than `clear()`, which on a long-lived map leaves garbage until V8's next full collection.
  ledger.turns = new Map();
  for (const key of ledger.poolTurns) {
    ledger.poolTurns.delete(key);
    const [project = "", pool = ""] = key.split("/");
    fillPool(ledger, project, pool);
  }
  if (ledger.turns.size > 0) admit(ledger);
}

/** The run that a queued run must wait behind, if any: one in the slot that it has borrowed, or one of its own task. */
export function runAhead(ledger: Ledger, run: Run): Run | undefined {
  return runsSharingSlot(ledger, run).find(({ stage }) => stage === "running") ?? runAheadInTask(ledger, run);
}

function admitTask(ledger: Ledger, task: Task, periods: string[]): void {
  const { stage, period } = ledger.runs.by;
  // A run that has left the declared pool has also freed a slot of its task.
  if (task.spec.pool !== null && ownPoolOf(task)) ledger.poolTurns.add(`${task.project}/${ownPoolOf(task)}`);
  if (task.spec.afterPrevious) releaseSuccessors(ledger, task, periods);
  startOrQueueInPool(ledger, task, stage.find(task.id, "serial"));
  if (task.spec.overlap === "parallel") {
    for (const key of stage.find(task.id, "parallel") ? new Set(periods) : []) {
      for (const run of period.list(task.id, key).toReversed())
        if (run.stage === "parallel") startOrQueueInPool(ledger, task, run);
    }
  } else if (task.spec.pool !== null)
    for (const run of stage.list(task.id, "parallel")) startOrQueueInPool(ledger, task, run);
  for (const run of stage.list(task.id, "backfill")) startOrQueueInPool(ledger, task, run);
}

function releaseSuccessors(ledger: Ledger, task: Task, periods: string[]): void {
  const blocked = new Set<Run>();
  for (const key of new Set(periods)) {
    const changed = ledger.stateOf(task.id, key);
    if (changed?.status !== "succeeded" && changed?.status !== "skipped") continue;
    const next = ledger.runs.by.stage.find(task.id, "previous", ({ periodStart }) => periodStart > changed.periodStart);
    if (!next || blocked.has(next)) continue;
    if (unmetPrevious(ledger, task, next)) {
      blocked.add(next);
      continue;
    }
    const runs = ledger.runs.by.period.list(task.id, next.period);
    // The list must hold `next`, so if it is empty its rows are not loaded yet.
    if (runs.length === 0 && (changed.dry || changed.status === "skipped")) readWaitingPeriods(ledger, task);
    for (const run of runs.toReversed()) if (run.stage === "previous") queueRun(ledger, run);
  }
}

/**
 * Dry and skipped runs end at once, and each releases the next. Reading them all here makes the store load the whole
 * chain in one round trip.
 */
function readWaitingPeriods(ledger: Ledger, task: Task): void {
  for (const { period } of ledger.runs.by.stage.list(task.id, "previous")) ledger.runs.by.period.list(task.id, period);
}

function startOrQueueInPool(ledger: Ledger, task: Task, run: Run | undefined): void {
  if (!run || run.pool !== null || runAhead(ledger, run)) return;
  if (hasReplacedInput(ledger, run)) return returnToWaiting(ledger, run);
  enterPool(ledger, task, run, run.details.lender ? null : (ownPoolOf(task) ?? task.spec.pool));
}

function enterPool(ledger: Ledger, task: Task, run: Run, pool: string | null): void {
  if (pool === null) return start(ledger, task, run);
  ledger.runs.update(run, { pool });
  ledger.poolTurns.add(`${task.project}/${pool}`);
}

function fillPool(ledger: Ledger, project: string, pool: string): void {
  let free = slotsOf(ledger, project, pool) - holdersOf(ledger, project, pool).length;
  while (free > 0) {
    const run = nextInPool(ledger, project, pool);
    if (!run) return;
    if (runAhead(ledger, run)) ledger.runs.update(run, { pool: null });
    else if (hasReplacedInput(ledger, run)) returnToWaiting(ledger, run);
    else {
      countPass(ledger, run);
      const task = ledger.taskOf(run);
      enterPool(ledger, task, run, ownerOfPool(ledger, pool) ? task.spec.pool : null);
      free--;
    }
  }
  breakDeadlockIn(ledger, project, pool);
}

function start(ledger: Ledger, task: Task, run: Run): void {
  // If an input was run again while this run was queued, this run reads the new one.
  if (run.stale) renewRelease(ledger, run, run);
  const { timeoutMs } = task.spec;
  const wasSerial = run.stage === "serial";
  ledger.runs.update(run, {
    status: "running",
    stage: "running",
    startedAt: ledger.now,
    version: task.version,
    limitAt: timeoutMs === null ? null : ledger.now + timeoutMs,
  });
  ledger.effects.push({ kind: "start", run });
  watchDuration(ledger, task, run);
  // A backfill run waited while this run was queued. Now that this one is running, the two may overlap.
  if (wasSerial && task.spec.overlap === "parallel") ledger.turns.set(task, ledger.turns.get(task) ?? []);
}
