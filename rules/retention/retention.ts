// Which old periods can be forgotten. A period goes whole or not at all, so a retry never loses the outputs it kept.
import type { Event, Source, Task } from "../catalog/catalog.ts";
import { expiryOf } from "../catalog/settings.ts";
import { occurrenceId, runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { MAX_PERIOD_MS, nextDue, windowSpan } from "../periods/windows.ts";
import { periodOfRun } from "../runs/period.ts";
import { moveHorizon } from "./horizon.ts";

/** Removes what it can of a task's periods, given in order with none on record left out, and returns those runs. */
export function forgetRuns(ledger: Ledger, task: Task, periods: string[], cutoff: number): Run[] {
  if (ledger.backfills.by.running.find(task.id)) return [];
  const isNeeded = neededPeriods(ledger, task.dependants, cutoff);
  const removed: Run[] = [];
  // `latest` inputs read the newest period, and `afterPrevious` the last that succeeded, so a later one must stay.
  let hasSuccessor = false;
  for (const period of periods.toReversed()) {
    const runs = ledger.runs.by.period.list(task.id, period);
    const judgments = task.triggers.flatMap(({ id }) => ledger.judgments.by.period.find(id, period) ?? []);
    const inUse = runs.filter((run) => isInUse(ledger, run, cutoff)).length > 0;
    const state = runs.find(countsAsState);
    if (task.spec.afterPrevious && runs.some(({ stage }) => stage !== null)) hasSuccessor = false;
    if (hasSuccessor && runs[0] && !inUse && !isNeeded(runs[0]) && judgments.every((each) => each.state !== "open")) {
      moveHorizon(ledger, task, runs[0]);
      for (const run of runs) ledger.runs.delete(run);
      for (const judgment of judgments) ledger.judgments.delete(judgment);
      removed.push(...runs);
    }
    hasSuccessor ||= task.spec.afterPrevious ? state?.status === "succeeded" : state !== undefined;
  }
  return removed;
}

/** The same for an event's occurrences. */
export function forgetOccurrences(ledger: Ledger, event: Event, periods: string[], cutoff: number): void {
  const isNeeded = neededPeriods(ledger, event.dependants, cutoff);
  let hasSuccessor = false;
  for (const period of periods.toReversed()) {
    const occurrences = ledger.occurrences.by.period.list(event.id, period);
    const [newest] = occurrences;
    if (!newest) continue;
    const released = occurrences.filter((each) => ledger.releases.by.input.find(occurrenceId(each))).length > 0;
    const expiry = expiryOf(ledger, event, newest);
    // It may outlive a higher period that was received before it, and then be the latest.
    const isRecent = newest.receivedAt >= cutoff || (Number.isFinite(expiry) && expiry > ledger.now);
    if (hasSuccessor && !released && !isRecent && !isNeeded(newest)) {
      moveHorizon(ledger, event, newest);
      for (const occurrence of occurrences) ledger.occurrences.delete(occurrence);
    }
    hasSuccessor ||= newest.revokedAt === null;
  }
}

/** What released a run stays as long as that run does. */
function isInUse(ledger: Ledger, run: Run, cutoff: number): boolean {
  if (run.endedAt === null || run.endedAt >= cutoff || ledger.releases.by.input.find(runId(run))) return true;
  return ledger.run(run.details.invoker ?? "")?.stage === "running";
}

/** Tells the periods of an input that a trigger may yet read: for a period still open, or one due since the cutoff. */
function neededPeriods(
  ledger: Ledger,
  dependants: Source[],
  cutoff: number,
): (fact: { period: string; periodStart: number }) => boolean {
  const keys = new Set<string>();
  let from = cutoff;
  for (const source of dependants) {
    from = Math.min(from, firstNeeded(ledger, source, cutoff));
    if (source.trigger.spec.match === "latest") continue;
    for (const judgment of ledger.judgments.by.open.list(source.trigger.id))
      for (const { key } of source.link.needs(periodOfRun(judgment)).periods) keys.add(key);
  }
  return ({ period, periodStart }) => periodStart >= from || keys.has(period);
}

function firstNeeded(ledger: Ledger, { trigger, link, input }: Source, cutoff: number): number {
  const isBehind =
    (ledger.wakes.by.trigger.find(trigger.id)?.at ?? cutoff) < cutoff ||
    trigger.spec.on.some(
      (name) => (ledger.cursors.by.schedule.find(name, trigger.project)?.nextAt ?? cutoff) < cutoff,
    ) ||
    trigger.tasks.filter(({ id }) => ledger.backfills.by.running.find(id)).length > 0;
  if (isBehind) return Number.NEGATIVE_INFINITY;
  const { timeline } = trigger;
  if (trigger.queue || trigger.spec.match === "latest") return cutoff;
  const next = nextDue(timeline, cutoff) ?? nextDue(timeline, ledger.now);
  // Its next period is too far off to be found, and could have any window.
  if (!next) return timeline.endsAt !== null && timeline.endsAt < cutoff ? cutoff : Number.NEGATIVE_INFINITY;
  const window = windowSpan(next, timeline.timeZone, input.window).start - MAX_PERIOD_MS;
  return Math.min(window, link.needs(next).periods[0]?.start ?? window);
}
