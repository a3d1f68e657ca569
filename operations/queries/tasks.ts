import { setOptionsOf } from "../../definitions/diff/facts.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed } from "../../rules/catalog/lookup.ts";
import { plansOf } from "../../rules/catalog/plans.ts";
import { withOverride } from "../../rules/catalog/settings.ts";
import type { Run, TaskOverride } from "../../rules/ledger/records.ts";
import { PRIORITIES } from "../../rules/manifest.ts";
import { type GivenPartition, hasDimensions, isPartial, partitionsOf } from "../../rules/partitions/select.ts";
import { nextFirings } from "../../rules/periods/next-firings.ts";
import { nearestPeriod, nextDue } from "../../rules/periods/windows.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import { hasQueue } from "../../rules/runs/shared-period.ts";
import { comparePeriods, type Period } from "../../rules/time/period.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { FAILURES, findRuns, lastRuns } from "../../store/queries/runs.ts";
import { findTask, liveTasks, type Scope, tasksNamed } from "../access/scope.ts";
import { pacer } from "../runtime/pacing.ts";
import { inspect } from "../runtime/transact.ts";
import { matchTasks, nameFit } from "./match-tasks.ts";
import { byName, pageFrom, readCursor, type SortKey, sortedPage } from "./paging.ts";
import { lastRunOfPartitions, talliesOf } from "./partitions.ts";
import type { Page, Paging } from "./shapes/common.ts";
import { frequency } from "./shapes/filters.ts";
import type { TaskPage, TaskSearch, TaskView } from "./shapes/tasks.ts";
import { type PeriodCell, settings, type TaskDetail, type TaskFacets } from "./shapes/tasks.ts";
import { currentPeriod, frequencyOfTask, kindsOf } from "./task-facts.ts";
import { firingView, iso, runView, settingsView, triggerView } from "./views.ts";

const MAX_FAILURES_READ = 10_000;

const FIRINGS_SHOWN = 10;

export async function searchTasks(scope: Scope, query: TaskSearch & Paging): Promise<TaskPage> {
  const { sql } = scope.services.store;
  const named = query.names && new Map(query.names.map((name) => [name, tasksNamed(scope, name)]));
  const candidates = named ? [...new Set([...named.values()].flat())] : liveTasks(scope);
  const overrides = await taskOverrides(sql);
  const matches = matchTasks(scope, candidates, query, overrides);
  const closeness = query.q === undefined ? undefined : nameFit(query.q);

  const lead = (task: Task): SortKey[number] => {
    const inForce = withOverride(task.spec, overrides.get(task.id));
    switch (query.sort) {
      case undefined:
        return closeness?.(task.name) ?? 0;
      case "name":
      case "project":
      case "updatedAt":
        return task[query.sort];
      case "folder":
        return task.spec.folder;
      case "priority":
        return PRIORITIES.indexOf(inForce.priority);
      case "frequency":
        return frequency.options.indexOf(frequencyOfTask(scope.catalog, task));
      default:
        return inForce[query.sort] ?? "";
    }
  };
  const { items, next } = sortedPage(matches, query, (task) => [lead(task), ...byName(task)], query.order);
  const runs = await lastRuns(
    sql,
    items.map(({ id }) => id),
  );
  const last = new Map<number, Run | undefined>(runs.map((run) => [run.taskId, run]));
  for (const task of items.filter(hasDimensions))
    last.set(task.id, (await lastRunOfPartitions(scope, task)) ?? last.get(task.id));
  return {
    items: items.map((task) => taskView(scope, task, overrides.get(task.id), last.get(task.id))),
    next,
    total: matches.length,
    notFound: [...(named ?? [])].flatMap(([name, tasks]) => (tasks.length === 0 ? name : [])),
  };
}

export async function taskFacets(scope: Scope): Promise<TaskFacets> {
  const tasks = liveTasks(scope);
  const overrides = await taskOverrides(scope.services.store.sql);
  const tally = (valuesOf: (task: Task) => string[] | string | null): TaskFacets["tags"] => {
    const counts = new Map<string, number>();
    for (const value of tasks.flatMap((task) => valuesOf(task) ?? [])) counts.set(value, (counts.get(value) ?? 0) + 1);
    return [...counts.keys()].sort().map((value) => ({ value, count: counts.get(value) as number }));
  };
  return {
    folders: tally(({ project, spec }) => `${project}/${spec.folder}`).map(({ value, count }) => {
      const slash = value.indexOf("/");
      return { project: value.slice(0, slash), folder: value.slice(slash + 1), count };
    }),
    owners: tally(({ id, spec }) => withOverride(spec, overrides.get(id)).owner),
    tags: tally(({ spec }) => spec.tags),
    kinds: tally(kindsOf),
    plans: tally((task) => plansOf(scope.catalog, task)),
    resourceGroups: tally(({ id, spec }) => withOverride(spec, overrides.get(id)).resourceGroup),
  };
}

export async function taskDetail(scope: Scope, name: string): Promise<TaskDetail> {
  const task = findTask(scope, name);
  const { override, last, now } = await inspect(scope.services, (ledger) => ({
    override: ledger.taskOverrides.by.task.find(task.id),
    last: ledger.runs.by.newest.find(task.id, "", ({ details }) => !details.aside),
    now: ledger.now,
  }));
  const { overlap, afterPrevious, timeoutMs, deadline, params, nodes } = task.spec;
  const timetables = task.triggers.flatMap(({ timetable }) => timetable ?? []);
  const detail = {
    ...taskView(
      scope,
      task,
      override,
      (hasDimensions(task) ? await lastRunOfPartitions(scope, task) : undefined) ?? last,
    ),
    ...{ overlap, afterPrevious, timeoutMs, deadline, params },
    otherOptions: setOptionsOf(task.spec),
    declared: settingsView(task.spec),
    pausedPartitions: await countPausedPartitions(scope, task),
    heldPeriods: [...(override?.heldPeriods ?? [])],
    nodes: nodes.map(
      ({
        invokes: _invokes,
        approvers: _approvers,
        quick: _quick,
        idempotent: _idempotent,
        isolate: _isolate,
        ...shown
      }) => shown,
    ),
    triggers: task.triggers.map((trigger) => triggerView(scope, trigger)),
    nextFirings: nextFirings(timetables, now, FIRINGS_SHOWN).map(firingView),
    currentPeriod: currentPeriod(task.timeline, now).key,
  };
  const asRunner = scope.caller.using("run").may(task) && !scope.caller.using("operate").may(task);
  if (scope.caller.using("read").may(task)) return asRunner ? { ...detail, runner: "also reads" } : detail;
  return { ...detail, nodes: [], triggers: [], otherOptions: {}, runner: "only" };
}

async function countPausedPartitions(scope: Scope, task: Task): Promise<number> {
  if (!hasDimensions(task)) return 0;
  const overrides = await taskOverrides(scope.services.store.sql);
  return partitionsOf(task).filter(({ id }) => overrides.get(id)?.mode === "paused").length;
}

/** The periods that a task is expected to have, and those that have a run without being expected. */
export async function taskPeriods(
  scope: Scope,
  name: string,
  {
    limit,
    cursor,
    through,
    partition,
  }: Paging & { through?: string | undefined; partition?: GivenPartition | undefined },
): Promise<Page<PeriodCell>> {
  const declared = findTask(scope, name);
  const partitions = partitionsOf(declared, partition);
  const isSeveral = isPartial(declared, partition);
  const task = isSeveral ? declared : (partitions[0] as Task);
  const { timeline } = task;
  const after = readCursor<[number, string]>(cursor, [0, ""]);
  const top = through === undefined ? nextDue(timeline, Date.now()) : periodNamed(task, through);
  // Keys that a clock change leaves empty share their start with the next, so a bound needs both.
  const [start, key] = after ?? [top?.start ?? Date.now(), "~"];
  const isBelow = (period: Period): boolean => comparePeriods(period, { key, start }) < 0;

  const periods = new Map<string, Period>();
  const giveWay = pacer();
  for (let near = nearestPeriod(timeline, start + 1, "before"); near && periods.size <= limit; ) {
    for (const each of timeline.periods({ start: near.start, end: near.start + 1 }).filter(isBelow))
      periods.set(each.key, each);
    near = nearestPeriod(timeline, near.start, "before");
    await giveWay();
  }
  const bounded = after !== undefined || through !== undefined;
  const recorded = await findRuns(
    scope.services.store.sql,
    { taskIds: [task.id], newest: true },
    { order: "desc", after: bounded ? [start, key, 0] : undefined, limit: limit + 1 },
  );
  const states = new Map(recorded.map((run) => [run.period, run]));
  for (const run of recorded) periods.set(run.period, periodOfRun(run));

  const newestFirst = [...periods.values()].sort((a, b) => comparePeriods(b, a));
  const { items, next } = pageFrom(newestFirst, limit, (period) => [period.start, period.key]);
  const failures = await failuresInQueue(scope, task, items);
  const cell = (period: Period, run = failures.get(period.key) ?? states.get(period.key)): PeriodCell => ({
    period: period.key,
    start: iso(period.start),
    dueAt: iso(timeline.find(period.key)?.at ?? null),
    runs: states.get(period.key)?.number ?? 0,
    run: run ? runView(scope, run) : null,
  });
  if (!isSeveral) return { items: items.map((period) => cell(period)), next };
  const tallies = await talliesOf(
    scope,
    partitions,
    items.map(({ key }) => key),
  );
  const summary = (period: Period, tally = tallies.get(period.key) ?? []): PeriodCell =>
    // A period from before the task had dimensions shows the run that it had then.
    states.has(period.key) && !tally.some(({ run }) => run)
      ? cell(period)
      : {
          ...cell(period),
          runs: tally.reduce((sum, { run, count }) => sum + (run ? count : 0), 0),
          run: tally[0]?.run ? runView(scope, tally[0].run) : null,
          partitions: tally.map(({ state, count }) => ({ state, count })),
        };
  return { items: items.map((period) => summary(period)), next };
}

/** By period. Each run of a queue is for its own occurrence, so a later success does not hide a failure. */
async function failuresInQueue(scope: Scope, task: Task, newestFirst: Period[]): Promise<Map<string, Run>> {
  if (!hasQueue(task) || newestFirst.length === 0) return new Map();
  const [from, through] = [newestFirst.at(-1)?.key, newestFirst[0]?.key];
  const conditions = { taskIds: [task.id], status: FAILURES, current: true, from, through };
  const runs = await findRuns(scope.services.store.sql, conditions, { order: "desc", limit: MAX_FAILURES_READ });
  return new Map(runs.toReversed().map((run) => [run.period, run]));
}

function taskView(scope: Scope, task: Task, override: TaskOverride | undefined, last: Run | undefined): TaskView {
  const { description, file, folder, tags, pool, per } = task.spec;
  return {
    ...{ project: task.project, name: task.name, description, file, folder, tags, pool },
    ...(per && { per }),
    ...settingsView(withOverride(task.spec, override)),
    overridden: settings.keyof().options.filter((setting) => (override?.[setting] ?? null) !== null),
    kinds: kindsOf(task),
    plans: plansOf(scope.catalog, task),
    frequency: frequencyOfTask(scope.catalog, task),
    grain: task.cadence.grain,
    timeZone: task.cadence.timeZone,
    version: task.version,
    updatedAt: iso(task.updatedAt),
    lastRun: last ? runView(scope, last) : null,
  };
}
