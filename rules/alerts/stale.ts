import type { Event, Source, Task } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { Period } from "../time/period.ts";
import { type Affected, type Affection, byChannel, noticeOfAll, walkDownstream } from "./downstream.ts";

/**
 * An input has been replaced, as `how` says. Tells each channel once of the periods that it left stale, leaving out those
 * that already have a new run.
 */
export function tellOfStale(ledger: Ledger, input: Task | Event, period: Period, how: string): void {
  const downstream = downstreamOf(ledger, [{ dependants: input.dependants, period }]);
  const cause = ({ project }: Affection): string => `${nameFrom(project, input)} ${period.key} ${how}`;
  tellOfEach(ledger, downstream, cause, input.partition !== null);
}

/** A change of members has made these gathers stale, and with them all that follows. */
export function tellOfStaleGathers(ledger: Ledger, gathers: Affected[]): void {
  const from = gathers.map(({ task, period }) => ({ dependants: task.dependants, period }));
  // One gather may follow another.
  const all = [...gathers, ...downstreamOf(ledger, from)];
  const distinct = new Map(all.map((each) => [`${each.task.id} ${each.period.key}`, each]));
  const cause = ({ affected: [{ period }] }: Affection): string =>
    `A change of members has changed what is gathered for ${period.key}`;
  tellOfEach(ledger, [...distinct.values()], cause, true);
}

/** Following the catalog and not the releases loads all the runs in one round, however long the chain is. */
function downstreamOf(ledger: Ledger, from: { dependants: Source[]; period: Period }[]): Affected[] {
  return walkDownstream(ledger, from, "stale", ({ trigger }) => trigger.tasks);
}

function tellOfEach(
  ledger: Ledger,
  reached: Affected[],
  causeFor: (each: Affection) => string,
  gathers: boolean,
): void {
  const stale = reached.filter(({ task, period: { key } }) => isLeftStale(ledger.stateOf(task.id, key)));
  for (const each of byChannel(ledger, stale, "stale")) {
    const cause = `${causeFor(each)}. \`tidegate retry --stale\` runs what is stale again.`;
    const [first] = each.affected;
    ledger.appended.notices.push({
      ...noticeOfAll(ledger, each, "stale", "stale", cause),
      runId: runId(ledger.stateOf(first.task.id, first.period.key) as Run),
      gathers,
    });
  }
}

/** A run that has not started will read the new input. */
function isLeftStale(run: Run | undefined): boolean {
  return run?.stale === true && (run.status === "succeeded" || run.status === "running");
}
