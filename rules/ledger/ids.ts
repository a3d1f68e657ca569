// An id is built from what it names, such as a task, a period and a run's number. So a transition needs no counter, and
// gives the same ids each time it is run.
import type { Occurrence, Run } from "./records.ts";

export function runId({ taskId, period, number }: Pick<Run, "taskId" | "period" | "number">): string {
  return `${taskId}_${period}_${number}`;
}

export function parseRunId(id: string): Pick<Run, "taskId" | "period" | "number"> | undefined {
  const [, taskId, period, number] = /^(-?\d{1,9})_([\dT:b-]{10,17})_(\d{1,9})$/.exec(id) ?? [];
  return period ? { taskId: Number(taskId), period, number: Number(number) } : undefined;
}

export function occurrenceId({ event, period, number }: Pick<Occurrence, "event" | "period" | "number">): string {
  return `${event}/${period}/${number}`;
}

export function parseOccurrenceId(id: string): Pick<Occurrence, "event" | "period" | "number"> | undefined {
  const [, event, period, number] = /^([^/]+\/[^/]+)\/([^/]+)\/(\d{1,9})$/.exec(id) ?? [];
  return event && period ? { event, period, number: Number(number) } : undefined;
}

/** `key` is that of its partition, if it is one. */
export function parseEventId(id: string): { project: string; name: string; key: string | undefined } {
  const [project = "", name = "", key] = id.split(/[/@]/);
  return { project, name, key };
}
