// The downstream periods that an action leaves waiting, because its runs wake nothing.

import { periodsInRange } from "../../rules/actions/range.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { countsAsState, type Ledger } from "../../rules/ledger/ledger.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import { periodOfRun } from "../../rules/runs/period.ts";
import type { Period } from "../../rules/time/period.ts";
import { periodsWaitingFor } from "../../rules/triggers/rerun.ts";
import type { Scope } from "../access/scope.ts";
import { MAX_ITEMS } from "../queries/shapes/common.ts";
import type { ActionResult } from "./shapes.ts";
import type { Outcome } from "./step.ts";

export function waitingDownstream(
  scope: Scope,
  ledger: Ledger,
  outcomes: Outcome[],
): Pick<ActionResult, "waiting" | "moreWaiting"> {
  const found = new Map<string, ActionResult["waiting"][number]>();
  let looked = 0;
  for (const [upstream, own] of quietPeriods(ledger, outcomes)) {
    for (const { trigger, period } of periodsWaitingFor(ledger, upstream, own)) {
      // Its tick is still to come, and will find the run.
      if (trigger.timetable && period.at > ledger.now) continue;
      for (const task of trigger.tasks.filter(scope.caller.may)) {
        if (++looked > MAX_ITEMS) return { waiting: [...found.values()], moreWaiting: true };
        const status = ledger.stateOf(task.id, period.key)?.status ?? null;
        if (status === null || status === "waiting" || status === "skipped")
          found.set(`${task.id} ${period.key}`, {
            project: task.project,
            task: task.name,
            ...partitionField(task),
            period: period.key,
            status,
          });
      }
    }
  }
  return { waiting: [...found.values()], moreWaiting: false };
}

/** The periods that the outcomes run without waking anyone. */
function* quietPeriods(ledger: Ledger, outcomes: Outcome[]): Generator<[Task, Period]> {
  for (const { run, backfill } of outcomes) {
    if (run?.downstream === "none" && countsAsState(run)) yield [ledger.taskOf(run), periodOfRun(run)];
    if (backfill?.downstream !== "none" || backfill.status === "cancelled") continue;
    const task = ledger.taskOf(backfill);
    if (task.dependants.length === 0) continue;
    for (const period of periodsInRange(task, backfill.firstPeriod, backfill.lastPeriod)) yield [task, period];
  }
}
