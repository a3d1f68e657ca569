// What a deploy does to runs and cursors.

import { cancelBackfill } from "../actions/backfill.ts";
import { watchDeadline } from "../alerts/deadlines.ts";
import type { Catalog, Project, Task, Trigger } from "../catalog/catalog.ts";
import { projectNamed } from "../catalog/lookup.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { applyMemberChanges } from "../partitions/member-changes.ts";
import { hasDimensions } from "../partitions/select.ts";
import { createRun } from "../runs/create.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { NOT_STARTED, queueRun, releaseRun, requeue, unmetPrevious } from "../runs/queue.ts";
import { DAY } from "../time/days.ts";
import { periodAt } from "../time/period.ts";
import { giveUp } from "../triggers/fire.ts";
import { judgeWakes } from "../triggers/judge.ts";
import { isTimed, judgmentFor } from "../triggers/judgment.ts";
import { reopen, triggerWithInputs } from "../triggers/rerun.ts";
import { nextFiring, recordSkipped, tick } from "../triggers/tick.ts";
import { addWake } from "../triggers/wake.ts";

/** A period fires within two days of any other time that a schedule could give it. */
const FURTHEST_MOVE_MS = 3 * DAY;

/** Switches the ledger from the catalog that it has to `after`. `paused` names Schedules paused in Temporal. */
export function applyDeploy(ledger: Ledger, after: Catalog, name: string, paused: string[] = []): void {
  const before = ledger.catalog;
  const old = before.projects.get(name);
  const project = projectNamed(after, name);
  const changed = [...before.triggers.values()].filter((trigger) => differs(trigger, after.triggers.get(trigger.id)));

  // Take the ticks that are due, and judge the pending wakes, under the old declarations first.
  for (const schedule of old?.deployment.firing && project.deployment.firing ? old.schedules.values() : []) {
    tick(ledger, old as Project, schedule, { paused: paused.includes(schedule.spec.name) });
  }
  for (const trigger of changed) while (judgeWakes(ledger, trigger));

  ledger.catalog = after;
  const turns = [...ledger.turns];
  ledger.turns.clear();
  for (const [{ id }, periods] of turns) ledger.turns.set(after.tasks.get(id) as Task, periods);

  moveCursors(ledger, old, project);
  for (const task of after.tasks.values()) {
    const was = before.tasks.get(task.id);
    if (task.absent) continue;
    if (was && canRun(was) && !canRun(task)) retire(ledger, task);
    else if (was && task.version !== was.version) requeue(ledger, task);
    if (task.spec.lists && canRun(task) && (was?.version !== task.version || was.removed)) listNow(ledger, task);
    const retimed = was?.timeline.id !== task.timeline.id;
    if (was && (retimed || was.spec.afterPrevious !== task.spec.afterPrevious)) releaseFromPrevious(ledger, task);
    const deadline = (each?: Task): string => JSON.stringify((each && canRun(each) && each.spec.deadline) || null);
    if (deadline(was) !== deadline(task) || (retimed && task.spec.deadline)) watchDeadline(ledger, task);
  }
  for (const pool of Object.keys(old?.deployment.pools ?? {})) ledger.poolTurns.add(`${name}/${pool}`);
  applyMemberChanges(ledger, before, project, paused);

  for (const trigger of changed) {
    const next = after.triggers.get(trigger.id);
    for (const task of trigger.tasks) {
      for (const run of ledger.runs.by.stage.list(task.id, "inputs"))
        if (run.triggerId === trigger.id) rejudge(ledger, run);
    }
    if (next) rejudgeOpen(ledger, next);
    // The group's workflow ends once it finds that its trigger is gone.
    if (trigger.inputs.length > 0 && (next?.name !== trigger.name || next.inputs.length === 0))
      ledger.effects.push({ kind: "judge", trigger: trigger.base });
    if (next && next.name !== trigger.name && next.inputs.length > 0)
      ledger.effects.push({ kind: "judge", trigger: next.base });
  }
  if (project.deployment.firing && old?.deployment.firing)
    for (const trigger of after.triggers.values())
      if (trigger.project === name) skipPeriodsMovedIntoPast(ledger, before, trigger);
}

function canRun(task: Task): boolean {
  return !task.removed && !hasDimensions(task);
}

/** A new list is not left to its schedule, since nothing runs for a dimension until it has members. */
function listNow(ledger: Ledger, task: Task): void {
  const { grain, timeZone } = task.cadence;
  releaseRun(ledger, createRun(ledger, task, periodAt(ledger.now, grain, timeZone), { cause: "catch-up" }));
}

function differs(before: Trigger, after: Trigger | undefined): boolean {
  const shape = ({ spec, timeline, tasks, sources }: Trigger): string =>
    JSON.stringify([
      spec,
      timeline.id,
      tasks.map(({ id }) => id),
      sources.map(({ task, event, input }) => [
        (task ?? event).id,
        (task ?? event).timeline.id,
        event?.spec.validForMs,
        input.window,
      ]),
    ]);
  return !after || shape(before) !== shape(after);
}

function moveCursors(ledger: Ledger, old: Project | undefined, project: Project): void {
  const firing = project.deployment.firing ? project.schedules : new Map<string, never>();
  for (const name of new Set([...(old?.schedules.keys() ?? []), ...firing.keys()])) {
    const cursor = ledger.cursors.by.schedule.find(name, project.name);
    const schedule = firing.get(name);
    if (!schedule) {
      if (cursor) ledger.cursors.delete(cursor);
      continue;
    }
    if (cursor && JSON.stringify(old?.schedules.get(name)?.spec) === JSON.stringify(schedule.spec)) continue;
    const nextAt = nextFiring(schedule, ledger.now);
    if (cursor) ledger.cursors.update(cursor, { nextAt });
    else ledger.cursors.insert({ project: project.name, schedule: name, nextAt });
  }
}

function retire(ledger: Ledger, task: Task): void {
  const reason = task.base.removed ? "The task was removed." : "A deploy changed the task's dimensions.";
  for (const stage of NOT_STARTED)
    for (const run of ledger.runs.by.stage.list(task.id, stage)) endRun(ledger, run, "skipped", reason);
  for (const backfill of ledger.backfills.by.running.list(task.id)) cancelBackfill(ledger, backfill, reason);
}

function releaseFromPrevious(ledger: Ledger, task: Task): void {
  for (const run of ledger.runs.by.stage.list(task.id, "previous")) {
    if (!task.spec.afterPrevious || !unmetPrevious(ledger, task, run)) queueRun(ledger, run);
  }
}

/** Has a waiting run judged by the trigger that its task has after the deploy. */
function rejudge(ledger: Ledger, run: Run): void {
  const task = ledger.taskOf(run);
  const trigger = triggerWithInputs(task, run.triggerId);
  if (!trigger) {
    const isDue = (run.scheduledAt ?? ledger.now) <= ledger.now;
    if (isDue && task.triggers.some(({ timetable }) => timetable)) releaseRun(ledger, run);
    else giveUp(ledger, run, "skipped", "A deploy removed the trigger that it waited for.");
    return;
  }
  const { waitAtMostMs } = trigger.spec;
  const limitAt =
    waitAtMostMs === null || run.scheduledAt === null || run.cause === "rerun"
      ? null
      : Math.max(ledger.now, run.scheduledAt + waitAtMostMs);
  ledger.runs.update(run, { triggerId: trigger.id, limitAt });
  const judgment = judgmentFor(ledger, trigger, periodOfRun(run));
  const undisturbed = judgment.state === "open" && judgment.tickAt !== null && !isTimed(trigger, judgment);
  if (!undisturbed) reopen(ledger, trigger, periodOfRun(run));
}

function rejudgeOpen(ledger: Ledger, trigger: Trigger): void {
  if (trigger.inputs.length === 0 || trigger.queue) return;
  // Without `on` a period waits with no record. Only the newest counts as waiting: the rest are the past.
  const newest = ledger.judgments.by.newest.find(trigger.id);
  for (const judgment of ledger.judgments.by.open.list(trigger.id)) {
    ledger.judgments.update(judgment, { watch: null });
    const recorded = judgment.tickAt !== null || judgment.reopenedAt !== null;
    if (!recorded && judgment !== newest) continue;
    addWake(ledger, trigger, trigger.spec.match === "latest" ? "" : judgment.period, ledger.now);
  }
}

function skipPeriodsMovedIntoPast(ledger: Ledger, before: Catalog, trigger: Trigger): void {
  const retimed = trigger.tasks.filter(({ id, cadence }) => {
    const was = before.tasks.get(id);
    return was && !was.removed && was.triggers.length > 0 && was.cadence.id !== cadence.id;
  });
  if (retimed.length === 0) return;
  for (const due of trigger.timetable?.firings(ledger.now - FURTHEST_MOVE_MS, ledger.now) ?? []) {
    const tasks = retimed.filter(({ id }) => (before.tasks.get(id)?.timeline.find(due.key)?.at ?? 0) > ledger.now);
    const fields = { cause: "schedule" as const, generation: 0, triggerId: trigger.id, scheduledAt: due.at };
    recordSkipped(ledger, { ...trigger, tasks }, due, fields, "A deploy moved its scheduled time into the past.");
  }
}
