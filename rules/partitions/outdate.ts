// A gather is stale once the members that it should have read are not those that it did read.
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
  for (const { trigger, input, link } of dependants) {
    const needsIt = input.on === "succeeded" && trigger.spec.join === "all" && trigger.spec.match === "period";
    if (input.gathers.length === 0 || !needsIt) continue;
    for (const { key } of link.holders(period)) for (const task of trigger.tasks) outdateIfStarted(ledger, task, key);
  }
}

function outdateIfStarted(ledger: Ledger, task: Task, period: string): void {
  const run = ledger.stateOf(task.id, period);
  if (run && run.startedAt !== null) outdateRun(ledger, run);
}
