// Nothing polls on the normal path. The sweep looks after what is timed, and what a crash or an operator left undone.

import { setTimeout } from "node:timers/promises";
import { checkDeadlines } from "../../rules/alerts/deadlines.ts";
import { checkDurations } from "../../rules/alerts/slow.ts";
import { isStopping } from "../../rules/nodes/outcome.ts";
import { enforceLimits } from "../../rules/triggers/limits.ts";
import { evictFrozenHolders } from "../../store/locks.ts";
import { type Overdue, overdueWork, type RunningRun, runningRuns, stalledBackfills } from "../../store/overdue.ts";
import { saveScheduleDigest } from "../../store/temporal-schedules.ts";
import { groupWorkflowId } from "../../temporal/ids.ts";
import { scheduleState } from "../../temporal/schedules.ts";
import { reconcileSchedules } from "../deploy/schedules.ts";
import { endStoppedRun } from "../engine/runs.ts";
import { takeTick } from "../engine/ticks.ts";
import { type Deliver, Outbox } from "../notices/outbox.ts";
import { wakeBackfill, wakeGroup } from "../runtime/effects.ts";
import { causeOf } from "../runtime/log.ts";
import type { Services } from "../runtime/services.ts";
import { inspect, transact } from "../runtime/transact.ts";
import { Reminders } from "./reminders.ts";
import { applyRetention, type Retention } from "./retention.ts";

const INTERVAL_MS = 1000;
/** How long the normal path has to do its work before the sweep steps in, and how often it then does. */
const GRACE_MS = 5000;
const RUNS_AT_ONCE = 100;
const RETENTION_EVERY_MS = 3_600_000;
/** A worker that has just started has more pressing work. */
const FIRST_RETENTION_MS = 60_000;
const BACKFILLS_EVERY_MS = 20_000;

export interface Sweep {
  stop(): Promise<void>;
}

export function startSweep(services: Services, project: string, keep: Retention, deliver: Deliver): Sweep {
  const { store, temporal, log, alarms, background } = services;
  const stopping = new AbortController();
  const { signal } = stopping;
  const outbox = new Outbox(services, signal, deliver);
  const reminders = new Reminders();
  let reconciled = -1;
  let lastRun = "";
  let overdue: Overdue | undefined;

  /** Runs a chore until stopped. Each has a loop of its own, so that one that waits on Temporal delays no other. */
  const repeat = async (what: string, everyMs: number, chore: () => Promise<unknown>): Promise<void> => {
    let failing = false;
    while (!signal.aborted) {
      try {
        await chore();
        failing = false;
      } catch (error) {
        if (!failing && !signal.aborted)
          log("warn", `The sweep could not ${what}. It keeps trying.`, { error: causeOf(error) });
        failing = true;
      }
      await setTimeout(everyMs, undefined, { signal }).catch(() => {});
    }
  };

  const enforceTimeLimits = async (): Promise<void> => {
    overdue = await overdueWork(store.sql, project, GRACE_MS);
    if (overdue.limits) await transact(services, project, (ledger) => enforceLimits(ledger, project));
    if (overdue.deadlines) await transact(services, project, (ledger) => checkDeadlines(ledger, project));
    if (overdue.durations) await transact(services, project, (ledger) => checkDurations(ledger, project));
    if (overdue.notices) await store.catalog().then(() => outbox.send(project));
  };

  const repeatWakes = async (): Promise<void> => {
    const { triggers } = await store.catalog();
    const pending = background.pending("wake a group");
    for (const id of reminders.dueAmong(overdue?.triggers ?? [])) {
      const trigger = triggers.get(id)?.base;
      if (trigger?.project !== project || pending.has(groupWorkflowId(project, trigger.name))) continue;
      wakeGroup(services, trigger);
    }
  };

  const takeLateTicks = async (): Promise<void> => {
    for (const name of overdue?.schedules ?? []) {
      const state = await scheduleState(temporal, project, name);
      while (!signal.aborted && (await takeTick(services, project, name, state === "paused")).againInMs === 0);
      if (state === "paused") continue;
      // It did not fire when it should have, so it may have been changed or deleted in Temporal.
      await saveScheduleDigest(store.sql, project, name, null);
      reconciled = -1;
    }
    const { revision } = store;
    if (reconciled !== revision) await reconcileSchedules(services, project);
    reconciled = revision;
  };

  const checkRuns = async (): Promise<void> => {
    // Starts that are still waiting their turn in this process would look lost.
    const starting = background.pending("start a run's workflow");
    const runs = await runningRuns(store.sql, project, GRACE_MS, lastRun, RUNS_AT_ONCE);
    lastRun = runs.length < RUNS_AT_ONCE ? "" : (runs.at(-1)?.id ?? "");
    for (const run of runs)
      if (!signal.aborted && !starting.has(run.workflowId)) await checkRun(services, project, run);
  };

  const wakeBackfills = async (): Promise<void> => {
    const ids = await stalledBackfills(store.sql, project);
    if (ids.length === 0) return;
    const backfills = await inspect(services, (ledger) =>
      ids.flatMap((id) => ledger.backfills.by.id.find(id) ?? []).map((each) => [ledger.taskOf(each), each] as const),
    );
    for (const [task, backfill] of backfills) wakeBackfill(services, task, backfill);
  };

  const sendNotices = (name: string): void => void (name === project && outbox.send(project).catch(() => {}));
  alarms.on("notices", sendNotices);
  const chores = [
    repeat("enforce time limits", INTERVAL_MS, enforceTimeLimits),
    repeat("repeat lost wakes", GRACE_MS, repeatWakes),
    repeat("take late ticks", GRACE_MS, takeLateTicks),
    repeat("check running workflows", GRACE_MS, checkRuns),
    repeat("wake backfills", BACKFILLS_EVERY_MS, wakeBackfills),
    repeat("free the locks of frozen processes", GRACE_MS, () => evictFrozenHolders(store.sql)),
    setTimeout(FIRST_RETENTION_MS, undefined, { signal }).then(
      () => repeat("remove old records", RETENTION_EVERY_MS, () => applyRetention(services, project, keep, signal)),
      () => {},
    ),
  ];
  return {
    async stop() {
      stopping.abort();
      alarms.off("notices", sendNotices);
      await Promise.all([...chores, outbox.idle()]);
    },
  };
}

/** Starts a workflow that was never started, repeats a lost cancellation, and ends a run whose workflow was closed. */
async function checkRun(
  services: Services,
  project: string,
  { id, workflowId, version, stopping: mayBeStopping, answered }: RunningRun,
): Promise<void> {
  const state = await services.temporal.stateOf(workflowId);
  if (state === "running") for (const node of answered) await services.temporal.wake(workflowId, node);
  if (state === "running" && !mayBeStopping) return;
  if (typeof state === "object") {
    const reason = `Its workflow was ${state.closed} in Temporal.`;
    await endStoppedRun(services, { project, runId: id, version }, { id: workflowId, reason, wasAbrupt: true });
    return;
  }
  await transact(services, project, (ledger) => {
    const run = ledger.run(id);
    if (run?.stage !== "running" || run.workflowId !== workflowId) return;
    if (state === "missing") ledger.effects.push({ kind: "start", run });
    else if (isStopping(run)) ledger.effects.push({ kind: "stop", run });
  });
}
