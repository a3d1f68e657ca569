// A period can have several runs that matter: older ones that have not ended and, in a queue, one for each occurrence.

import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

export function hasQueue({ triggers }: Task): boolean {
  return triggers.some(({ queue }) => queue);
}

export function hasOnlyQueues({ triggers }: Task): boolean {
  return triggers.length > 0 && triggers.every(({ queue }) => queue);
}

/** The period's runs that have not ended, oldest first. */
export function openRuns(ledger: Ledger, task: Task, period: string): Run[] {
  return ledger.runs.by.period
    .list(task.id, period)
    .filter((run) => run.stage !== null && countsAsState(run))
    .reverse();
}

/** A queue's newest failure in that minute that was neither retried nor marked. A later success does not mend it. */
export function failedInQueue(ledger: Ledger, task: Task, period: string): Run | undefined {
  return failuresInQueue(ledger, task, period).at(-1);
}

/** All such failures, oldest first. */
export function failuresInQueue(ledger: Ledger, task: Task, period: string): Run[] {
  return hasQueue(task) ? currentInQueue(ledger, task, period).filter(hasFailed).reverse() : [];
}

export function hasFailed({ status }: Run): boolean {
  return status === "failed" || status === "terminated";
}

/** The last run for each occurrence of a queue's minute, newest first. */
export function currentInQueue(ledger: Ledger, task: Task, period: string, asOf = Number.POSITIVE_INFINITY): Run[] {
  const runs = ledger.runs.by.period.list(task.id, period).filter((run) => countsAsState(run) && run.createdAt <= asOf);
  const ids = new Set<string | undefined>(runs.map(runId));
  const marked = new Set(runs.map(({ details }) => details.marks));
  return runs.filter(({ number, details }) => !ids.has(details.retriedAs) && !marked.has(number));
}

/** A run, followed by the retries and marks that took its place. */
export function runsOfOccurrence(ledger: Ledger, first: Run): Run[] {
  const runs = [first];
  for (const { taskId, period, number, details } of runs) {
    const markOrOwn = (run: Run): boolean => run.details.marks === number || run.number <= number;
    const next = details.retriedAs
      ? ledger.run(details.retriedAs)
      : ledger.runs.by.period.find(taskId, period, markOrOwn);
    if (next && next.number > number) runs.push(next);
  }
  return runs;
}
