import type { Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Judgment } from "../ledger/records.ts";
import { horizonOver } from "../retention/horizon.ts";
import type { Period } from "../time/period.ts";

export function judgmentFor(ledger: Ledger, trigger: Trigger, period: Period): Judgment {
  const known = ledger.judgments.by.period.find(trigger.id, period.key);
  if (known) return known;
  // A period that is older than the runs that are kept may have fired before.
  const forgotten = trigger.tasks.some((task) => horizonOver(ledger, task, period));
  return ledger.judgments.insert({
    triggerId: trigger.id,
    period: period.key,
    periodStart: period.start,
    periodEnd: period.end,
    state: forgotten ? "settled" : "open",
    outcome: forgotten ? "closed" : null,
    tickAt: null,
    reopenedAt: null,
    watch: null,
    reason: null,
  });
}

/** Whether it is judged at its scheduled time only. */
export function isTimed(trigger: Trigger, judgment: Judgment | undefined): boolean {
  return trigger.timetable !== null && trigger.spec.ifNotReady === "skip" && (judgment?.reopenedAt ?? null) === null;
}
