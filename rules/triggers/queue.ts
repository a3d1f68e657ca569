// The wakes of a queue. Each stands for one occurrence: as it came, or as a task that it started has ended with it.
import type { Source, Trigger } from "../catalog/catalog.ts";
import { occurrenceId, runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Run, Status, Wake } from "../ledger/records.ts";
import { type Fact, isRun } from "../runs/release.ts";
import { standingOf } from "./inputs.ts";

/** The ordinal of an ordinary wake, which a trigger may still have from before it came to follow a queue. */
const OF_WHOLE_PERIOD = 1;

export function queueOrdinal(fact: Fact): number {
  return isRun(fact) ? fact.number + OF_WHOLE_PERIOD : fact.number;
}

/** A run that was made by hand is for no occurrence, so it stands for one itself. */
export function occurrenceBehind(fact: Fact): string {
  return isRun(fact) ? (fact.details.occurrence ?? runId(fact)) : occurrenceId(fact);
}

export function isFromQueue({ queue, sources }: Trigger, { ordinal }: Wake): boolean {
  return queue && (!sources[0]?.task || ordinal > OF_WHOLE_PERIOD);
}

/** An occurrence fires a trigger once, however often its run is retried. */
export function firesFollower({ input }: Source, run: Run): boolean {
  const meets = (status: Status): boolean => standingOf(input.on, status as EndStatus) === "met";
  return meets(run.status) && !run.details.earlierEnds?.some(meets);
}

/** What a wake is for, unless that has been revoked. */
export function queuedFact(
  ledger: Ledger,
  { sources: [source] }: Trigger,
  { period, ordinal }: Wake,
): Fact | undefined {
  if (source?.task) return ledger.run(runId({ taskId: source.task.id, period, number: ordinal - OF_WHOLE_PERIOD }));
  const occurrence =
    source && ledger.occurrences.by.period.find(source.event.id, period, ({ number }) => number === ordinal);
  return occurrence?.revokedAt === null ? occurrence : undefined;
}
