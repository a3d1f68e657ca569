// How a period stands over all the partitions of a task.
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type GivenPartition, partitionsOf } from "../partitions/select.ts";
import { isMember } from "../partitions/spans.ts";
import { standingAt } from "./needed-periods.ts";
import { PERIOD_STATES, type PeriodState } from "./states.ts";

/** The partitions that count for a period, by their state. What most needs attention comes first. */
export function partitionsByState(
  ledger: Ledger,
  task: Task,
  period: string,
  given?: GivenPartition,
): { state: PeriodState; tasks: Task[] }[] {
  const byState = new Map(PERIOD_STATES.map((state) => [state, [] as Task[]]));
  for (const each of partitionsOf(task, given))
    if (isMember(each, period)) byState.get(standingAt(ledger, each, period).state)?.push(each);
  return [...byState].flatMap(([state, tasks]) => (tasks.length > 0 ? { state, tasks } : []));
}
