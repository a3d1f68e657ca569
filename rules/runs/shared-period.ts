// A period can have several runs that matter: older ones that have not ended and, in a queue, one for each occurrence.
import type { Task } from "../catalog/catalog.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

export function hasQueue({ triggers }: Task): boolean {
  return triggers.some(({ queue }) => queue);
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
  if (!hasQueue(task)) return undefined;
  const runs = ledger.runs.by.period.list(task.id, period).filter(countsAsState);
  const marked = new Set(runs.map(({ details }) => details.marks));
  return runs.find(
    ({ status, number, details }) =>
      (status === "failed" || status === "terminated") && details.retriedAs === undefined && !marked.has(number),
  );
}
