// A schedule's cursor moves up to now, and each firing that it passes makes its runs.

import type { Project, Schedule, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run, RunDetails } from "../ledger/records.ts";
import { isMember } from "../partitions/spans.ts";
import { createRun, type NewRun, triggeredRun, waitingRun } from "../runs/create.ts";
import { endRun } from "../runs/end.ts";
import { DAY } from "../time/days.ts";
import type { Due } from "../time/timetable.ts";
import { claimPeriod, releaseAll } from "./fire.ts";
import { findingsOf, passesEmptyMinutes } from "./inputs.ts";
import { isTimed, judgmentFor } from "./judgment.ts";
import { addWake, TICK } from "./wake.ts";

export const MISSED_AFTER_MS = 5 * 60_000;
export const HORIZON_MS = 10 * 366 * DAY;

export interface TickOptions {
  /** The Schedule is paused in Temporal, so its periods become paused runs. */
  paused?: boolean;
  /** It stops after about this many runs, and leaves the rest due. */
  mostRuns?: number;
}

export function nextFiring({ timetable }: Schedule, from: number, before = from + HORIZON_MS): number | null {
  for (const { at } of timetable.firings(from, before)) return at;
  return null;
}

/** Says whether more is due. If Temporal fires when no period is due, or fires twice, no run is made. */
export function tick(ledger: Ledger, project: Project, schedule: Schedule, options: TickOptions = {}): boolean {
  const { now } = ledger;
  const cursor = ledger.cursors.by.schedule.find(schedule.spec.name, project.name);
  const tasks = schedule.triggers.reduce((sum, trigger) => sum + trigger.tasks.length, 0);
  let at = cursor?.nextAt ?? null;
  if (!cursor || at === null || at > now) return false;

  for (let made = 0; at !== null && at <= now && made < (options.mostRuns ?? Number.POSITIVE_INFINITY); made += tasks) {
    at = fireAt(ledger, schedule, at, options);
  }
  ledger.cursors.update(cursor, { nextAt: at });
  return at !== null && at <= now;
}

/** Makes the runs of one firing, or of the triggers and periods that `only` passes. It gives the next firing. */
export function fireAt(
  ledger: Ledger,
  schedule: Schedule,
  at: number,
  { paused, only }: TickOptions & { only?: (trigger: Trigger, due: Due) => boolean },
): number | null {
  const { name, catchUp } = schedule.spec;
  const { now } = ledger;
  const details: RunDetails | undefined = paused ? { hold: `Schedule "${name}" was paused in Temporal.` } : undefined;
  const next = nextFiring(schedule, at + 1);
  const missed = now - at > MISSED_AFTER_MS;
  const isLastMissed = next === null || now - next <= MISSED_AFTER_MS;
  const dropped = missed && (catchUp === "none" || (catchUp === "latest" && !isLastMissed));
  const lateness = only ? "fell due before its member was added" : "was missed during an outage";
  const firings = new Map<Trigger["timetable"], Due[]>();
  for (const trigger of schedule.triggers) {
    const { timetable } = trigger;
    if (trigger.tasks.length === 0) continue;
    if (!firings.has(timetable)) firings.set(timetable, [...(timetable?.firings(at, at + 1) ?? [])]);
    for (const due of firings.get(timetable) as Due[]) {
      if (due.schedule !== name || !isMember(trigger, due.key) || only?.(trigger, due) === false) continue;
      const cause = missed ? "catch-up" : "schedule";
      const fields: NewRun = { cause, generation: 0, triggerId: trigger.id, scheduledAt: at, details };
      if (dropped) recordSkipped(ledger, trigger, due, fields, `It ${lateness}, and catchUp is "${catchUp}".`);
      else if (trigger.inputs.length === 0) startAll(ledger, trigger, due, fields);
      else startWaiting(ledger, trigger, due, fields);
    }
  }
  return next;
}

export function recordSkipped(ledger: Ledger, trigger: Trigger, due: Due, fields: NewRun, reason: string): void {
  for (const task of trigger.tasks) {
    const state = waitingRun(ledger, task, due.key) ?? ledger.stateOf(task.id, due.key);
    const run = state ?? createRun(ledger, task, due, fields);
    if (run.stage === "inputs" && run.triggerId === trigger.id) endRun(ledger, run, "skipped", reason);
  }
}

function startAll(ledger: Ledger, trigger: Trigger, due: Due, fields: NewRun): void {
  const runs: Run[] = [];
  for (const task of trigger.tasks) {
    const early = waitingRun(ledger, task, due.key);
    if (early) claimPeriod(ledger, early);
    const triggered = triggeredRun(ledger, task, due.key);
    if (!triggered) runs.push(createRun(ledger, task, due, fields));
    // The task's other trigger has already made a waiting run. This trigger fires first, so it releases that run.
    else if (triggered.stage === "inputs" && triggered.cause !== "rerun") runs.push(triggered);
  }
  releaseAll(ledger, runs, []);
}

function startWaiting(ledger: Ledger, trigger: Trigger, due: Due, fields: NewRun): void {
  const judgment = judgmentFor(ledger, trigger, due);
  if (judgment.tickAt !== null) return;
  if (trigger.sources.some(passesEmptyMinutes)) wakePrevious(ledger, trigger, due);
  // It may have been judged before the trigger had a schedule, and the runs made below still need judging.
  ledger.judgments.update(judgment, { tickAt: due.at, state: "open", watch: null });
  const { waitAtMostMs } = trigger.spec;
  for (const task of trigger.tasks) {
    const early = waitingRun(ledger, task, due.key);
    if (early) claimPeriod(ledger, early);
    const run = early ?? (triggeredRun(ledger, task, due.key) ? undefined : createRun(ledger, task, due, fields));
    if (run?.triggerId === trigger.id && waitAtMostMs !== null)
      ledger.runs.update(run, { limitAt: due.at + waitAtMostMs });
  }
  addWake(ledger, trigger, due.key, due.at, TICK);
  if (ledger.now === due.at || isTimed(trigger, judgment)) return;

  // The tick is late, and inputs that came since its time did not wake the trigger. Add those wakes now, since an
  // occurrence may have both come and expired meanwhile.
  const period = trigger.spec.match === "latest" ? "" : due.key;
  const asOf = Math.min(ledger.now, due.at + (waitAtMostMs ?? Number.POSITIVE_INFINITY));
  addWake(ledger, trigger, period, asOf);
  for (const source of period === "" ? [] : trigger.sources.filter(({ event }) => event)) {
    for (const { fact } of findingsOf(ledger, source, due, { asOf })) {
      if (fact && "receivedAt" in fact && fact.receivedAt > due.at) addWake(ledger, trigger, period, fact.receivedAt);
    }
  }
}

/** The period before may wait for minutes of a queue that have since passed with no occurrence, and so with no wake. */
function wakePrevious(ledger: Ledger, trigger: Trigger, due: Due): void {
  const previous = ledger.judgments.by.newest.find(trigger.id, "", ({ periodStart }) => periodStart < due.start);
  if (previous?.state === "open" && !isTimed(trigger, previous)) addWake(ledger, trigger, previous.period, due.at);
}
