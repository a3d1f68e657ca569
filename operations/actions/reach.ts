// Counts the runs that a backfill's preview would make, which is far cheaper than making them.
import { periodsInRange } from "../../rules/actions/range.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Period } from "../../rules/time/period.ts";
import { periodsWaitingFor } from "../../rules/triggers/rerun.ts";
import { pacer } from "../runtime/pacing.ts";

/** A preview holds them all in memory. */
const MAX_RUNS = 100_000;

export async function refuseIfFarReaching(
  roots: Task[],
  { from, through }: { from: string; through: string },
  may: (task: Task) => boolean,
): Promise<void> {
  const clock = { now: Date.now() };
  const giveWay = pacer();
  const seen = new Set<string>();
  let runs = 0;
  for (const root of roots) {
    for (const first of periodsOf(root, from, through)) {
      const pending: { task: Task; period: Period }[] = [{ task: root, period: first }];
      for (const upstream of pending) {
        if (++runs > MAX_RUNS) throw tooManyRuns();
        for (const { trigger, period } of periodsWaitingFor(clock, upstream.task, upstream.period)) {
          const key = `${trigger.id} ${period.key}`;
          if (seen.has(key)) continue;
          seen.add(key);
          for (const task of trigger.tasks.filter(may)) pending.push({ task, period });
        }
        await giveWay();
      }
    }
  }
}

/** A range that does not suit one task is refused by that task's own step, and the others go on. */
function periodsOf(task: Task, from: string, through: string): Period[] {
  try {
    return periodsInRange(task, from, through);
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

function tooManyRuns(): Refusal {
  return new Refusal("too-large", `With all that is downstream, that is over ${MAX_RUNS.toLocaleString("en")} runs.`, {
    fix: "Backfill fewer periods at a time, or choose the downstream tasks.",
  });
}
