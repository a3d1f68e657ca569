import type { Task } from "../catalog/catalog.ts";
import type { Run } from "../ledger/records.ts";

/** When a schedule has the run's period fall due, also for a retry or a backfill. Without one, when the run was made. */
export function dueAt(task: Task, run: Run): number {
  const times = task.triggers.flatMap(({ timetable, timeline }) => (timetable && timeline.find(run.period)?.at) ?? []);
  return run.scheduledAt ?? (times.length > 0 ? Math.min(...times) : run.createdAt);
}
