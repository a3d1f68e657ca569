// A task's deadline is watched one period at a time, whether or not that period has a run.

import type { Task } from "../catalog/catalog.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { DeadlineWatch, Run } from "../ledger/records.ts";
import type { DeadlineSpec } from "../manifest.ts";
import { hasDimensions } from "../partitions/select.ts";
import type { Expected } from "../periods/expected.ts";
import { Forecast } from "../periods/forecast.ts";
import { nearestPeriod, nextDue } from "../periods/windows.ts";
import { currentInQueue, hasQueue } from "../runs/shared-period.ts";
import { DAY } from "../time/days.ts";
import type { Period } from "../time/period.ts";
import { durationInWords } from "../time/words.ts";
import { addDays, dateAt, instantAt } from "../time/zone.ts";
import { explain } from "../why/explain.ts";
import { tellOfOwnTrouble, tellOfRecovery } from "./incidents.ts";
import { listenersOf, noticeOf } from "./notices.ts";

const SOONEST_CHECK_MS = 60_000;
const LATEST_CHECK_MS = 3_600_000;
const CAUSES_NAMED = 5;
const BATCH = 200;

export function deadlineOf(task: Task, period: Expected): number | null {
  const { deadline } = task.spec;
  return deadline && deadlineAfter(deadline, period.at, task.cadence.timeZone);
}

function deadlineAfter({ afterMs, at }: DeadlineSpec, dueAt: number, zone: string): number {
  const earliest = dueAt + afterMs;
  if (at === null) return earliest;
  const date = dateAt(earliest, zone);
  const sameDay = instantAt(date, at, zone);
  return sameDay > dueAt && sameDay >= earliest ? sameDay : instantAt(addDays(date, 1), at, zone);
}

/** Starts watching from the first period whose deadline is still ahead. */
export function watchDeadline(ledger: Ledger, task: Task): void {
  watchPeriod(ledger, task, hasDimensions(task) ? undefined : firstWithDeadlineFrom(task, ledger.now));
}

/** The first period whose deadline is at or after an instant. */
export function firstWithDeadlineFrom(task: Task, instant: number): Expected | undefined {
  const { deadline } = task.spec;
  const earliest = instant - (deadline?.afterMs ?? 0) - (deadline?.at === null ? 0 : 2 * DAY);
  // A period that fell due before the task was first deployed was never going to run.
  let period = deadline && !task.removed ? nextDue(task.timeline, Math.max(earliest, task.since)) : undefined;
  while (period && (deadlineOf(task, period) as number) < instant) period = periodAfter(task, period);
  return period;
}

/** Raises the alerts that are due: once when a deadline looks lost, and once when it is missed. */
export function checkDeadlines(ledger: Ledger, project: string): void {
  if ((ledger.deadlines.by.due.find(project)?.checkAt ?? Number.POSITIVE_INFINITY) > ledger.now) return;
  const forecast = new Forecast(ledger);
  for (const watch of ledger.deadlines.by.due.list(project, "", BATCH))
    if (watch.checkAt <= ledger.now) check(ledger, watch, forecast);
}

function check(ledger: Ledger, watch: DeadlineWatch, forecast: Forecast): void {
  const task = ledger.taskOf(watch);
  const period = task.timeline.find(watch.period);
  if (!period) return watchDeadline(ledger, task);
  const { now } = ledger;
  const run = ledger.stateOf(task.id, period.key);
  const doneAt = run?.status === "succeeded" ? run.endedAt : null;
  const deadlineHasCome = now >= watch.deadlineAt;
  // A minute in which nothing came to a queue has nothing to do.
  const idle = !run && task.triggers.some(({ queue }) => queue);
  if (idle && now < Math.min(period.end, watch.deadlineAt))
    return ledger.deadlines.update(watch, { checkAt: Math.min(period.end, watch.deadlineAt) });
  const done = hasQueue(task)
    ? currentInQueue(ledger, task, period.key).every((each) => isDone(each) || each.status === "skipped")
    : ledger.runs.by.period.find(task.id, period.key, isDone);
  const alert = (headline: string, text: string): void => {
    if (task.spec.notify.length === 0) return;
    const { reason, rootCauses } = explain(ledger, task, period);
    const causes = new Set([reason, ...rootCauses.slice(0, CAUSES_NAMED)].map(({ summary }) => summary));
    const notices = listenersOf(task, ["deadline"]).map((listener) =>
      noticeOf(ledger, task, listener, run ?? period.key, headline, [text, ...causes].join("\n")),
    );
    if (notices.length > 0) tellOfOwnTrouble(ledger, task, period.key, notices);
    // It succeeded late, while no worker looked. Nothing else would end the incident.
    if (notices.length > 0 && run && doneAt !== null && done) tellOfRecovery(ledger, task, run);
  };

  if (deadlineHasCome && (!done || (run?.number === 1 && (doneAt as number) > watch.deadlineAt)))
    alert("missed its deadline", `It was due to be done by ${new Date(watch.deadlineAt).toISOString()}.`);
  if (done || deadlineHasCome) return watchPeriod(ledger, task, periodAfter(task, period));

  const slack = watch.deadlineAt - forecast.endOf(task, period);
  if (slack < 0 && !watch.warned) {
    const late = durationInWords(Math.ceil(-slack / 60_000) * 60_000);
    alert("is likely to miss its deadline", `Going by recent runs it will be about ${late} late.`);
  }
  const warned = watch.warned || slack < 0;
  const next = now + Math.min(Math.max(slack, SOONEST_CHECK_MS), LATEST_CHECK_MS);
  ledger.deadlines.update(watch, { warned, checkAt: warned ? watch.deadlineAt : Math.min(next, watch.deadlineAt) });
}

/** A run that was fired ahead of its period, by a slip that has since been withdrawn, meets no deadline. */
function isDone(run: Run): boolean {
  return run.status === "succeeded" && countsAsState(run) && !(run.stale && run.createdAt < run.periodStart);
}

function periodAfter(task: Task, period: Period): Expected | undefined {
  return nearestPeriod(task.timeline, period.start + 1, "from");
}

function watchPeriod(ledger: Ledger, task: Task, period: Expected | undefined): void {
  const watch = ledger.deadlines.by.task.find(task.id);
  if (!period) {
    if (watch) ledger.deadlines.delete(watch);
    return;
  }
  const deadlineAt = deadlineOf(task, period) as number;
  // Its ancestors may be late already, but a period that is days off is not worth an alert yet.
  const checkAt = Math.min(deadlineAt, Math.max(ledger.now + 1, period.at - LATEST_CHECK_MS));
  const fields = { period: period.key, deadlineAt, checkAt, warned: watch?.period === period.key && watch.warned };
  if (watch) ledger.deadlines.update(watch, fields);
  else ledger.deadlines.insert({ taskId: task.id, project: task.project, ...fields });
}
