import type { Event, Task } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { Period } from "../time/period.ts";
import { byChannel, noticeOfAll, walkDownstream } from "./downstream.ts";

/**
 * An input has been replaced, as `how` says. Tells each channel once of the periods that it left stale, leaving out those
 * that already have a new run.
 */
export function tellOfStale(ledger: Ledger, input: Task | Event, period: Period, how: string): void {
  // Following the catalog and not the releases loads all the runs in one round, however long the chain is.
  const downstream = walkDownstream(
    ledger,
    [{ dependants: input.dependants, period }],
    "stale",
    ({ trigger }) => trigger.tasks,
  );
  const stale = downstream.filter(({ task, period: { key } }) => isLeftStale(ledger.stateOf(task.id, key)));
  for (const each of byChannel(ledger, stale, "stale")) {
    const cause = `${nameFrom(each.project, input)} ${period.key} ${how}. \`tidegate retry --stale\` runs what is stale again.`;
    const [first] = each.affected;
    ledger.appended.notices.push({
      ...noticeOfAll(ledger, each, "stale", "stale", cause),
      runId: runId(ledger.stateOf(first.task.id, first.period.key) as Run),
      gathers: input.partition !== null,
    });
  }
}

/** A run that has not started will read the new input. */
function isLeftStale(run: Run | undefined): boolean {
  return run?.stale === true && (run.status === "succeeded" || run.status === "running");
}
