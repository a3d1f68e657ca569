// What an operator or a sender does, by name.

import { checkAgainst } from "../definitions/options/json-schema.ts";
import { unlimited } from "../rules/actions/actor.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { CONCERNS, type Concerns } from "../rules/actions/concerned.ts";
import { notePausedMembers, overrideTask, pausePeriod, resumePeriod, resumeTask } from "../rules/actions/pause.ts";
import { partitionsInRange } from "../rules/actions/range.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { markSuccess, runTask } from "../rules/actions/run.ts";
import type { Task } from "../rules/catalog/catalog.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import type { Run } from "../rules/ledger/records.ts";
import type { MemberUpdate } from "../rules/partitions/members.ts";
import { labelOf } from "../rules/partitions/partition.ts";
import { isPartial, meansAll, partitionNamed, partitionsFor, wholeOrPartitions } from "../rules/partitions/select.ts";
import { Refusal } from "../rules/refusal.ts";
import { stopRun } from "../rules/runs/end.ts";
import { failuresInQueue } from "../rules/runs/shared-period.ts";
import type { Period } from "../rules/time/period.ts";
import { acceptOccurrence } from "../rules/triggers/occurrences.ts";
import { findEvent, findTask } from "./names.ts";
import type { Action } from "./scenario.ts";
import type { Simulator } from "./simulator.ts";

export const OPERATOR = unlimited("An operator");

export function act(simulator: Simulator, action: Action): void {
  const { ledger, project } = simulator;
  if ("worker" in action) {
    if (action.worker === "stop") simulator.stopWorker();
    else simulator.startWorker();
    return;
  }
  if ("members" in action) return simulator.updateMembers(memberUpdateOf(action));
  const { partition } = action;
  /** Each partition that is meant, with the period. A task without `per` is its own one partition. */
  const inPeriod = (name: string, text: string, concerns?: Concerns): { task: Task; period: Period }[] => {
    const declared = findTask(project, name);
    const period = periodNamed(declared, text);
    const isMeant = ({ id }: Task): boolean =>
      !concerns || !isPartial(declared, partition) || concerns(ledger.stateOf(id, period.key));
    return partitionsFor(declared, partition, period.key).flatMap((task) => (isMeant(task) ? { task, period } : []));
  };

  if ("event" in action) {
    const { period, payload = null } = action;
    const event = partitionNamed(findEvent(project, action.event), partition);
    // A simulation that is only about timing need not supply a payload.
    if (action.payload !== undefined) checkAgainst(event.spec.payload, payload, "payload");
    acceptOccurrence(ledger, event, { period, payload, sentBy: OPERATOR.name });
  } else if ("run" in action) {
    for (const { task, period } of inPeriod(action.run, action.period)) {
      // A run of another project's task stands in for one that its own trigger would start.
      const downstream = action.downstream ?? (task.absent ? "waiting" : undefined);
      runTask(ledger, OPERATOR, task, period, { downstream, checkInputs: action.checkInputs, aside: action.aside });
    }
  } else if ("retry" in action) {
    const { downstream, force } = action;
    for (const { task, period } of inPeriod(action.retry, action.period, CONCERNS.retry)) {
      const failures = failuresInQueue(ledger, task, period.key);
      for (const run of failures.length > 0 ? failures : [newestRun(ledger, task, period)])
        retryRun(ledger, OPERATOR, run, { downstream, force });
    }
  } else if ("backfill" in action) {
    for (const task of partitionsInRange(findTask(project, action.backfill), partition, action))
      startBackfill(ledger, OPERATOR, task, action);
  } else if ("pause" in action) {
    const declared = findTask(project, action.pause);
    if (action.period === undefined) notePausedMembers(ledger, declared, partition, true);
    if (action.period === undefined)
      for (const task of wholeOrPartitions(declared, partition)) overrideTask(ledger, task, { mode: "paused" });
    else {
      for (const { task, period } of inPeriod(action.pause, action.period, CONCERNS.pause))
        pausePeriod(ledger, OPERATOR, task, period);
      if (meansAll(declared, partition)) pausePeriod(ledger, OPERATOR, declared, periodNamed(declared, action.period));
    }
  } else if ("resume" in action) {
    const declared = findTask(project, action.resume);
    if (action.period === undefined) notePausedMembers(ledger, declared, partition, false);
    if (action.period === undefined)
      for (const task of wholeOrPartitions(declared, partition)) resumeTask(ledger, task, action.held);
    else {
      for (const { task, period } of inPeriod(action.resume, action.period)) resumePeriod(ledger, task, period);
      if (meansAll(declared, partition)) resumePeriod(ledger, declared, periodNamed(declared, action.period));
    }
  } else if ("terminate" in action) {
    for (const { task, period } of inPeriod(action.terminate, action.period, CONCERNS.terminate))
      stopRun(ledger, newestRun(ledger, task, period), "terminated", `${OPERATOR.name} terminated it.`);
  } else {
    for (const { task, period } of inPeriod(action["mark-success"], action.period)) {
      const failures = failuresInQueue(ledger, task, period.key);
      for (const only of failures.length > 0 ? failures : [undefined])
        markSuccess(ledger, OPERATOR, task, period, action.downstream, only);
    }
  }
}

function memberUpdateOf({
  members: dimension,
  list,
  value,
  from,
  through,
}: Extract<Action, { members: string }>): MemberUpdate {
  if (list && value === undefined) return { dimension, listed: list };
  if (!list && value !== undefined) return { dimension, changes: [{ value, from, through }] };
  throw new Refusal("invalid", 'Give either "value" or "list".');
}

function newestRun(ledger: Ledger, task: Task, { key }: Period): Run {
  const run = ledger.stateOf(task.id, key);
  if (run) return run;
  throw new Refusal("not-found", `${labelOf(task)} has no run for ${key} at ${new Date(ledger.now).toISOString()}.`, {
    fix: 'Do this later, or start one with "run".',
  });
}
