// The periods that have missed their deadline, or are likely to.

import { deadlineOf, firstWithDeadlineFrom } from "../../rules/alerts/deadlines.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { partitionsOf } from "../../rules/partitions/select.ts";
import type { Expected } from "../../rules/periods/expected.ts";
import { nextDue } from "../../rules/periods/windows.ts";
import { GRAIN_LENGTH } from "../../rules/time/period.ts";
import { type RecordedPeriods, recordedPeriods, unfiredPeriods } from "../../store/queries/open-periods.ts";
import { onSnapshot } from "../../store/queries/snapshot.ts";
import type { Scope } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { currentPeriod } from "./task-facts.ts";

/** Periods with nothing on record are looked for this many minutes, hours or days back: a week of minutes. */
const MAX_LOOK_BACK = 10_080;
const MAX_UNFIRED = 100_000;

export interface LatePeriod {
  task: Task;
  period: string;
  deadlineAt: number;
  missed: boolean;
}

export interface Late {
  /** Each task's oldest comes first, so that no task's backlog crowds out another's. */
  periods: LatePeriod[];
  /** Some task has been late for longer than is looked back. */
  hasMore: boolean;
}

/** The tasks of triggers without a schedule, whose periods have no run until they fire. */
export function unscheduledMembers(tasks: Task[]): { triggerId: number; taskId: number }[] {
  return tasks
    .flatMap((task) => partitionsOf(task))
    .flatMap(({ id: taskId, triggers }) =>
      triggers.filter(({ timetable }) => !timetable).map(({ id: triggerId }) => ({ triggerId, taskId })),
    );
}

/** A late period counts if its deadline was after `since`, if it is still open, or if no later one has settled. */
export async function latePeriods(
  { services }: Pick<Scope, "services">,
  all: Task[],
  since: number,
  now: number,
): Promise<Late> {
  const tasks = all.filter(({ spec }) => spec.deadline).flatMap((task) => partitionsOf(task));
  if (tasks.length === 0) return { periods: [], hasMore: false };
  const starts = tasks.map((task) => ({ id: task.id, from: firstWithDeadlineFrom(task, since)?.start ?? now }));
  const [[records, unfired], watches] = await Promise.all([
    onSnapshot(services.store.sql, (sql) =>
      Promise.all([recordedPeriods(sql, starts), unfiredPeriods(sql, unscheduledMembers(tasks), MAX_UNFIRED)]),
    ),
    inspect(services, (ledger) => tasks.map(({ id }) => ledger.deadlines.by.task.find(id))),
  ]);
  const recordOf = new Map(records.map((record) => [record.taskId, record]));
  for (const { taskId, key } of unfired) recordOf.get(taskId)?.unsettled.push(key);

  let hasMore = unfired.length === MAX_UNFIRED;
  const ranked = tasks.flatMap((task, index) => {
    const record = recordOf.get(task.id) as RecordedPeriods;
    const { periods, isCut } = unsettledPeriods(task, record, starts[index]?.from ?? now, now);
    hasMore ||= isCut;
    const late = periods
      .map((period) => ({ task, period: period.key, deadlineAt: deadlineOf(task, period) as number, missed: true }))
      .filter(({ deadlineAt }) => deadlineAt <= now)
      .sort((a, b) => a.deadlineAt - b.deadlineAt);
    const watch = watches[index];
    if (watch?.warned && watch.deadlineAt > now && !record.settled.includes(watch.period))
      late.push({ task, period: watch.period, deadlineAt: watch.deadlineAt, missed: false });
    return late.map((period, place) => ({ period, place }));
  });
  ranked.sort((a, b) => a.place - b.place || a.period.deadlineAt - b.period.deadlineAt);
  return { periods: ranked.map(({ period }) => period), hasMore };
}

function unsettledPeriods(
  task: Task,
  { settled, unsettled, settledThrough }: RecordedPeriods,
  from: number,
  now: number,
): { periods: Expected[]; isCut: boolean } {
  const { timeline } = task;
  // A period that fell due before the task was first deployed was never going to run.
  const first = nextDue(timeline, task.since)?.start ?? now;
  const start = Math.max(first, Math.min(from, (settledThrough ?? Number.NEGATIVE_INFINITY) + 1));
  const end = currentPeriod(timeline, now).start + 1;
  const floor = end - MAX_LOOK_BACK * GRAIN_LENGTH[timeline.grain];
  // A minute in which nothing came to a queue has nothing to do.
  const owesRuns = !task.triggers.some(({ queue }) => queue);
  const expected = owesRuns && start < end ? timeline.periods({ start: Math.max(start, floor), end }) : [];

  const periods = new Map(expected.map((period) => [period.key, period]));
  for (const key of settled) periods.delete(key);
  for (const key of unsettled) {
    const period = periods.get(key) ?? timeline.find(key);
    if (period && period.at >= task.since) periods.set(key, period);
  }
  return { periods: [...periods.values()], isCut: owesRuns && start < floor };
}
