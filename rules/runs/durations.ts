import type { Task } from "../catalog/catalog.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";

const RECENT_RUNS = 10;

/** How long the successes among the task's last runs took, shortest first. */
export function recentDurations(ledger: Ledger, task: Task): number[] {
  return ledger.runs.by.newest
    .list(task.id, "", RECENT_RUNS)
    .filter((run) => run.status === "succeeded" && run.startedAt !== null && !run.dry && countsAsState(run))
    .map((run) => (run.endedAt as number) - (run.startedAt as number))
    .sort((a, b) => a - b);
}
