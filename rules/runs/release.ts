// What released a run, and whether that has since been replaced.

import { eventWithId } from "../catalog/lookup.ts";
import { occurrenceId, parseOccurrenceId, runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Occurrence, Run } from "../ledger/records.ts";
import { hasQueue, runsOfOccurrence } from "./shared-period.ts";

export type Fact = Run | Occurrence;

export function isRun(fact: Fact): fact is Run {
  return "taskId" in fact;
}

/** Records that `facts` released `runs`. The runs of one firing share the record. */
export function recordRelease(ledger: Ledger, runs: Run[], facts: Fact[]): void {
  const [first] = runs;
  if (!first || facts.length === 0 || ledger.terse) return;
  const releaseId = first.releaseId === null ? runId(first) : `${first.releaseId}+${first.taskId}`;
  let stale = false;
  for (const fact of facts) {
    ledger.releases.insert({ releaseId, input: isRun(fact) ? runId(fact) : occurrenceId(fact) });
    if (isOutdated(ledger, fact)) stale = true;
  }
  for (const run of runs) ledger.runs.update(run, { releaseId, stale });
}

/** Records what released one run. Within an action, runs with the same key share the first one's record. */
export function shareRelease(ledger: Ledger, run: Run, key: string, find: () => Fact[]): void {
  const first = ledger.shared?.releases.get(key);
  if (first) ledger.runs.update(run, { releaseId: first.releaseId, stale: first.stale });
  if (first !== undefined) return;
  const facts = find();
  recordRelease(ledger, [run], facts);
  ledger.shared?.releases.set(key, facts.length > 0 ? run : null);
}

/** Gives `run` the same inputs as `earlier`, using the newest run or occurrence of each. */
export function renewRelease(ledger: Ledger, run: Run, earlier: Run): void {
  shareRelease(ledger, run, earlier.releaseId ?? "", () => currentRelease(ledger, earlier));
}

/**
 * The runs and occurrences that released a run. Each is replaced by the newest of its period that ended the same way.
 */
function currentRelease(ledger: Ledger, run: Run): Fact[] {
  if (run.releaseId === null) return [];
  return ledger.releases.by.release.list(run.releaseId).flatMap(({ input }): Fact[] => {
    const fact = parseOccurrenceId(input) ? ledger.occurrence(input) : ledger.run(input);
    if (!fact) return [];
    const current = isRun(fact) ? lastLike(ledger, fact) : renewalOf(ledger, fact);
    return [current ?? fact];
  });
}

export function lastEnded(ledger: Ledger, taskId: number, period: string): Run | undefined {
  return ledger.runs.by.period.find(taskId, period, (run) => run.stage === null && countsAsState(run));
}

function lastLike(ledger: Ledger, earlier: Run): Run | undefined {
  const { taskId, period, status } = earlier;
  if (hasQueue(ledger.taskOf(earlier)))
    return runsOfOccurrence(ledger, earlier).findLast((run) => run.status === status);
  return ledger.runs.by.period.find(taskId, period, (run) => run.status === status && countsAsState(run));
}

/**
 * Marks as stale the runs that a replaced run or occurrence released, and those that they released in turn. A queue's
 * next run outdates only what read its whole minute, so `sparesQueues` leaves out what follows one occurrence.
 */
export function markStale(ledger: Ledger, replaced: string, sparesQueues = false): void {
  const inputs = [replaced];
  const seen = new Set<string>();
  for (const input of inputs) {
    for (const { releaseId } of ledger.releases.by.input.list(input)) {
      if (seen.has(releaseId)) continue;
      seen.add(releaseId);
      for (const run of ledger.runs.by.release.list(releaseId)) {
        if (run.stale || (sparesQueues && hasQueue(ledger.taskOf(run)))) continue;
        ledger.runs.update(run, { stale: true });
        inputs.push(runId(run));
      }
    }
  }
}

function isOutdated(ledger: Ledger, fact: Fact): boolean {
  if (isRun(fact) && hasQueue(ledger.taskOf(fact))) return fact.stale || fact.details.retriedAs !== undefined;
  if (isRun(fact)) return fact.stale || ledger.stateOf(fact.taskId, fact.period) !== fact;
  return renewalOf(ledger, fact)?.digest !== fact.digest;
}

function renewalOf(ledger: Ledger, occurrence: Occurrence): Occurrence | undefined {
  const { event, period } = occurrence;
  // In a queue, a later occurrence does not replace an earlier one.
  const isQueue = eventWithId(ledger.catalog, event)?.spec.cycle === null;
  const newest = isQueue ? occurrence : ledger.occurrences.by.period.find(event, period);
  return newest?.revokedAt === null ? newest : undefined;
}
