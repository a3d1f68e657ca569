// Which run or occurrence a `match: "latest"` trigger reads. Normally it is that of the highest period. But if an event
// is sent on 1 March for 1 April by mistake, it must not hide those for 2 and 3 March. So a period that came before its
// time gives way to a lower one that first came after it.
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Index } from "../ledger/table.ts";
import { type Fact, isRun } from "../runs/release.ts";

/** `newest` lists a task's runs or an event's occurrences, highest period first. Only those that `count` are looked at. */
export function latestOf<Row extends Fact, View extends { asOf: number }>(
  ledger: Ledger,
  newest: Index<Row>,
  subject: string | number,
  counts: (fact: Row, view: View) => boolean,
  view: View,
): Row | undefined {
  const highest = newest.find(subject, "", counts, view);
  if (!highest || !mayBeMisdated(highest, view.asOf)) return highest;
  let latest = highest;
  newest.find(subject, "", (fact) => {
    if (!counts(fact, view)) return false;
    if (periodFirstCameAt(ledger, fact) > cameAt(latest)) latest = fact;
    return !mayBeMisdated(fact, view.asOf);
  });
  return latest;
}

/**
 * When the fact's period first had a run, or an occurrence that is not revoked. Reruns and renewals do not change it.
 */
export function periodFirstCameAt(ledger: Ledger, fact: Fact): number {
  const first = isRun(fact)
    ? ledger.runs.by.period.list(fact.taskId, fact.period).findLast(countsAsState)
    : ledger.occurrences.by.period.list(fact.event, fact.period).findLast(({ revokedAt }) => revokedAt === null);
  return cameAt(first ?? fact);
}

/**
 * Whether a fact that came before its period began may have a mistyped date. One that came ten days early stays in
 * doubt until ten days into its period, since the real facts for earlier periods may come late.
 */
function mayBeMisdated(fact: Fact, asOf: number): boolean {
  const earlyByMs = fact.periodStart - cameAt(fact);
  return earlyByMs > 0 && asOf < fact.periodStart + earlyByMs;
}

/** A rerun is created as soon as its input is revoked, so its data dates from when it was queued. */
function cameAt(fact: Fact): number {
  return isRun(fact) ? (fact.queuedAt ?? fact.createdAt) : fact.receivedAt;
}
