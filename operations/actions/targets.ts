// Turns "these tasks" or "these runs" into the steps of a batch.
import type { Concerns } from "../../rules/actions/concerned.ts";
import { liveTaskOf } from "../../rules/actions/run.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed, taskWithId } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run, Status } from "../../rules/ledger/records.ts";
import { labelOf } from "../../rules/partitions/partition.ts";
import {
  type GivenPartition,
  hasDimensions,
  isPartial,
  meansAll,
  partitionsFor,
  partitionsOf,
  wholeOrPartitions,
} from "../../rules/partitions/select.ts";
import { Refusal } from "../../rules/refusal.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import { failuresInQueue, hasQueue } from "../../rules/runs/shared-period.ts";
import type { Period } from "../../rules/time/period.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { FAILURES, findRuns, UNFINISHED } from "../../store/queries/runs.ts";
import { findTask, liveTasks, projectsIn, type Scope, taskOfRun } from "../access/scope.ts";
import { runConditions } from "../queries/match-runs.ts";
import { matchTasks } from "../queries/match-tasks.ts";
import { runWithId } from "../queries/runs.ts";
import type { RunSelection, TaskSelection } from "./shapes.ts";
import type { Outcome, Step } from "./step.ts";

export const MAX_STEPS = 50_000;

/**
 * `run` is the one named, or else the period's state. `only` is the one named if the task has a queue, whose runs
 * share a period but each stand for their own occurrence, or if it was made aside.
 */
export type PeriodAct = (
  ledger: Ledger,
  task: Task,
  period: Period,
  run: Run | undefined,
  only?: Run,
) => Outcome | undefined;

export async function selectTasks(
  scope: Scope,
  { tasks: names, filter, fuzzy, partition }: TaskSelection,
): Promise<Task[]> {
  if (!names && !filter) throw unsaid("tasks", 'Give "tasks", or a "filter". An empty filter takes every task.');
  if (names) projectsIn(scope, filter?.project);
  else keepToOneProject(scope, filter?.project);
  const tasks = names ? [...new Set(names.map((name) => findTask(scope, name)))] : liveTasks(scope);
  const chosen = filter ? matchTasks(scope, tasks, filter, await taskOverrides(scope.services.store.sql)) : tasks;
  // A task that is named and lacks the dimension is refused later. One that a filter found does not match.
  const hasGiven = ({ spec }: Task): boolean => Object.keys(partition ?? {}).every((name) => spec.per?.includes(name));
  return chosen
    .filter(meantBy(scope, filter, fuzzy))
    .filter((task) => names || hasGiven(task))
    .sort(upstreamFirst);
}

/**
 * The partitions that `pick` takes of each task. If it refuses one of several tasks, the others go on, as they do when
 * a step is refused.
 */
export function stepsOver(tasks: Task[], pick: (task: Task) => Step[]): Step[] {
  const steps = tasks.flatMap((task) => {
    try {
      return pick(task);
    } catch (error) {
      if (!(error instanceof Refusal) || error.kind !== "invalid") throw error;
      return stepOn(task, task.name, () => {
        throw error;
      });
    }
  });
  if (steps.length > MAX_STEPS && tasks.some(hasDimensions)) throw tooMany("partitions");
  return steps;
}

/** A step for each partition that counts in the period. A task without `per` is its own one partition. */
export function stepsInPeriod(
  declared: Task,
  { period, partition }: { period: string; partition?: GivenPartition | undefined },
  act: (ledger: Ledger, task: Task, period: Period) => Outcome | undefined,
): Step[] {
  const named = periodNamed(declared, period);
  return partitionsFor(declared, partition, named.key).map((each) =>
    stepOn(each, `${labelOf(each)} ${period}`, (ledger, task) => act(ledger, task, periodNamed(task, period))),
  );
}

/** For settings, which are the whole task's unless a partition is given. */
export async function onTasks(
  scope: Scope,
  selection: TaskSelection,
  act: (ledger: Ledger, task: Task) => Outcome | undefined,
): Promise<Step[]> {
  return stepsOver(await selectTasks(scope, selection), (declared) =>
    wholeOrPartitions(declared, selection.partition).map((task) => stepOn(task, labelOf(task), act)),
  );
}

interface RunOptions {
  /** A period of a queue means its failed runs, if it has any. */
  failureFirst?: boolean;
  /** Which of several partitions it takes. */
  concerns?: Concerns;
  /** Of all partitions, it also takes the declared task, which stands for those of members yet to come. */
  alsoWhole?: boolean;
}

export async function onRuns(
  scope: Scope,
  { runs, tasks: names, taskFilter, period, partition, filter, fuzzy }: RunSelection,
  act: PeriodAct,
  { failureFirst, concerns, alsoWhole }: RunOptions = {},
): Promise<Step[]> {
  const tasks = names ?? taskFilter;
  const ways = [runs, tasks, filter].filter(Boolean).length;
  if (ways !== 1 || (tasks === undefined) !== (period === undefined))
    throw unsaid(tasks && ways === 1 ? "period" : "runs", 'Give just one of: "runs"; "tasks" and "period"; "filter".');
  if (tasks && period !== undefined) {
    const selected = await selectTasks(scope, { tasks: names, filter: taskFilter, fuzzy, partition });
    const failures = await failuresByTask(scope, failureFirst ? selected.filter(hasQueue) : [], period);
    return stepsOver(selected, (declared) => {
      const steps = stepsInPeriod(declared, { period, partition }, (ledger, task, named) => {
        const [failed] = failureFirst ? failuresInQueue(ledger, task, named.key) : [];
        const run = failed ?? ledger.stateOf(task.id, named.key);
        if (concerns && isPartial(declared, partition) && !concerns(run)) return { skipped: true };
        return act(ledger, task, named, run, failed);
      }).flatMap((step) => failures.get(step.taskId)?.map((id) => stepOnRun(scope, id, act, FAILURES)) ?? step);
      if (!alsoWhole || !meansAll(declared, partition)) return steps;
      const whole = stepOn(declared, `${declared.name} ${period}`, (ledger, task) =>
        act(ledger, task, periodNamed(task, period), undefined),
      );
      return [whole, ...steps];
    });
  }
  if (runs && partition) throw unsaid("partition", "A run's id names its partition. Leave the partition out.");
  const found = filter && (await matchingRuns(scope, { partition, ...filter }, fuzzy));
  const chosen = [...new Set(found?.keys() ?? runs)].map((id) => ({ id, task: taskOfRun(scope, id) }));
  return chosen
    .sort((a, b) => upstreamFirst(a.task, b.task))
    .map(({ id }) => stepOnRun(scope, id, act, filter?.status));
}

/** `statuses` are those that it was chosen for, before the lock was taken. */
function stepOnRun(scope: Scope, id: string, act: PeriodAct, statuses: Status[] | undefined): Step {
  const { project, id: taskId } = taskOfRun(scope, id);
  return {
    ...{ project, taskId, subject: id },
    act(ledger): Outcome | undefined {
      const run = runWithId(ledger, id);
      if (statuses && !statuses.includes(run.status))
        throw new Refusal("conflict", `Run ${id} has meanwhile become ${run.status}.`);
      // A removed task's running run can still be terminated.
      const task = run.stage === "running" ? ledger.taskOf(run) : liveTaskOf(ledger, run);
      return act(ledger, task, periodOfRun(run), run, hasQueue(task) || run.details.aside ? run : undefined);
    },
  };
}

/** The ids of the failed runs in a minute of these queues, oldest first. Each is an item of its own. */
async function failuresByTask(scope: Scope, queues: Task[], period: string): Promise<Map<number | null, string[]>> {
  const failures = new Map<number | null, string[]>();
  for (const task of queues) {
    const { key } = periodNamed(task, period);
    const conditions = {
      taskIds: partitionsOf(task).map(({ id }) => id),
      period: key,
      status: FAILURES,
      current: true,
    };
    const runs = await findRuns(scope.services.store.sql, conditions, { order: "asc", limit: MAX_STEPS + 1 });
    if (runs.length > MAX_STEPS) throw tooMany("runs");
    for (const run of runs) {
      const ids = failures.get(run.taskId) ?? [];
      ids.push(runId(run));
      failures.set(run.taskId, ids);
    }
  }
  return failures;
}

/** The task is looked up again, since a deploy may come between choosing it and acting on it. */
export function stepOn(task: Task, subject: string, act: (ledger: Ledger, task: Task) => Outcome | undefined): Step {
  return {
    ...{ project: task.project, taskId: task.id, subject },
    act(ledger): Outcome | undefined {
      const current = taskWithId(ledger.catalog, task.id);
      if (current.removed) throw new Refusal("conflict", `Task "${task.name}" has just been removed.`);
      return act(ledger, current);
    },
  };
}

export function tooMany(what: string): Refusal {
  return new Refusal("too-large", `That is over ${MAX_STEPS} ${what}.`, { fix: "Narrow it, and act in parts." });
}

async function matchingRuns(
  scope: Scope,
  filter: NonNullable<RunSelection["filter"]>,
  fuzzy: boolean | undefined,
): Promise<Set<string>> {
  keepToOneProject(scope, filter.project);
  // A run that has not ended still runs, though a later one has replaced it.
  const isOpen = filter.status?.every((status) => UNFINISHED.includes(status));
  const conditions = await runConditions(scope, isOpen ? filter : { newest: true, ...filter });
  const isMeant = meantBy(scope, filter, fuzzy);
  conditions.taskIds = conditions.taskIds?.filter((id) => isMeant(taskWithId(scope.catalog, id)));
  const runs = await findRuns(scope.services.store.sql, conditions, { order: "asc", limit: MAX_STEPS + 1 });
  if (runs.length > MAX_STEPS) throw tooMany("runs");
  return new Set(runs.map(runId));
}

/**
 * A search for `feed-a` also finds `feed-b`. Unless asked to be fuzzy, an action takes only the task of that name or,
 * if there is none, those whose names hold it.
 */
function meantBy(scope: Scope, filter: TaskSelection["filter"], fuzzy: boolean | undefined): (task: Task) => boolean {
  if (filter?.q === undefined || fuzzy) return () => true;
  const typed = filter.q.normalize().toLowerCase();
  const isNamed = ({ name }: Task): boolean => name.toLowerCase() === typed;
  if (liveTasks({ ...scope, project: filter.project ?? scope.project }).some(isNamed)) return isNamed;
  return ({ name }) => name.toLowerCase().includes(typed);
}

/** Projects share tags, owners and folder names, so a filter that is meant for one would catch another's tasks. */
function keepToOneProject(scope: Scope, named: string | undefined): void {
  const projects = [...new Set(liveTasks({ ...scope, project: named ?? scope.project }).map(({ project }) => project))];
  if (projects.length <= 1) return;
  throw new Refusal("conflict", `The filter could reach several projects: ${projects.join(", ")}.`, {
    field: "project",
    fix: "Filter by project too.",
  });
}

/** So that a run which waits for its inputs finds their new runs there. */
function upstreamFirst(a: Task, b: Task): number {
  const rank = ({ triggers }: Task): number => Math.max(-1, ...triggers.map((trigger) => trigger.rank));
  return rank(a) - rank(b);
}

function unsaid(field: string, fix: string): Refusal {
  return new Refusal("invalid", "It is not clear what to act on.", { field, fix });
}
