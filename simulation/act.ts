// What an operator or a sender does, by name.
import { checkAgainst } from "../definitions/options/json-schema.ts";
import { unlimited } from "../rules/actions/actor.ts";
import { startBackfill } from "../rules/actions/backfill.ts";
import { overrideTask, pausePeriod, resumePeriod, resumeTask } from "../rules/actions/pause.ts";
import { retryRun } from "../rules/actions/retry.ts";
import { markSuccess, runTask } from "../rules/actions/run.ts";
import type { Project } from "../rules/catalog/catalog.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import type { Run } from "../rules/ledger/records.ts";
import { Refusal } from "../rules/refusal.ts";
import { stopRun } from "../rules/runs/end.ts";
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
  } else if ("event" in action) {
    const { period, payload = null } = action;
    const event = findEvent(project, action.event);
    // A simulation that is only about timing need not supply a payload.
    if (action.payload !== undefined) checkAgainst(event.spec.payload, payload, "payload");
    acceptOccurrence(ledger, event, { period, payload, sentBy: OPERATOR.name });
  } else if ("run" in action) {
    const task = findTask(project, action.run);
    // A run of another project's task stands in for one that its own trigger would start.
    const downstream = action.downstream ?? (task.absent ? "waiting" : undefined);
    runTask(ledger, OPERATOR, task, periodNamed(task, action.period), { downstream, checkInputs: action.checkInputs });
  } else if ("retry" in action) {
    const { downstream, force } = action;
    retryRun(ledger, OPERATOR, newestRun(ledger, project, action.retry, action.period), { downstream, force });
  } else if ("backfill" in action) {
    startBackfill(ledger, OPERATOR, findTask(project, action.backfill), action);
  } else if ("pause" in action) {
    const task = findTask(project, action.pause);
    if (action.period === undefined) overrideTask(ledger, task, { mode: "paused" });
    else pausePeriod(ledger, OPERATOR, task, periodNamed(task, action.period));
  } else if ("resume" in action) {
    const task = findTask(project, action.resume);
    if (action.period === undefined) resumeTask(ledger, task, action.held);
    else resumePeriod(ledger, task, periodNamed(task, action.period));
  } else if ("terminate" in action) {
    const run = newestRun(ledger, project, action.terminate, action.period);
    stopRun(ledger, run, "terminated", `${OPERATOR.name} terminated it.`);
  } else {
    const task = findTask(project, action["mark-success"]);
    markSuccess(ledger, OPERATOR, task, periodNamed(task, action.period), action.downstream);
  }
}

function newestRun(ledger: Ledger, project: Project, name: string, period: string): Run {
  const task = findTask(project, name);
  const { key } = periodNamed(task, period);
  const run = ledger.stateOf(task.id, key);
  if (run) return run;
  throw new Refusal("not-found", `${name} has no run for ${key} at ${new Date(ledger.now).toISOString()}.`, {
    fix: 'Do this later, or start one with "run".',
  });
}
