// Turns "these tasks" or "these runs" into the steps of a batch.
import { liveTaskOf } from "../../rules/actions/run.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed, taskWithId } from "../../rules/catalog/lookup.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { Refusal } from "../../rules/refusal.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import { failedInQueue, hasQueue } from "../../rules/runs/shared-period.ts";
import type { Period } from "../../rules/time/period.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { findRuns, UNFINISHED } from "../../store/queries/runs.ts";
import { findTask, liveTasks, projectsIn, type Scope, taskOfRun } from "../access/scope.ts";
import { runConditions } from "../queries/match-runs.ts";
import { matchTasks } from "../queries/match-tasks.ts";
import { runWithId } from "../queries/runs.ts";
import type { RunSelection, TaskSelection } from "./shapes.ts";
import type { Outcome, Step } from "./step.ts";

export const MAX_STEPS = 50_000;

/**
 * `run` is the one named, or else the period's state. `only` is the one named if the task has a queue, whose runs
 * share a period but each stand for their own occurrence.
 */
export type PeriodAct = (
  ledger: Ledger,
  task: Task,
  period: Period,
  run: Run | undefined,
  only?: Run,
) => Outcome | undefined;

export async function selectTasks(scope: Scope, { tasks: names, filter, fuzzy }: TaskSelection): Promise<Task[]> {
  if (!names && !filter) throw unsaid("tasks", 'Give "tasks", or a "filter". An empty filter takes every task.');
  if (names) projectsIn(scope, filter?.project);
  else keepToOneProject(scope, filter?.project);
  const tasks = names ? [...new Set(names.map((name) => findTask(scope, name)))] : liveTasks(scope);
  const chosen = filter ? matchTasks(scope, tasks, filter, await taskOverrides(scope.services.store.sql)) : tasks;
  return chosen.filter(meantBy(scope, filter, fuzzy)).sort(upstreamFirst);
}

export async function onTasks(
  scope: Scope,
  selection: TaskSelection,
  act: (ledger: Ledger, task: Task) => Outcome | undefined,
): Promise<Step[]> {
  return (await selectTasks(scope, selection)).map((task) => stepOn(task, task.name, act));
}

/** With `failureFirst`, a period of a queue means its failed run, if it has one. */
export async function onRuns(
  scope: Scope,
  { runs, tasks: names, taskFilter, period, filter, fuzzy }: RunSelection,
  act: PeriodAct,
  { failureFirst = false } = {},
): Promise<Step[]> {
  const tasks = names ?? taskFilter;
  const ways = [runs, tasks, filter].filter(Boolean).length;
  if (ways !== 1 || (tasks === undefined) !== (period === undefined))
    throw unsaid(tasks && ways === 1 ? "period" : "runs", 'Give just one of: "runs"; "tasks" and "period"; "filter".');
  if (tasks && period !== undefined) {
    return (await selectTasks(scope, { tasks: names, filter: taskFilter, fuzzy })).map((chosen) =>
      stepOn(chosen, `${chosen.name} ${period}`, (ledger, task) => {
        const named = periodNamed(task, period);
        const failed = failureFirst ? failedInQueue(ledger, task, named.key) : undefined;
        return act(ledger, task, named, failed ?? ledger.stateOf(task.id, named.key), failed);
      }),
    );
  }
  const found = filter && (await matchingRuns(scope, filter, fuzzy));
  const chosen = [...new Set(found?.keys() ?? runs)].map((id) => ({ id, task: taskOfRun(scope, id) }));
  return chosen
    .sort((a, b) => upstreamFirst(a.task, b.task))
    .map(({ id, task: { project, id: taskId } }) => ({
      ...{ project, taskId, subject: id },
      act(ledger): Outcome | undefined {
        const run = runWithId(ledger, id);
        // The filter was applied before the lock was taken.
        if (filter?.status && !filter.status.includes(run.status))
          throw new Refusal("conflict", `Run ${id} has meanwhile become ${run.status}.`);
        // A removed task's running run can still be terminated.
        const task = run.stage === "running" ? ledger.taskOf(run) : liveTaskOf(ledger, run);
        return act(ledger, task, periodOfRun(run), run, hasQueue(task) ? run : undefined);
      },
    }));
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
