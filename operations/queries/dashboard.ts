import type { Task } from "../../rules/catalog.ts";
import { deadlineOf } from "../../rules/deadlines.ts";
import type { Expected } from "../../rules/expected.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { STATUSES } from "../../rules/ledger/records.ts";
import { periodOfRun } from "../../rules/runs/create.ts";
import { withOverride } from "../../rules/settings.ts";
import { DAY } from "../../rules/time/days.ts";
import { nearestPeriod } from "../../rules/windows.ts";
import { taskOverrides, unfiredJudgments } from "../../store/queries/records.ts";
import { countRuns, findRuns } from "../../store/queries/runs.ts";
import { liveTasks, type Scope } from "../access/scope.ts";
import { inspect } from "../transact.ts";
import { taskIdsIn } from "./match-runs.ts";
import { waitingFor } from "./reasons.ts";
import type { Dashboard } from "./shapes/runs.ts";
import { currentPeriod } from "./task-facts.ts";
import { iso, runView, runViews, seesTaskId } from "./views.ts";

const SHOWN = 100;
const PERIODS_BACK = 24;

export async function dashboard(scope: Scope, since = Date.now() - DAY): Promise<Dashboard> {
  const { sql } = scope.services.store;
  const tasks = liveTasks(scope);
  const taskIds = taskIdsIn(scope);
  const unscheduled = new Set(tasks.flatMap(({ triggers }) => triggers).filter(({ timetable }) => !timetable));
  const newest = { order: "desc", limit: SHOWN } as const;
  const [overrides, counts, failed, waiting, judgments] = await Promise.all([
    taskOverrides(sql),
    countRuns(sql, taskIds, since),
    findRuns(sql, { taskIds, status: ["failed", "terminated"], endedFrom: since, newest: true }, newest),
    findRuns(sql, { taskIds, status: ["waiting", "paused", "queued"] }, newest),
    unfiredJudgments(
      sql,
      [...unscheduled].map(({ id }) => id),
      SHOWN,
    ),
  ]);
  const modes = tasks.map(({ id, spec }) => withOverride(spec, overrides.get(id)).mode);
  const inMode = (mode: string): number => modes.filter((each) => each === mode).length;
  const watched = tasks
    .filter(({ spec }) => spec.deadline)
    .map((task) => ({ task, missed: pastDeadlines(task, since) }));
  const unfired = judgments.flatMap((judgment) =>
    (scope.catalog.triggers.get(judgment.triggerId)?.tasks.filter(scope.caller.may) ?? []).map((task) => ({
      task,
      period: periodOfRun(judgment),
    })),
  );

  return inspect(scope.services, (ledger) => ({
    since: iso(since),
    tasks: { total: tasks.length, paused: inMode("paused"), dryRun: inMode("dry-run") },
    runs: Object.fromEntries(STATUSES.map((status) => [status, counts.get(status) ?? 0])) as Dashboard["runs"],
    failed: runViews(scope, failed),
    late: watched
      .flatMap(({ task, missed }) => lateOf(scope, ledger, task, missed))
      .sort((a, b) => Date.parse(b.deadlineAt) - Date.parse(a.deadlineAt))
      .slice(0, SHOWN),
    waiting: waiting
      .filter(({ taskId }) => seesTaskId(scope, taskId))
      .map((run) => ({
        ...runView(scope, run),
        waitingFor: waitingFor(scope, ledger, ledger.taskOf(run), periodOfRun(run)),
      })),
    unfired: unfired
      .slice(0, SHOWN)
      .filter(({ task, period }) => !ledger.stateOf(task.id, period.key))
      .map(({ task, period }) => ({
        ...{ project: task.project, task: task.name, period: period.key },
        waitingFor: waitingFor(scope, ledger, task, period),
      })),
  }));
}

/** The task's latest periods whose deadline has passed since `since`. */
function pastDeadlines(task: Task, since: number): Expected[] {
  const now = Date.now();
  const found: Expected[] = [];
  let period = task.timeline.find(currentPeriod(task.timeline, now).key);
  while (period && period.at >= task.since && found.length < PERIODS_BACK) {
    const deadline = deadlineOf(task, period) as number;
    if (deadline < since) break;
    if (deadline <= now) found.push(period);
    period = nearestPeriod(task.timeline, period.start, "before");
  }
  return found;
}

function lateOf(scope: Scope, ledger: Ledger, task: Task, past: Expected[]): Dashboard["late"] {
  const watch = ledger.deadlines.by.task.find(task.id);
  const atRisk = watch?.warned && watch.deadlineAt > ledger.now ? task.timeline.find(watch.period) : undefined;
  return [...(atRisk ? [atRisk] : []), ...past].flatMap((period) => {
    const run = ledger.stateOf(task.id, period.key);
    if (run?.status === "succeeded") return [];
    return {
      ...{ project: task.project, task: task.name, period: period.key, missed: period !== atRisk },
      deadlineAt: iso(deadlineOf(task, period) as number),
      run: run ? runView(scope, run) : null,
    };
  });
}
