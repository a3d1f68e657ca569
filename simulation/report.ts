// The results of a simulation.

import type { Task } from "../rules/catalog/catalog.ts";
import { eventWithId, nameFrom } from "../rules/catalog/lookup.ts";
import { parseEventId } from "../rules/ledger/ids.ts";
import type { Cause, Run, Status } from "../rules/ledger/records.ts";
import type { Json } from "../rules/manifest.ts";
import { type PartitionValues, partitionField } from "../rules/partitions/partition.ts";
import { partitionsOf } from "../rules/partitions/select.ts";
import type { Expected, Timeline } from "../rules/periods/expected.ts";
import { nextDue } from "../rules/periods/windows.ts";
import { hasNoExpectedPeriods } from "../rules/runs/queue.ts";
import { DAY, dateOfDay, SECOND } from "../rules/time/days.ts";
import { memoise } from "../rules/time/memoise.ts";
import type { Simulator } from "./simulator.ts";

export interface RunSummary {
  task: string;
  period: string;
  /** Only for a task with `per`. */
  partition?: PartitionValues;
  number: number;
  status: Status;
  /** UTC ISO 8601, or `null` if not reached. */
  startedAt: string | null;
  endedAt: string | null;
}

/** A run in a simulation, with what caused it and what it read. */
export interface SimulatedRun extends RunSummary {
  cause: Cause;
  reason: string | null;
  stale: boolean;
  dry: boolean;
  /** Set for a one-off run, which is not its period's state. */
  aside?: true;
  /** The runs and occurrences that released it. Only an occurrence has a payload. */
  releasedBy: { name: string; period: string; partition?: PartitionValues; number: number; payload?: Json }[];
}

export function simulatedRun(simulator: Simulator, run: Run): SimulatedRun {
  const { ledger, project } = simulator;
  const inputs = run.releaseId === null ? [] : ledger.releases.by.release.list(run.releaseId);
  const releasedBy = inputs.toReversed().map(({ input }) => {
    const occurrence = ledger.occurrence(input);
    const { period, number } = occurrence ?? (ledger.run(input) as Run);
    if (occurrence) {
      const { event, payload } = occurrence;
      return {
        name: parseEventId(event).name,
        period,
        ...partitionField(eventWithId(ledger.catalog, event)),
        number,
        payload,
      };
    }
    const task = ledger.taskOf(ledger.run(input) as Run);
    return { name: nameFrom(project.name, task.base), period, ...partitionField(task), number };
  });
  const { cause, reason, dry, stale, status } = run;
  return {
    ...summaryOf(simulator, run),
    cause,
    reason,
    stale: stale && status === "succeeded",
    dry,
    ...(run.details.aside && { aside: true }),
    releasedBy,
  };
}

export function summaryOf({ ledger, project }: Simulator, run: Run): RunSummary {
  const task = ledger.taskOf(run);
  return {
    task: nameFrom(project.name, task.base),
    period: run.period,
    ...partitionField(task),
    number: run.number,
    status: run.status,
    startedAt: isoOf(run.startedAt),
    endedAt: isoOf(run.endedAt),
  };
}

/** Millions of runs share few dates and times of day, and writing out each instant would be most of a report's time. */
function isoOf(instant: number | null): string | null {
  if (instant === null) return null;
  const day = Math.floor(instant / DAY);
  return dateOfDay(day) + timeOfDay(instant - day * DAY);
}

const timeOfDay = memoise(DAY / SECOND, (ms: number) => new Date(ms).toISOString().slice("yyyy-MM-dd".length));

/** Periods that fell due during the simulation, and that have no run at all. */
export function* unrecorded(
  { ledger, from }: Simulator,
  tasks: Iterable<Task>,
): Generator<{ task: Task; period: Expected }> {
  const byTimeline = new Map<Timeline, Task[]>();
  for (const task of [...tasks].flatMap((each) => partitionsOf(each))) {
    if (task.triggers.length === 0 || hasNoExpectedPeriods(task)) continue;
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
