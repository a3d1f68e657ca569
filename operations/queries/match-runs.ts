import type { Task } from "../../rules/catalog/catalog.ts";
import { type GivenPartition, hasMembers, partitionsOf, readPartition } from "../../rules/partitions/select.ts";
import { Refusal } from "../../rules/refusal.ts";
import { readKey } from "../../rules/time/period.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import type { RunConditions } from "../../store/queries/runs.ts";
import { findTask, projectsIn, type Scope, tasksNamed } from "../access/scope.ts";
import { matchTasks } from "./match-tasks.ts";
import { type RunFilter, taskFilter } from "./shapes/filters.ts";
import { millis } from "./views.ts";

/** The key that a text means when no one task says which grain is wanted. */
export function anyKey(text: string, field: string): string;
export function anyKey(text: string | undefined, field: string): string | undefined;
export function anyKey(text: string | undefined, field: string): string | undefined {
  if (text === undefined) return undefined;
  const digits = text.replace(/\D/g, "").length;
  const grain = digits > 10 ? "minute" : digits > 8 ? "hour" : "day";
  // Only a zone can say whether a time has a second pass.
  const pass = grain !== "day" && text.endsWith("b") ? "b" : "";
  try {
    return readKey(text.slice(0, text.length - pass.length), grain, "UTC") + pass;
  } catch (error) {
    throw atField(error, field);
  }
}

/** The same refusal, about another field. */
export function atField(error: unknown, field: string): unknown {
  return error instanceof Refusal ? new Refusal(error.kind, error.message, { fix: error.fix, field }) : error;
}

/** The ids of the tasks that a request is about, or `undefined` if that is all of them. */
export function taskIdsIn(scope: Scope, name?: string, partition?: GivenPartition): number[] | undefined {
  if (name !== undefined || partition) {
    const tasks = name === undefined ? declaredTasks(scope) : [findTask(scope, name)];
    return idsWithPartitions(tasks, partition, name !== undefined);
  }
  if (projectsIn(scope, scope.project).length === scope.catalog.projects.size && !scope.caller.limited)
    return undefined;
  return scope.caller.tasks(scope.catalog, scope.project).map(({ id }) => id);
}

function declaredTasks({ caller, catalog, project }: Scope): Task[] {
  return caller.tasks(catalog, project).filter(({ partition }) => !partition);
}

/**
 * With the partitions that the tasks have or once had, or only those of some members. A member that none of them has is
 * refused, since an empty answer would look like good news.
 */
function idsWithPartitions(tasks: Task[], given: GivenPartition | undefined, areNamed: boolean): number[] {
  const wanted = readPartition(given);
  const found = tasks.flatMap((task) => [task, ...task.partitions.values()]).filter((each) => hasMembers(each, wanted));
  if (found.length > 0 || Object.keys(wanted).length === 0) return found.map(({ id }) => id);
  const nearest = tasks.find(({ spec }) => Object.keys(wanted).every((name) => spec.per?.includes(name)));
  const refusing = nearest ?? (areNamed ? tasks[0] : undefined);
  if (refusing) partitionsOf(refusing, given);
  throw new Refusal("not-found", `None of these tasks is per ${Object.keys(wanted).join(" and ")}.`, {
    field: "partition",
  });
}

export async function runConditions(scope: Scope, filter: RunFilter): Promise<RunConditions> {
  const { status, cause, stale, newest, backfill } = filter;
  const [period, from, through] = (["period", "from", "through"] as const).map((field) => anyKey(filter[field], field));
  const byTask = taskFilter.keyof().options.some((field) => filter[field] !== undefined);
  // Periods are indexed within tasks, so a query by period names even all of them.
  const listed = byTask || (filter.task ?? filter.partition) !== undefined || (period ?? from ?? through) !== undefined;
  let taskIds = taskIdsIn(scope);
  if (listed) {
    const named = filter.task?.flatMap((name) => {
      const found = tasksNamed(scope, name);
      return found.length > 0 ? found : findTask(scope, name);
    });
    const tasks = named ?? declaredTasks(scope);
    const matches = byTask ? matchTasks(scope, tasks, filter, await taskOverrides(scope.services.store.sql)) : tasks;
    taskIds = idsWithPartitions(matches, filter.partition, named !== undefined);
  }
  return {
    ...{ taskIds, period, from, through, status, cause, stale, backfill },
    current: newest,
    endedFrom: millis(filter.endedFrom),
    createdFrom: millis(filter.createdFrom),
    createdTo: millis(filter.createdTo),
  };
}
