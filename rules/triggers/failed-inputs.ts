// Which periods of a task would read an input that is on record as failed. Backfills and retries do not run those.

import type { Source, Task, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { isCounted } from "../partitions/gather.ts";
import { lastEnded } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import { examine, isWaived, latestFinding, standingOf } from "./inputs.ts";
import { triggerWithInputs } from "./rerun.ts";

/** Limits for one search: how many inputs it looks at, and how many upstream periods it follows. */
const MAX_INPUTS = 100_000;
const MAX_UPSTREAM = 5000;

/** One period of one trigger, on the way upstream. */
interface Visit {
  trigger: Trigger;
  period: Period;
  waived?: readonly string[] | undefined;
  /** The downstream visits that wait for a run of this trigger and period. */
  dependants: Visit[];
  failure?: Run;
}

/**
 * By period key, a failed or terminated run that the period needs: directly, or through inputs that have not run.
 * An input that has merely not run is no failure, since a backfill often covers days from before the first deploy.
 */
export function failedInputs(
  ledger: Ledger,
  task: Task,
  periods: Period[],
  waived?: readonly string[],
): Map<string, Run> {
  const trigger = triggerWithInputs(task);
  if (!trigger?.sources.some(needsSuccess)) return new Map();
  const asked = periods.map((period): Visit => ({ trigger, period, waived, dependants: [] }));
  const failing = walkUpstream(ledger, asked);
  for (const { failure, dependants } of failing) {
    for (const dependant of dependants.filter((each) => !each.failure)) {
      dependant.failure = failure;
      failing.push(dependant);
    }
  }
  return new Map(asked.flatMap(({ period, failure }) => (failure ? [[period.key, failure]] : [])));
}

/** Goes upstream a level at a time, and returns the visits that have a failed input of their own. */
function walkUpstream(ledger: Ledger, asked: Visit[]): Visit[] {
  const upstream = new Map<string, Visit>();
  const failing: Visit[] = [];
  let inputsLeft = MAX_INPUTS;
  let nextPause = 1;
  for (let level = asked, depth = 1; level.length > 0; depth++) {
    const next: Visit[] = [];
    for (const visit of level) {
      if (inputsLeft <= 0) return failing;
      const needed = neededRuns(ledger, visit);
      inputsLeft -= needed.length;
      for (const { task, period } of isMetAnyway(ledger, visit) ? [] : needed) {
        const run = lastEnded(ledger, task.id, period.key);
        if (run?.status === "failed" || run?.status === "terminated") visit.failure ??= run;
        const trigger = !run || run.status === "skipped" ? triggerWithInputs(task) : undefined;
        if (trigger?.spec.match !== "period") continue;
        const key = `${trigger.id} ${period.key}`;
        if (!upstream.has(key) && upstream.size < MAX_UPSTREAM) {
          const found: Visit = { trigger, period, dependants: [] };
          upstream.set(key, found);
          next.push(found);
        }
        upstream.get(key)?.dependants.push(visit);
      }
      if (visit.failure) failing.push(visit);
    }
    // A run that is not loaded looks as if it had not run, so the search would go too far. Stopping to load rows at
    // depths 1, 2, 4… keeps both the round trips and the rows few.
    if (depth === nextPause && ledger.isIncomplete) break;
    if (depth === nextPause) nextPause *= 2;
    level = next;
  }
  return failing;
}

/** The periods of tasks that must have succeeded for a visit. */
function neededRuns(ledger: Ledger, { trigger, period, waived }: Visit): { task: Task; period: Period }[] {
  return trigger.sources.filter(needsSuccess).flatMap((source) => {
    if (isWaived(source, waived) || !isCounted(source, period, ledger.now)) return [];
    const periods =
      trigger.spec.match === "period"
        ? source.link.needs(period).periods
        : [latestFinding(ledger, source, { asOf: ledger.now }).period ?? []].flat();
    return periods.map((each) => ({ task: source.task, period: each }));
  });
}

function needsSuccess(source: Source): source is Source & { task: Task } {
  return source.task !== null && standingOf(source.input.on, "failed") !== "met";
}

/** With `join: "any"`, one input that is met makes up for the others, even if it has fired the trigger before. */
function isMetAnyway(ledger: Ledger, { trigger, period, waived }: Visit): boolean {
  if (trigger.spec.join !== "any") return false;
  const reusing = { ...trigger, spec: { ...trigger.spec, reuse: true } };
  return examine(ledger, reusing, period, { asOf: ledger.now, ignoreExpiry: true, waived }).standing === "met";
}
