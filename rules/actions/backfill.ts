import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Backfill, Downstream, Run } from "../ledger/records.ts";
import type { JsonObject } from "../manifest.ts";
import type { Expected } from "../periods/expected.ts";
import { Refusal } from "../refusal.ts";
import { waitingRun } from "../runs/create.ts";
import { stopRun } from "../runs/end.ts";
import type { Period } from "../time/period.ts";
import { failedInputs } from "../triggers/failed-inputs.ts";
import { hasUnsettledInput } from "../triggers/unsettled-inputs.ts";
import { addWake } from "../triggers/wake.ts";
import type { Actor } from "./actor.ts";
import { awaitsInputBackfill, dependantBackfills } from "./backfill-order.ts";
import { periodsInRange, periodsStartingIn } from "./range.ts";
import { runPeriod } from "./run.ts";

export const MAX_CONCURRENCY = 1000;
/** A backfill counts all its blocked periods, and keeps the keys of this many. */
const MAX_BLOCKED_KEPT = 1000;

export interface BackfillOptions {
  /** Period keys, both included. Dates cover their whole day. */
  from: string;
  through: string;
  concurrency?: number | undefined;
  order?: Backfill["order"] | undefined;
  params?: JsonObject | undefined;
  downstream?: Downstream | undefined;
  /** The only tasks that `downstream: "all"` runs again. */
  downstreamTasks?: Task[] | undefined;
  /** Also run the periods whose input is on record as failed, and those that are still to come. */
  force?: boolean | undefined;
}

/** The running backfill that does the same work as these options ask for, at whatever pace. */
export function sameBackfill(ledger: Ledger, actor: Actor, task: Task, options: BackfillOptions): Backfill | undefined {
  const running = ledger.backfills.by.running.list(task.id);
  if (running.length === 0) return undefined;
  const periods = periodsInRange(task, options.from, options.through);
  const { downstream = "none", params = null, force = false } = options;
  return running.find(
    (each) =>
      each.firstPeriod === periods[0]?.key &&
      each.lastPeriod === periods.at(-1)?.key &&
      each.downstream === downstream &&
      each.force === force &&
      JSON.stringify(each.params) === JSON.stringify(params) &&
      String(each.downstreamTasks?.toSorted()) === String(rerunnableTasks(ledger, actor, options)?.toSorted()),
  );
}

/** Gives a running backfill the concurrency and the order that are asked for, and says whether either is new. */
export function changePace(ledger: Ledger, backfill: Backfill, options: BackfillOptions): boolean {
  const { concurrency = backfill.concurrency, order = backfill.order } = options;
  if (concurrency === backfill.concurrency && order === backfill.order) return false;
  checkOrder(ledger.taskOf(backfill), order);
  ledger.backfills.update(backfill, { concurrency, order });
  advanceAlone(ledger, backfill);
  ledger.effects.push({ kind: "backfill", backfill });
  return true;
}

/** Asked twice while the first is running, it returns the first, at the pace asked for last. */
export function startBackfill(ledger: Ledger, actor: Actor, task: Task, options: BackfillOptions): Backfill {
  const same = sameBackfill(ledger, actor, task, options);
  if (same) {
    changePace(ledger, same, options);
    return same;
  }
  const periods = periodsInRange(task, options.from, options.through);
  const [first, last] = [periods[0] as Expected, periods.at(-1) as Expected];
  const { order = "oldest", concurrency = 1, downstream = "none", params = null, force = false } = options;
  checkOrder(task, order);
  if (!force) checkNoneAhead(ledger, task, periods);
  const backfill = ledger.backfills.insert({
    id: newBackfillId(ledger, task),
    project: task.project,
    taskId: task.id,
    status: "running",
    firstPeriod: first.key,
    lastPeriod: last.key,
    order,
    concurrency,
    downstream,
    params,
    force,
    downstreamTasks: rerunnableTasks(ledger, actor, options),
    leftFrom: first.start,
    leftTo: last.start + 1,
    total: periods.length,
    underWay: [],
    succeeded: 0,
    unsuccessful: 0,
    blocked: 0,
    blockedPeriods: [],
    createdBy: actor.name,
    createdAt: ledger.now,
    endedAt: null,
  });
  advanceAlone(ledger, backfill);
  ledger.effects.push({ kind: "backfill", backfill });
  return backfill;
}

/** Such a period would run on data that is not there yet, and what waits for it would take that run for the real one. */
function checkNoneAhead({ now }: Ledger, task: Task, periods: Expected[]): void {
  const fallsDueOnceOver = ({ at, end }: Expected): boolean => at >= end;
  const ahead = periods.find((each) => each.at > now && (fallsDueOnceOver(each) ? each.end : each.start) > now);
  if (!ahead) return;
  throw new Refusal("invalid", `${task.name} ${ahead.key} is still to come, so it cannot be backfilled.`, {
    field: "through",
    fix: "End the range before it, or add force.",
  });
}

function checkOrder(task: Task, order: Backfill["order"]): void {
  if (order === "oldest" || !task.spec.afterPrevious) return;
  throw new Refusal("invalid", `Task "${task.name}" has afterPrevious, so it can only be backfilled oldest first.`, {
    field: "order",
  });
}

/** The ids of the tasks that `downstream: "all"` may run again, or `null` for any. */
function rerunnableTasks(ledger: Ledger, actor: Actor, options: BackfillOptions): number[] | null {
  if (options.downstream !== "all") return null;
  const all = [...ledger.catalog.projects.values()].flatMap(({ tasks }) => [...tasks.values()]);
  const allowed = (options.downstreamTasks ?? all).filter(actor.may);
  return allowed.length === all.length ? null : allowed.map(({ id }) => id);
}

function newBackfillId(ledger: Ledger, task: Task): string {
  for (let count = 0; ; count++) {
    const id = `${task.id}-${task.name}-${ledger.now.toString(36)}-${count}`;
    if (!ledger.backfills.by.id.find(id)) return id;
  }
}

/** Those of the periods that a backfill would not run now unless forced, each with the failed run that blocks it. */
export function blockedPeriods(ledger: Ledger, task: Task, periods: Period[]): Map<string, Run> {
  const blocked = failedInputs(ledger, task, periods);
  // Only a period that is blocked needs its own run read, to see whether an operator has waived that input.
  const withWaivers = periods.filter(({ key }) => blocked.has(key) && waitingRun(ledger, task, key)?.details.waived);
  for (const period of withWaivers) {
    const { waived } = (waitingRun(ledger, task, period.key) as Run).details;
    const failure = failedInputs(ledger, task, [period], waived).get(period.key);
    if (failure) blocked.set(period.key, failure);
    else blocked.delete(period.key);
  }
  return blocked;
}

/** Makes the runs whose turn has come, in this backfill and in those that wait for it. */
export function advanceBackfill(ledger: Ledger, backfill: Backfill): void {
  advanceAlone(ledger, backfill);
  for (const dependant of dependantBackfills(ledger, backfill)) advanceAlone(ledger, dependant);
}

/** Whether its next period waits for the backfill of an input. */
export function isHeldUp(ledger: Ledger, backfill: Backfill): boolean {
  const task = ledger.taskOf(backfill);
  const [next] = periodsLeft(task, backfill);
  return next !== undefined && awaitsInputBackfill(ledger, task, next);
}

function advanceAlone(ledger: Ledger, backfill: Backfill): void {
  if (backfill.status !== "running") return;
  const blockedBefore = backfill.blocked;
  const isFinished = takePeriods(ledger, backfill) && backfill.underWay.length === 0;
  if (isFinished) ledger.backfills.update(backfill, { status: "finished", endedAt: ledger.now });
  // No run will end for a blocked period, to wake what waits for it or to move the backfill on.
  const hasBlocked = backfill.blocked > blockedBefore;
  if (hasBlocked) wakeReruns(ledger, backfill);
  if (hasBlocked || isFinished) ledger.effects.push({ kind: "backfill", backfill });
}

/** Takes periods until the backfill is full or must wait, and says whether it took the last. */
function takePeriods(ledger: Ledger, backfill: Backfill): boolean {
  const task = ledger.taskOf(backfill);
  let taken = 0;
  let last: Expected | undefined;
  let hasReadAhead = false;
  for (const period of periodsLeft(task, backfill)) {
    // Periods that an hour lost to a clock change leaves empty share their start with the next.
    const full = backfill.underWay.length >= backfill.concurrency || taken >= MAX_CONCURRENCY;
    if (period.start !== last?.start && (full || awaitsInputBackfill(ledger, task, period))) return false;
    ledger.backfills.update(
      backfill,
      backfill.order === "oldest" ? { leftFrom: period.start + 1 } : { leftTo: period.start },
    );
    if (backfill.force || blockedPeriods(ledger, task, [period]).size === 0) startPeriod(ledger, backfill, period);
    else {
      noteBlocked(ledger, backfill, period);
      if (!hasReadAhead) readAhead(ledger, backfill);
      hasReadAhead = true;
    }
    last = period;
    taken++;
  }
  return true;
}

function periodsLeft(task: Task, { leftFrom, leftTo, order }: Backfill): Generator<Expected> {
  return periodsStartingIn(task, leftFrom, leftTo, order);
}

function startPeriod(ledger: Ledger, backfill: Backfill, period: Period): void {
  const task = ledger.taskOf(backfill);
  const state = ledger.stateOf(task.id, period.key);
  // Another backfill's run waits in this period already.
  if (state?.status === "waiting" && state.details.backfill !== undefined)
    return ledger.backfills.update(backfill, { total: backfill.total - 1 });
  const allowed = backfill.downstreamTasks && new Set(backfill.downstreamTasks);
  const actor: Actor = { name: backfill.createdBy, may: ({ base }) => allowed?.has(base.id) ?? true };
  const checkInputs = !backfill.force && hasUnsettledInput(ledger, task, period, state?.details.waived);
  const options = { params: backfill.params ?? undefined, downstream: backfill.downstream, checkInputs };
  const run = runPeriod(ledger, actor, task, period, "backfill", options, { backfill: backfill.id });
  if (run.stage !== null) ledger.backfills.update(backfill, { underWay: [...backfill.underWay, runId(run)] });
}

/** A blocked period gets no run, so whatever state it has stays. */
function noteBlocked(ledger: Ledger, backfill: Backfill, { key }: Period): void {
  const { blocked, blockedPeriods: keys } = backfill;
  const kept = keys.length < MAX_BLOCKED_KEPT ? [...keys, key] : keys;
  ledger.backfills.update(backfill, { blocked: blocked + 1, blockedPeriods: kept });
}

/** Blocked periods come in a row. Reading the next ones' inputs together spares a round of loading for each. */
function readAhead(ledger: Ledger, backfill: Backfill): void {
  const task = ledger.taskOf(backfill);
  const periods: Expected[] = [];
  for (const period of periodsLeft(task, backfill)) {
    periods.push(period);
    if (periods.length === MAX_CONCURRENCY) break;
  }
  blockedPeriods(ledger, task, periods);
}

/** Makes no more runs, and terminates those under way. */
export function cancelBackfill(ledger: Ledger, backfill: Backfill, reason: string): void {
  if (backfill.status !== "running") return;
  ledger.backfills.update(backfill, { status: "cancelled", endedAt: ledger.now });
  for (const id of backfill.underWay) {
    const run = ledger.run(id);
    if (run) stopRun(ledger, run, "terminated", reason);
  }
  wakeReruns(ledger, backfill);
  ledger.effects.push({ kind: "backfill", backfill });
}

/** Reruns downstream no longer wait for the periods that the backfill will not run. */
function wakeReruns(ledger: Ledger, backfill: Backfill): void {
  for (const { trigger } of backfill.downstream === "all" ? ledger.taskOf(backfill).dependants : []) {
    for (const { period, reopenedAt } of ledger.judgments.by.open.list(trigger.id)) {
      if (reopenedAt !== null) addWake(ledger, trigger, period, ledger.now);
    }
  }
}
