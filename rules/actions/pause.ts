// Settings that operators change, and holding runs back.

import type { Event, Task } from "../catalog/catalog.ts";
import { modeOnResume, settingsOf } from "../catalog/settings.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EventOverride, Run, TaskOverride } from "../ledger/records.ts";
import { labelOf, type PartitionValues } from "../partitions/partition.ts";
import {
  type GivenPartition,
  hasDimensions,
  hasMembers,
  isPartial,
  partitionsOf,
  readPartition,
} from "../partitions/select.ts";
import { Refusal } from "../refusal.ts";
import { createRun } from "../runs/create.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { pauseRun, queueRun, requeue } from "../runs/queue.ts";
import { renewRelease } from "../runs/release.ts";
import { hasQueue } from "../runs/shared-period.ts";
import type { Period } from "../time/period.ts";
import { addWake } from "../triggers/wake.ts";
import type { Actor } from "./actor.ts";

export type Held = "none" | "latest" | "all";
/** `null` clears an override. */
export type TaskChange = Partial<Pick<TaskOverride, "mode" | "priority" | "owner" | "resourceGroup">>;
export type EventChange = Partial<Omit<EventOverride, "event">>;

/** Returns whether anything changed, as the other actions in this file do. */
export function overrideTask(ledger: Ledger, task: Task, change: TaskChange): boolean {
  const isNew = differs(ledger.taskOverrides.by.task.find(task.id), change);
  const tasks = partitionsOf(task);
  const queued = change.mode === "paused" ? tasks.flatMap(({ id }) => ledger.runs.by.stage.list(id, "serial")) : [];
  // Runs that an earlier resume let go on are held again.
  const resumed = queued.filter(({ details }) => details.resumed);
  if (!isNew && resumed.length === 0) return false;
  const override = overrideOf(ledger, task);
  if (change.mode !== undefined && change.mode !== override.mode)
    ledger.taskOverrides.update(override, { modeBeforePause: change.mode === "paused" ? override.mode : null });
  ledger.taskOverrides.update(override, change);
  for (const run of resumed) {
    const { resumed: _resumed, ...details } = run.details;
    ledger.runs.update(run, { details });
  }
  for (const each of tasks) requeue(ledger, each);
  return true;
}

/** Puts a paused task back in the mode that it had. Its paused runs stay so, unless `held` says which go on. */
export function resumeTask(ledger: Ledger, task: Task, held: Held = "none"): boolean {
  if (task.partition && settingsOf(ledger, task.base).mode === "paused")
    throw new Refusal("conflict", `${labelOf(task)} cannot be resumed alone: the whole task is paused.`, {
      fix: "Resume the task, or one period of the partition.",
    });
  const isPaused = settingsOf(ledger, task).mode === "paused";
  if (isPaused) {
    const override = ledger.taskOverrides.by.task.find(task.id);
    const mode = modeOnResume(task.spec, override);
    const isDeclared = (task.partition || mode === task.spec.mode) && !override?.modeBeforePause;
    overrideTask(ledger, task, { mode: isDeclared ? null : mode });
  }
  if (hasDimensions(task))
    return partitionsOf(task).filter((each) => resumeTask(ledger, each, held)).length > 0 || isPaused;
  const paused = held === "none" ? [] : ledger.runs.by.stage.list(task.id, "paused");
  for (const run of paused) {
    if (held === "all" || run === paused.at(-1)) resume(ledger, run);
    else endRun(ledger, run, "skipped", "It was paused, and only the latest period was resumed.");
  }
  return isPaused || paused.length > 0;
}

/** Holds one period back, whether or not it has a run yet. With `only`, just that run of a queue. */
export function pausePeriod(ledger: Ledger, actor: Actor, task: Task, period: Period, only?: Run): boolean {
  const run = only ?? ledger.stateOf(task.id, period.key);
  const hold = `${actor.name} paused it.`;
  if (!run) {
    const override = overrideOf(ledger, task);
    if (override.heldPeriods.includes(period.key)) return false;
    ledger.taskOverrides.update(override, { heldPeriods: [...override.heldPeriods, period.key] });
  } else if (run.stage === null || run.stage === "running") {
    throw new Refusal("conflict", `${labelOf(task)} ${period.key} cannot be paused: it is ${run.status}.`, {
      fix: run.stage === null ? "It has ended already." : "Terminate it instead.",
    });
  } else if (run.status === "queued") pauseRun(ledger, run, hold);
  else if (run.status === "waiting" && run.details.hold === undefined) ledger.addDetails(run, { hold });
  else return false;
  return true;
}

/** Notes that members were paused or resumed, so that a pause of `region=us` also holds a tenant who comes later. */
export function notePausedMembers(
  ledger: Ledger,
  { base }: Task,
  given: GivenPartition | undefined,
  isPaused: boolean,
): void {
  if (!isPartial(base, given)) return;
  const members = readPartition(given);
  const isCovered = (noted: PartitionValues): boolean =>
    Object.keys(members).every((name) => noted[name] === members[name]);
  const known = ledger.taskOverrides.by.task.find(base.id)?.pausedMembers ?? [];
  if (!isPaused && known.some(isCovered))
    ledger.taskOverrides.update(overrideOf(ledger, base), {
      pausedMembers: known.filter((noted) => !isCovered(noted)),
    });
  const count = Object.keys(members).length;
  const isNoted = known.some((noted) => isCovered(noted) && Object.keys(noted).length === count);
  if (isPaused && count > 0 && !isNoted)
    ledger.taskOverrides.update(overrideOf(ledger, base), { pausedMembers: [...known, members] });
}

/** What was paused for all partitions, or for a member, is paused for a partition that is added later too. */
export function inheritHeldPeriods(ledger: Ledger, task: Task): void {
  const { heldPeriods = [], pausedMembers = [] } = ledger.taskOverrides.by.task.find(task.base.id) ?? {};
  if (pausedMembers.some((members) => hasMembers(task, members))) overrideTask(ledger, task, { mode: "paused" });
  if (heldPeriods.length > 0) ledger.taskOverrides.update(overrideOf(ledger, task), { heldPeriods });
}

export function resumePeriod(ledger: Ledger, task: Task, period: Period, only?: Run): boolean {
  const wasHeld = !only?.details.aside && forgetHold(ledger, task, period.key);
  const isHeld = ({ stage, details }: Run): boolean =>
    stage === "paused" || (stage !== null && details.hold !== undefined);
  const held = (only ? [only] : ledger.runs.by.period.list(task.id, period.key)).filter(isHeld);
  for (const run of held.toReversed()) {
    if (run.stage === "paused") resume(ledger, run);
    else ledger.runs.update(run, { details: withoutHold(run) });
  }
  return wasHeld || held.length > 0;
}

export function overrideEvent(ledger: Ledger, event: Event, change: EventChange): boolean {
  const known = ledger.eventOverrides.by.event.find(event.id);
  if (!differs(known, change)) return false;
  const override = known ?? ledger.eventOverrides.insert({ event: event.id, validity: null, description: null });
  ledger.eventOverrides.update(override, change);
  if (change.validity === undefined) return true;
  // A longer validity can bring back an occurrence that something still waits for.
  for (const { trigger } of partitionsOf(event).flatMap(({ dependants }) => dependants)) {
    if (trigger.queue) continue;
    if (trigger.spec.match === "latest") addWake(ledger, trigger, "", ledger.now);
    else
      for (const { period } of ledger.judgments.by.open.list(trigger.id)) addWake(ledger, trigger, period, ledger.now);
  }
  return true;
}

function differs<Override extends object>(override: Override | undefined, change: Partial<Override>): boolean {
  const fields = Object.keys(change) as (keyof Override)[];
  return fields.some((field) => JSON.stringify(change[field]) !== JSON.stringify(override?.[field] ?? null));
}

function resume(ledger: Ledger, run: Run): void {
  if (!run.details.aside) forgetHold(ledger, ledger.taskOf(run), run.period);
  ledger.runs.update(run, { details: { ...withoutHold(run), resumed: true } });
  queueRun(ledger, isOvertaken(ledger, run) ? reissue(ledger, run) : run);
}

/** A later run of the period has started meanwhile. An invoker or a backfill follows its run by id, so those stay. */
function isOvertaken(ledger: Ledger, run: Run): boolean {
  const { until, aside, invoker, backfill } = run.details;
  if (hasQueue(ledger.taskOf(run)) || (until ?? aside ?? invoker ?? backfill) !== undefined) return false;
  const state = ledger.stateOf(run.taskId, run.period);
  return state?.stage === null || state?.stage === "running";
}

/** Only the newest run counts, so the one that runs last must have the highest number. */
function reissue(ledger: Ledger, run: Run): Run {
  const { cause, downstream, triggerId, scheduledAt, details } = run;
  const fields = { cause, downstream, triggerId, scheduledAt, details };
  const next = createRun(ledger, ledger.taskOf(run), periodOfRun(run), fields);
  if (run.releaseId !== null) renewRelease(ledger, next, run);
  endRun(ledger, run, "skipped", `It was resumed as run ${next.number}.`);
  return next;
}

function withoutHold({ details: { hold: _hold, ...details } }: Run): Run["details"] {
  return details;
}

function forgetHold(ledger: Ledger, task: Task, period: string): boolean {
  const override = ledger.taskOverrides.by.task.find(task.id);
  if (!override?.heldPeriods.includes(period)) return false;
  ledger.taskOverrides.update(override, { heldPeriods: override.heldPeriods.filter((each) => each !== period) });
  return true;
}

function overrideOf(ledger: Ledger, { id: taskId }: Task): TaskOverride {
  return (
    ledger.taskOverrides.by.task.find(taskId) ??
    ledger.taskOverrides.insert({
      taskId,
      mode: null,
      modeBeforePause: null,
      priority: null,
      owner: null,
      resourceGroup: null,
      heldPeriods: [],
      pausedMembers: [],
    })
  );
}
