// A task's periods against its partitions: the grid, and its totals.
import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { type GivenPartition, hasDimensions, partitionsOf } from "../../rules/partitions/select.ts";
import { isMember } from "../../rules/partitions/spans.ts";
import type { Timeline } from "../../rules/periods/expected.ts";
import { nearestPeriod } from "../../rules/periods/windows.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Period } from "../../rules/time/period.ts";
import { standingAt, stateOfRun } from "../../rules/why/needed-periods.ts";
import { PERIOD_STATES, type PeriodState } from "../../rules/why/states.ts";
import { highestPeriod, succeededIn, tallyStates } from "../../store/queries/partitions.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { readCursor, writeCursor } from "./paging.ts";
import type { Paging } from "./shapes/common.ts";
import type { Grid } from "./shapes/partitions.ts";
import { currentPeriod } from "./task-facts.ts";

export interface GridQuery extends Paging {
  partition?: GivenPartition | undefined;
  q?: string | undefined;
  unfinished?: boolean | undefined;
  through?: string | undefined;
  periods: number;
}

/** How a period stands over some partitions. What most needs attention comes first, with one of its runs. */
export type Tally = { state: PeriodState; count: number; run: Run | undefined }[];

/** One page reads only its own rows, however many partitions there are. */
export async function partitionGrid(scope: Scope, name: string, query: GridQuery): Promise<Grid> {
  const task = findTask(scope, name);
  if (!hasDimensions(task))
    throw new Refusal("invalid", `Task "${task.name}" has no dimensions.`, {
      fix: "`tidegate periods` lists its periods.",
    });
  const last =
    query.through === undefined ? currentPeriod(task.timeline, Date.now()) : periodNamed(task, query.through);
  const periods = periodsThrough(task.timeline, last, query.periods + 1);
  const keys = periods.slice(-query.periods).map(({ key }) => key);
  const rows = await rowsOf(scope, task, keys, query);

  const [after] = readCursor<[number]>(query.cursor, [0]) ?? [];
  const start = after === undefined ? 0 : rows.findIndex(({ id }) => id === after) + 1;
  const page = rows.slice(start, start + query.limit);
  const items = await inspect(scope.services, (ledger) =>
    page.map((each) => ({
      partition: each.partition?.values ?? {},
      paused: ledger.taskOverrides.by.task.find(each.id)?.mode === "paused",
      cells: keys.map((key) => {
        const { state, run } = standingAt(ledger, each, key);
        return run || isMember(each, key) ? { state, runId: run ? runId(run) : null } : null;
      }),
    })),
  );
  return {
    ...{ items, periods: keys, total: rows.length },
    earlier: periods.length > keys.length ? (periods[0]?.key ?? null) : null,
    next: start + page.length < rows.length ? writeCursor([page.at(-1)?.id ?? 0]) : null,
  };
}

async function rowsOf({ services }: Scope, task: Task, keys: string[], query: GridQuery): Promise<Task[]> {
  const q = query.q?.toLowerCase();
  const isFound = ({ partition }: Task): boolean =>
    Object.values(partition?.values ?? {}).some((value) => value.toLowerCase().includes(q ?? ""));
  const all = partitionsOf(task, query.partition);
  const found = q === undefined ? all : all.filter(isFound);
  if (!query.unfinished) return found;
  const rows = await succeededIn(services.store.sql, idsOf(found), keys);
  const done = new Map(rows.map(({ period, ids }) => [period, new Set(ids)]));
  // Periods from before the task had partitions were never going to run.
  const due = keys.filter((key) => done.has(key) || (task.timeline.find(key)?.at ?? 0) >= (found[0]?.since ?? 0));
  return found.filter((each) => due.some((key) => isMember(each, key) && !done.get(key)?.has(each.id)));
}

function periodsThrough(timeline: Timeline, last: Period, count: number): Period[] {
  const periods = [last];
  while (periods.length < count) {
    const earlier = nearestPeriod(timeline, (periods[0] as Period).start, "before");
    if (!earlier) break;
    periods.unshift(earlier);
  }
  return periods;
}

/** By period. Partitions that count and have no run are tallied too, so that they cannot pass for done. */
export async function talliesOf({ services }: Scope, partitions: Task[], keys: string[]): Promise<Map<string, Tally>> {
  const byTimeline = new Map<Timeline, Task[]>();
  for (const each of partitions) byTimeline.get(each.timeline)?.push(each) ?? byTimeline.set(each.timeline, [each]);
  // Periods in which the same partitions count are tallied in one query.
  const groups = [...byTimeline.values()];
  const byMembers = new Map<string, string[]>();
  for (const key of keys) {
    const counting = groups.map(([first]) => Number(isMember(first as Task, key))).join("");
    byMembers.set(counting, [...(byMembers.get(counting) ?? []), key]);
  }
  const tallies = new Map<string, Tally>();
  for (const [counting, periods] of byMembers) {
    const ids = idsOf(groups.filter((_, index) => counting[index] === "1").flat());
    const runs = await tallyStates(services.store.sql, ids, periods);
    for (const key of periods) {
      const own = runs.filter(({ period }) => period === key);
      const missing = ids.length - own.reduce((sum, { count }) => sum + count, 0);
      const tally = PERIOD_STATES.map((state) => {
        const alike = own.filter((run) => stateOfRun(run) === state);
        const count = state === "no run" ? missing : alike.reduce((sum, run) => sum + run.count, 0);
        return { state, count, run: alike[0] };
      });
      tallies.set(
        key,
        tally.filter(({ count }) => count > 0),
      );
    }
  }
  return tallies;
}

/** Of the highest period that has a run, the run that most needs attention. */
export async function lastRunOfPartitions(scope: Scope, task: Task): Promise<Run | undefined> {
  const partitions = partitionsOf(task);
  const key = await highestPeriod(scope.services.store.sql, idsOf(partitions));
  const tally = key === undefined ? [] : (await talliesOf(scope, partitions, [key])).get(key);
  return tally?.find(({ run }) => run)?.run;
}

function idsOf(tasks: Task[]): number[] {
  return tasks.map(({ id }) => id);
}
