// A gather is stale once the members that it should have read are not those that it did read.
import { tellOfStale } from "../alerts/stale.ts";
import type { Source, Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { markStale } from "../runs/release.ts";
import type { Period } from "../time/period.ts";

export function outdateRun(ledger: Ledger, run: Run): void {
  if (run.stale) return;
  ledger.runs.update(run, { stale: true });
  markStale(ledger, runId(run));
}

/** A partition's data has just come. A gather that started without it, by a waiver or by hand, lacks it. */
export function outdateGathers(ledger: Ledger, dependants: Source[], period: Period): void {
  let late: Source | undefined;
  for (const source of dependants) {
    const { trigger, input, link } = source;
    const needsIt = input.on === "succeeded" && trigger.spec.join === "all" && trigger.spec.match === "period";
    if (input.gathers.length === 0 || !needsIt) continue;
    const lacking = link
      .holders(period)
      .flatMap(({ key }) => trigger.tasks.flatMap((task) => startedRun(ledger, task, key)));
    if (lacking.some(({ stale }) => !stale)) late = source;
    for (const run of lacking) outdateRun(ledger, run);
  }
  if (late) tellOfStale(ledger, late.task ?? late.event, period, "came after what gathers it had started");
}

function startedRun(ledger: Ledger, task: Task, period: string): Run[] {
  const run = ledger.stateOf(task.id, period);
  return run && run.startedAt !== null ? [run] : [];
}
