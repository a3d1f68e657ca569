import { taskWithId } from "../../rules/catalog/lookup.ts";
import { withOverride } from "../../rules/catalog/settings.ts";
import { STATUSES, type Status } from "../../rules/ledger/records.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import { DAY } from "../../rules/time/days.ts";
import { runsWithWaits, unfiredPeriods, unstartedRuns } from "../../store/queries/open-periods.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { countRuns, countStale, FAILURES, findRuns, warnedRuns } from "../../store/queries/runs.ts";
import { onSnapshot } from "../../store/queries/snapshot.ts";
import { liveTasks, type Scope } from "../access/scope.ts";
import { inspect } from "../runtime/transact.ts";
import { troubledChannels } from "./channel-troubles.ts";
import { latePeriods, unscheduledMembers } from "./late.ts";
import { taskIdsIn } from "./match-runs.ts";
import { waitingFor } from "./reasons.ts";
import type { Dashboard } from "./shapes/runs.ts";
import { iso, runView, runViews, seesTaskId } from "./views.ts";

/** Everything is counted, and up to `limit` of each kind are listed. */
export async function dashboard(scope: Scope, since = Date.now() - DAY, limit = 100): Promise<Dashboard> {
  const tasks = liveTasks(scope);
  const taskIds = taskIdsIn(scope);
  const [[overrides, counts, failed, unstarted, withWaits, unfired, stale, channels, warned], late] = await Promise.all(
    [
      onSnapshot(scope.services.store.sql, (sql) =>
        Promise.all([
          taskOverrides(sql),
          countRuns(sql, taskIds, since),
          findRuns(sql, { taskIds, status: FAILURES, endedFrom: since, current: true }, { order: "desc", limit }),
          unstartedRuns(sql, taskIds, limit),
          runsWithWaits(sql, taskIds, limit),
          unfiredPeriods(sql, unscheduledMembers(tasks), limit),
          countStale(sql, taskIds),
          troubledChannels(sql, scope.catalog, taskIds),
          warnedRuns(sql, taskIds, since, limit),
        ]),
      ),
      latePeriods(scope, tasks, since, Date.now()),
    ],
  );
  // Neither kind may crowd the other out of the list.
  const waitsListed = Math.max(Math.ceil(limit / 2), limit - unstarted.length);
  const waiting = [...withWaits.slice(0, waitsListed), ...unstarted].slice(0, limit);
  const modes = tasks.map(({ id, spec }) => withOverride(spec, overrides.get(id)).mode);
  const inMode = (mode: string): number => modes.filter((each) => each === mode).length;
  const countOf = (...statuses: Status[]): number => statuses.reduce((sum, each) => sum + (counts.get(each) ?? 0), 0);

  return inspect(scope.services, (ledger) => ({
    since: iso(since),
    tasks: { total: tasks.length, paused: inMode("paused"), dryRun: inMode("dry-run") },
    runs: Object.fromEntries(STATUSES.map((status) => [status, countOf(status)])) as Dashboard["runs"],
    totals: {
      failed: countOf(...FAILURES),
      late: late.periods.length,
      moreLate: late.hasMore,
      waiting: countOf("waiting", "paused", "queued") + (withWaits[0]?.total ?? 0),
      unfired: unfired[0]?.total ?? 0,
      stale,
      warned: warned[0]?.total ?? 0,
    },
    channels: channels.map((each) => ({ ...each, since: each.since?.toISOString() ?? null })),
    failed: runViews(scope, failed),
    warned: warned
      .filter(({ taskId }) => seesTaskId(scope, taskId))
      .map((run) => ({ ...runView(scope, run), warnings: run.warnings })),
    late: late.periods.slice(0, limit).map(({ task, period, missed, deadlineAt }) => {
      const run = ledger.stateOf(task.id, period);
      return {
        ...{ project: task.project, task: task.name, ...partitionField(task), period, missed },
        deadlineAt: iso(deadlineAt),
        run: run ? runView(scope, run) : null,
      };
    }),
    waiting: waiting
      .filter(({ taskId }) => seesTaskId(scope, taskId))
      .map((run) => ({
        ...runView(scope, run),
        waitingFor: waitingFor(scope, ledger, ledger.taskOf(run), periodOfRun(run), run),
      })),
    unfired: unfired.map(({ taskId, key, start, end }) => {
      const task = taskWithId(scope.catalog, taskId);
      return {
        ...{ project: task.project, task: task.name, ...partitionField(task), period: key },
        waitingFor: waitingFor(scope, ledger, task, { key, start, end }),
      };
    }),
  }));
}
