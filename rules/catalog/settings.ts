// What is in force for a task or an event: an operator's override, else the declared value.

import type { Ledger } from "../ledger/ledger.ts";
import type { EventOverride, Occurrence, TaskOverride } from "../ledger/records.ts";
import type { EventSpec, Mode, TaskSpec } from "../manifest.ts";
import type { Event, Task } from "./catalog.ts";

export type TaskSettings = Pick<TaskSpec, "mode" | "priority" | "owner" | "resourceGroup">;

export function withOverride(spec: TaskSettings, override: TaskOverride | undefined): TaskSettings {
  if (!override) return spec;
  return {
    mode: override.mode ?? spec.mode,
    priority: override.priority ?? spec.priority,
    owner: override.owner ?? spec.owner,
    resourceGroup: override.resourceGroup ?? spec.resourceGroup,
  };
}

/** A partition's own override goes before its task's, but cannot lift a pause of the whole task. */
export function settingsOf(ledger: Ledger, task: Task): TaskSettings {
  const whole = withOverride(task.spec, ledger.taskOverrides.by.task.find(task.base.id));
  if (!task.partition) return whole;
  const own = withOverride(whole, ledger.taskOverrides.by.task.find(task.id));
  return whole.mode === "paused" ? { ...own, mode: "paused" } : own;
}

/** The mode in which an operator's run of a paused task runs: the one that the task has once it is resumed. */
export function unpausedMode(ledger: Ledger, task: Task): Mode {
  const override = ledger.taskOverrides.by.task.find(task.id);
  const own = override?.mode === "paused" ? override.modeBeforePause : override?.mode;
  if (own) return own;
  return task.partition ? unpausedMode(ledger, task.base) : modeOnResume(task.spec, override);
}

/** The mode that a paused task goes back to when it is resumed. */
export function modeOnResume(spec: TaskSpec, override: TaskOverride | undefined): Mode {
  return override?.modeBeforePause ?? (spec.mode === "paused" ? "normal" : spec.mode);
}

export function validForMs(spec: EventSpec, override: EventOverride | undefined): number | null {
  return override?.validity ? override.validity.forMs : spec.validForMs;
}

export function expiryOf(ledger: Ledger, event: Event, occurrence: Occurrence): number {
  const validFor = validForMs(event.spec, ledger.eventOverrides.by.event.find(event.base.id));
  return occurrence.receivedAt + (validFor ?? Number.POSITIVE_INFINITY);
}
