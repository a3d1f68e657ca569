// Which queued runs start: first each task's own order, then its pool's.
import type { Task } from "../catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { followsOverlap, queueRun, unmetPrevious } from "./queue.ts";
import { renewRelease } from "./release.ts";
import { fellowBorrowers } from "./turns.ts";

/** Starts every run whose turn has come. It is the last step of each transition. */
export function admit(ledger: Ledger): void {
  // Admitting can add turns; iteration reaches those too.
  for (const [task, periods] of ledger.turns) {
    ledger.turns.delete(task);
    admitTask(ledger, task, periods);
  }
  // An emptied map that has grown old leaves its garbage where only a full collection finds it.
  ledger.turns = new Map();
  for (const key of ledger.poolTurns) {
    ledger.poolTurns.delete(key);
    const [project = "", pool = ""] = key.split("/");
    fillPool(ledger, project, pool);
  }
  if (ledger.turns.size > 0) admit(ledger);
}

/** The run of its own task that a queued run must wait behind, if any. */
export function runAhead(ledger: Ledger, run: Run): Run | undefined {
  const { stage } = ledger.runs.by;
  const { taskId } = run;
  const borrower = fellowBorrowers(ledger, run).find(({ stage }) => stage === "running");
  if (borrower) return borrower;

  const sideBySide = ledger.taskOf(run).spec.overlap === "parallel";
  if (run.stage === "serial") {
    const first = stage.find(taskId, "serial");
    if (first !== run) return first;
    if (!sideBySide) return stage.find(taskId, "running");
    return stage.find(taskId, "running", (other) => other.period === run.period || isSerial(other));
  }
  const samePeriod = ledger.runs.by.period.find(
    taskId,
    run.period,
    (other) =>
      other.stage === "running" ||
      (other.status === "queued" && other.number < run.number && other.stage === run.stage),
  );
  if (samePeriod) return samePeriod;
  if (run.stage === "parallel") return sideBySide ? undefined : stage.find(taskId, "running");
  // A backfill gives way to the task's other runs.
  return (
    stage.find(taskId, "serial") ??
    (sideBySide ? undefined : stage.find(taskId, "running", (other) => !other.details.backfill))
  );
}

export function slotsOf(ledger: Ledger, project: string, pool: string): number {
  const pools = ledger.catalog.projects.get(project)?.deployment.pools;
  return pools && Object.hasOwn(pools, pool) ? (pools[pool] as number) : Number.POSITIVE_INFINITY;
}

function isSerial(run: Run): boolean {
  return !followsOverlap(run) && run.cause !== "invoke" && !run.details.backfill;
}

function admitTask(ledger: Ledger, task: Task, periods: string[]): void {
  const { stage, period } = ledger.runs.by;
  if (task.spec.afterPrevious) releaseSuccessors(ledger, task, periods);
  offer(ledger, task, stage.find(task.id, "serial"));
  if (task.spec.overlap === "parallel") {
    for (const key of stage.find(task.id, "parallel") ? new Set(periods) : []) {
      for (const run of period.list(task.id, key).toReversed()) if (run.stage === "parallel") offer(ledger, task, run);
    }
  } else if (task.spec.pool !== null) for (const run of stage.list(task.id, "parallel")) offer(ledger, task, run);
  for (const run of stage.list(task.id, "backfill")) offer(ledger, task, run);
}

function releaseSuccessors(ledger: Ledger, task: Task, periods: string[]): void {
  const blocked = new Set<Run>();
  for (const key of new Set(periods)) {
    const changed = ledger.stateOf(task.id, key);
    if (changed?.status !== "succeeded" && changed?.status !== "skipped") continue;
    const next = ledger.runs.by.stage.find(task.id, "previous", ({ periodStart }) => periodStart > changed.periodStart);
    if (!next || blocked.has(next)) continue;
    if (unmetPrevious(ledger, task, next)) blocked.add(next);
    else {
      for (const run of ledger.runs.by.period.list(task.id, next.period).toReversed())
        if (run.stage === "previous") queueRun(ledger, run);
    }
  }
}

function offer(ledger: Ledger, task: Task, run: Run | undefined): void {
  if (!run || run.pool !== null || runAhead(ledger, run)) return;
  const { pool } = task.spec;
  if (pool === null || run.details.lender) return start(ledger, task, run);
  ledger.runs.update(run, { pool });
  ledger.poolTurns.add(`${task.project}/${pool}`);
}

function fillPool(ledger: Ledger, project: string, pool: string): void {
  let free = slotsOf(ledger, project, pool) - ledger.runs.by.poolSlots.list(pool, project).length;
  while (free > 0) {
    const run = ledger.runs.by.poolQueue.find(pool, project);
    if (!run) return;
    if (runAhead(ledger, run)) ledger.runs.update(run, { pool: null });
    else {
      start(ledger, ledger.taskOf(run), run);
      free--;
    }
  }
}

function start(ledger: Ledger, task: Task, run: Run): void {
  // An input that was replaced while the run queued is read in its newest form.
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
  // A backfill that gave way to this run only while it queued can go on beside it.
  if (wasSerial && task.spec.overlap === "parallel") ledger.turns.set(task, ledger.turns.get(task) ?? []);
}
