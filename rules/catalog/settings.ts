// What is in force for a task or an event: an operator's override, else the declared value.

import type { Ledger } from "../ledger/ledger.ts";
import type { EventOverride, Occurrence, TaskOverride } from "../ledger/records.ts";
import type { EventSpec, Mode, TaskSpec } from "../manifest.ts";
import type { Event, Task } from "./catalog.ts";

export type TaskSettings = Pick<TaskSpec, "mode" | "priority" | "owner" | "resourceGroup">;

export function withOverride(spec: TaskSpec, override: TaskOverride | undefined): TaskSettings {
  if (!override) return spec;
  return {
    mode: override.mode ?? spec.mode,
    priority: override.priority ?? spec.priority,
    owner: override.owner ?? spec.owner,
    resourceGroup: override.resourceGroup ?? spec.resourceGroup,
  };
}

export function settingsOf(ledger: Ledger, task: Task): TaskSettings {
  return withOverride(task.spec, ledger.taskOverrides.by.task.find(task.id));
}

/** The mode that a paused task goes back to when it is resumed. */
export function modeOnResume(spec: TaskSpec, override: TaskOverride | undefined): Mode {
  return override?.modeBeforePause ?? (spec.mode === "paused" ? "normal" : spec.mode);
}

export function validForMs(spec: EventSpec, override: EventOverride | undefined): number | null {
  return override?.validity ? override.validity.forMs : spec.validForMs;
}

export function expiryOf(ledger: Ledger, event: Event, occurrence: Occurrence): number {
  const validFor = validForMs(event.spec, ledger.eventOverrides.by.event.find(event.id));
  return occurrence.receivedAt + (validFor ?? Number.POSITIVE_INFINITY);
}
