import { tick } from "../../rules/triggers/tick.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";

const RUNS_AT_ONCE = 2000;
/** Temporal's clock may be this far ahead of PostgreSQL's without delaying a firing. */
const CLOCK_SKEW_MS = 3000;

/** Makes the runs that are due, and says when to call again, if more are or nearly are. */
export function takeTick(
  services: Services,
  projectName: string,
  name: string,
  paused = false,
): Promise<{ againInMs: number | null }> {
  return transact(services, projectName, (ledger) => {
    const project = ledger.catalog.projects.get(projectName);
    const schedule = project?.schedules.get(name);
    if (!project || !schedule) return { againInMs: null };
    tick(ledger, project, schedule, { paused, mostRuns: RUNS_AT_ONCE });
    const dueInMs =
      (ledger.cursors.by.schedule.find(name, projectName)?.nextAt ?? Number.POSITIVE_INFINITY) - ledger.now;
    return { againInMs: dueInMs <= CLOCK_SKEW_MS ? Math.max(dueInMs, 0) : null };
  });
}
