// What a simulation came to.
import type { Task } from "../rules/catalog.ts";
import type { Expected, Timeline } from "../rules/expected.ts";
import type { Run, Status } from "../rules/ledger/records.ts";
import { nameFrom } from "../rules/lookup.ts";
import { nextDue } from "../rules/windows.ts";
import type { Simulator } from "./simulator.ts";

export interface RunSummary {
  task: string;
  period: string;
  number: number;
  status: Status;
  /** UTC ISO 8601, or `null` if not reached. */
  startedAt: string | null;
  endedAt: string | null;
}

export function summaryOf({ ledger, project }: Simulator, run: Run): RunSummary {
  return {
    task: nameFrom(project.name, ledger.taskOf(run)),
    period: run.period,
    number: run.number,
    status: run.status,
    startedAt: isoOf(run.startedAt),
    endedAt: isoOf(run.endedAt),
  };
}

export function isoOf(instant: number | null): string | null {
  return instant === null ? null : new Date(instant).toISOString();
}

/** Periods that fell due during the simulation, and that have no run at all. */
export function* unrecorded(
  { ledger, from }: Simulator,
  tasks: Iterable<Task>,
): Generator<{ task: Task; period: Expected }> {
  const byTimeline = new Map<Timeline, Task[]>();
  for (const task of tasks) {
    // Queues and `latest` triggers fire when something comes, and owe no period a run.
    if (!task.triggers.some(({ timetable, queue, spec }) => timetable || (!queue && spec.match === "period"))) continue;
    const sharing = byTimeline.get(task.timeline) ?? [];
    byTimeline.set(task.timeline, sharing);
    sharing.push(task);
  }
  for (const [timeline, sharing] of byTimeline) {
    const start = nextDue(timeline, from)?.start ?? ledger.now;
    for (const period of timeline.periods({ start, end: ledger.now })) {
      if (period.at >= ledger.now) break;
      for (const task of sharing) if (!ledger.runs.by.period.find(task.id, period.key)) yield { task, period };
    }
  }
}
