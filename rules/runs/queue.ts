// What happens to a run once its inputs are met: it waits for its previous period, is paused or skipped, or queues.
import type { Task } from "../catalog/catalog.ts";
import { settingsOf, unpausedMode } from "../catalog/settings.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Lane, Run, Stage, Status } from "../ledger/records.ts";
import { PRIORITIES } from "../manifest.ts";
import { nearestPeriod } from "../periods/windows.ts";
import type { Period } from "../time/period.ts";
import { calendarEndFault } from "./calendar-end.ts";
import { endRun } from "./end.ts";
import { periodOfRun } from "./period.ts";
import { takeTurn } from "./turns.ts";

export const LANES: Lane[] = ["serial", "parallel", "backfill"];
export const NOT_STARTED: Stage[] = ["inputs", "previous", "paused", ...LANES];

export function releaseRun(ledger: Ledger, run: Run): void {
  const task = ledger.taskOf(run);
  if (task.spec.afterPrevious && unmetPrevious(ledger, task, run)) {
    ledger.runs.update(run, { stage: "previous", limitAt: null });
  } else queueRun(ledger, run);
}

/** The previous period that was not skipped, unless it has succeeded or nothing earlier is on record. */
export function unmetPrevious(ledger: Ledger, task: Task, run: Run): Period | undefined {
  const lowest = ledger.runs.by.oldest.find(task.id, "", countsAsState)?.periodStart ?? run.periodStart;
  const before = (start: number): Period | undefined => {
    if (start <= lowest) return undefined;
    if (!hasNoExpectedPeriods(task)) return nearestPeriod(task.timeline, start, "before");
    const earlier = ledger.runs.by.newest.find(task.id, "", (each) => each.periodStart < start && countsAsState(each));
    return earlier && periodOfRun(earlier);
  };
  // Reading ever more periods at a time takes few round trips over a long run of skipped ones.
  for (let start = run.periodStart, count = 1; ; count *= 4) {
    const states: { period: Period; status: Status | undefined }[] = [];
    while (states.length < count) {
      const period = before(start);
      if (!period || period.start < lowest) break;
      states.push({ period, status: ledger.stateOf(task.id, period.key)?.status });
      start = period.start;
    }
    const last = states.find(({ status }) => status !== "skipped");
    if (last) return last.status === "succeeded" ? undefined : last.period;
    if (states.length < count) return undefined;
  }
}

/** Queues, and `latest` triggers without a schedule, fire whenever an input comes, so no period is expected of them. */
export function hasNoExpectedPeriods({ triggers }: Task): boolean {
  return (
    triggers.length > 0 &&
    triggers.every(({ queue, timetable, spec }) => queue || (!timetable && spec.match === "latest"))
  );
}

export function queueRun(ledger: Ledger, run: Run): void {
  const task = ledger.taskOf(run);
  if (pauseOrDryRun(ledger, task, run)) return;
  const { overlap } = task.spec;
  if (followsOverlap(run) && (overlap === "skip" || overlap === "newest")) {
    const ahead = overlap === "skip" ? firstUnderWay(ledger, task) : displaceOlder(ledger, task, run);
    if (ahead)
      return endRun(ledger, run, "skipped", `Overlap is "${overlap}", and ${ahead.period} was ${ahead.status}.`);
  }
  enterLane(ledger, task, run);
  const fault = calendarEndFault(ledger, task, run);
  if (fault) endRun(ledger, run, "failed", fault);
}

/** Places a task's queued runs again, after its settings or its definition changed. */
export function requeue(ledger: Ledger, task: Task): void {
  for (const run of LANES.flatMap((lane) => ledger.runs.by.stage.list(task.id, lane))) {
    if (run.pool !== null) ledger.poolTurns.add(`${run.project}/${run.pool}`);
    if (!pauseOrDryRun(ledger, task, run)) enterLane(ledger, task, run);
  }
}

export function pauseRun(ledger: Ledger, run: Run, reason: string): void {
  ledger.runs.update(run, { status: "paused", stage: "paused", reason, pool: null, limitAt: null });
  takeTurn(ledger, run);
}

/** Pauses the run or ends it as a dry run, if a hold or the task's mode says so. Returns true if it did either. */
function pauseOrDryRun(ledger: Ledger, task: Task, run: Run): boolean {
  const { mode } = settingsOf(ledger, task);
  const hold = reasonToPause(ledger, task, run, mode === "paused");
  // If an operator starts a run of a paused task whose mode was dry-run, that run is still dry.
  const runMode = mode === "paused" ? unpausedMode(ledger, task) : mode;
  if (hold) pauseRun(ledger, run, hold);
  else if (runMode === "dry-run") {
    ledger.runs.update(run, { dry: true, startedAt: ledger.now, version: task.version });
    endRun(ledger, run, "succeeded", "A dry run: no code was run.");
  }
  return hold !== undefined || runMode === "dry-run";
}

function reasonToPause(ledger: Ledger, task: Task, run: Run, taskIsPaused: boolean): string | undefined {
  const { hold, resumed, by } = run.details;
  if (hold !== undefined) return hold;
  // The operator asked to rerun a task upstream, not this one, so this task's pause still applies.
  if (resumed || (by !== undefined && run.cause !== "rerun")) return undefined;
  if (ledger.taskOverrides.by.task.find(task.id)?.heldPeriods.includes(run.period)) return "The period was paused.";
  return taskIsPaused ? "The task was paused." : undefined;
}

function enterLane(ledger: Ledger, task: Task, run: Run): void {
  // An invoked run uses its invoker's slot. It would deadlock behind runs that are waiting for that slot.
  const isParallel =
    (run.details.lender !== undefined && task.spec.pool !== null) ||
    (task.spec.overlap === "parallel" && (followsOverlap(run) || run.cause === "invoke"));
  ledger.runs.update(run, {
    status: "queued",
    stage: run.details.backfill ? "backfill" : isParallel ? "parallel" : "serial",
    reason: null,
    priority: PRIORITIES.indexOf(settingsOf(ledger, task).priority) + 1,
    pool: null,
    queuedAt: run.queuedAt ?? ledger.now,
    limitAt: null,
  });
  takeTurn(ledger, run);
}

/**
 * Whether the task's `overlap` applies. Runs made by operators, catch-up or queue events always queue, and never cause
 * another to be skipped.
 */
export function followsOverlap({ cause, details }: Run): boolean {
  return (cause === "schedule" || cause === "inputs") && details.by === undefined && !details.resumed;
}

function firstUnderWay(ledger: Ledger, task: Task): Run | undefined {
  const running = ledger.runs.by.stage.find(task.id, "running", ({ details }) => !details.backfill && !details.aside);
  return running ?? ledger.runs.by.stage.find(task.id, "serial", ({ details }) => !details.aside);
}

/** Skips the queued runs that are older than `run`, and returns one that is newer. */
function displaceOlder(ledger: Ledger, task: Task, run: Run): Run | undefined {
  const queued = ledger.runs.by.stage.list(task.id, "serial").filter(followsOverlap);
  const newer = queued.find(({ periodStart }) => periodStart > run.periodStart);
  if (newer) return newer;
  for (const older of queued)
    endRun(ledger, older, "skipped", `Overlap is "newest", and ${run.period} took its place.`);
  return undefined;
}
