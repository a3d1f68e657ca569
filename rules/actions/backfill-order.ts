// Backfills of several tasks run in the order of the graph: a period waits until those of its inputs have been run.
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Backfill } from "../ledger/records.ts";
import type { Period } from "../time/period.ts";
import { triggerWithInputs } from "../triggers/rerun.ts";

/** Whether a backfill is running, or has still to reach, a period that this one needs. */
export function awaitsInputBackfill(ledger: Ledger, task: Task, period: Period): boolean {
  const trigger = triggerWithInputs(task);
  if (trigger?.spec.match !== "period") return false;
  return trigger.sources.some(({ task: input, link }) => {
    const backfills = input ? ledger.backfills.by.running.list(input.id) : [];
    if (!input || backfills.length === 0) return false;
    return link.needs(period).periods.some(({ key, start }) => {
      if (backfills.some(({ leftFrom, leftTo }) => start >= leftFrom && start < leftTo)) return true;
      const run = ledger.stateOf(input.id, key);
      return run !== undefined && run.stage !== null && run.details.backfill !== undefined;
    });
  });
}

/** The running backfills that may be waiting for this one. */
export function dependantBackfills(ledger: Ledger, backfill: Backfill): Backfill[] {
  const triggers = new Set(ledger.taskOf(backfill).dependants.map(({ trigger }) => trigger));
  return [...triggers].flatMap(({ tasks }) => tasks.flatMap(({ id }) => ledger.backfills.by.running.list(id)));
}
