// Settings that operators change, and holding runs back.
import type { Event, Task } from "../catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EventOverride, Run, TaskOverride } from "../ledger/records.ts";
import { Refusal } from "../refusal.ts";
import { endRun } from "../runs/end.ts";
import { pauseRun, queueRun, requeue } from "../runs/queue.ts";
import { settingsOf } from "../settings.ts";
import type { Period } from "../time/period.ts";
import { addWake } from "../triggers/wake.ts";
import type { Actor } from "./actor.ts";

export type Held = "none" | "latest" | "all";
/** `null` clears an override. */
export type TaskChange = Partial<Pick<TaskOverride, "mode" | "priority" | "owner" | "resourceGroup">>;
export type EventChange = Partial<Omit<EventOverride, "event">>;

export function overrideTask(ledger: Ledger, task: Task, change: TaskChange): void {
  ledger.taskOverrides.update(overrideOf(ledger, task), change);
  // Runs that an earlier resume let go on are held again.
  for (const run of change.mode === "paused" ? ledger.runs.by.stage.list(task.id, "serial") : []) {
    const { resumed, ...details } = run.details;
    if (resumed) ledger.runs.update(run, { details });
  }
  requeue(ledger, task);
}

/** Lifts a task's pause; one that is declared dry-run stays dry. Its paused runs stay so, unless `held` says which go on. */
export function resumeTask(ledger: Ledger, task: Task, held: Held = "none"): void {
  if (settingsOf(ledger, task).mode === "paused")
    overrideTask(ledger, task, { mode: task.spec.mode === "paused" ? "normal" : null });
  const paused = held === "none" ? [] : ledger.runs.by.stage.list(task.id, "paused");
  for (const run of paused) {
    if (held === "all" || run === paused.at(-1)) resume(ledger, run);
    else endRun(ledger, run, "skipped", "It was paused, and only the latest period was resumed.");
  }
}

/** Holds one period back, whether or not it has a run yet. */
export function pausePeriod(ledger: Ledger, actor: Actor, task: Task, period: Period): void {
  const run = ledger.stateOf(task.id, period.key);
  const hold = `${actor.name} paused it.`;
  if (!run) {
    const override = overrideOf(ledger, task);
    ledger.taskOverrides.update(override, { heldPeriods: [...new Set([...override.heldPeriods, period.key])] });
  } else if (run.stage === null || run.stage === "running") {
    throw new Refusal("conflict", `${task.name} ${period.key} cannot be paused: it is ${run.status}.`, {
      fix: run.stage === null ? "It has ended already." : "Terminate it instead.",
    });
  } else if (run.status === "queued") pauseRun(ledger, run, hold);
  else if (run.status === "waiting") ledger.addDetails(run, { hold });
}

export function resumePeriod(ledger: Ledger, task: Task, period: Period): void {
  forgetHold(ledger, task, period.key);
  for (const run of ledger.runs.by.period.list(task.id, period.key).toReversed()) {
    if (run.stage === "paused") resume(ledger, run);
    else if (run.details.hold !== undefined && run.stage !== null)
      ledger.runs.update(run, { details: withoutHold(run) });
  }
}

export function overrideEvent(ledger: Ledger, event: Event, change: EventChange): void {
  const override =
    ledger.eventOverrides.by.event.find(event.id) ??
    ledger.eventOverrides.insert({ event: event.id, validity: null, description: null });
  ledger.eventOverrides.update(override, change);
  if (change.validity === undefined) return;
  // A longer validity can bring back an occurrence that something still waits for.
  for (const { trigger } of event.dependants) {
    if (trigger.queue) continue;
    if (trigger.spec.match === "latest") addWake(ledger, trigger, "", ledger.now);
    else
      for (const { period } of ledger.judgments.by.open.list(trigger.id)) addWake(ledger, trigger, period, ledger.now);
  }
}

function resume(ledger: Ledger, run: Run): void {
  forgetHold(ledger, ledger.taskOf(run), run.period);
  ledger.runs.update(run, { details: { ...withoutHold(run), resumed: true } });
  queueRun(ledger, run);
}

function withoutHold({ details: { hold: _hold, ...details } }: Run): Run["details"] {
  return details;
}

function forgetHold(ledger: Ledger, task: Task, period: string): void {
  const override = ledger.taskOverrides.by.task.find(task.id);
  if (!override?.heldPeriods.includes(period)) return;
  ledger.taskOverrides.update(override, { heldPeriods: override.heldPeriods.filter((each) => each !== period) });
}

function overrideOf(ledger: Ledger, { id: taskId }: Task): TaskOverride {
  return (
    ledger.taskOverrides.by.task.find(taskId) ??
    ledger.taskOverrides.insert({
      taskId,
      mode: null,
      priority: null,
      owner: null,
      resourceGroup: null,
      heldPeriods: [],
    })
  );
}
