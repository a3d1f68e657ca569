// Each action, as the rule that it applies to each item.

import { checkParams } from "../../definitions/options/params.ts";
import { refuseDryRunPastApproval, refuseMarkPastApproval } from "../../rules/actions/approvers.ts";
import {
  blockedPeriods,
  cancelBackfill,
  changePace,
  sameBackfill,
  startBackfill,
} from "../../rules/actions/backfill.ts";
import { awaitsInputBackfill } from "../../rules/actions/backfill-order.ts";
import { CONCERNS } from "../../rules/actions/concerned.ts";
import { notePausedMembers, overrideTask, pausePeriod, resumePeriod, resumeTask } from "../../rules/actions/pause.ts";
import { partitionsInRange, periodsInRange } from "../../rules/actions/range.ts";
import { earlierRetry, retryRun } from "../../rules/actions/retry.ts";
import { markSuccess, runPeriod, runTask, runToMark, waiveInput } from "../../rules/actions/run.ts";
import type { Task } from "../../rules/catalog/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Downstream, Run } from "../../rules/ledger/records.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { decide } from "../../rules/nodes/answer.ts";
import { labelOf, partitionFlags } from "../../rules/partitions/partition.ts";
import { Refusal } from "../../rules/refusal.ts";
import { stopRun } from "../../rules/runs/end.ts";
import { openRuns } from "../../rules/runs/shared-period.ts";
import type { Period } from "../../rules/time/period.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { backfillWithId } from "../queries/runs.ts";
import type { Pausable } from "../runtime/pacing.ts";
import { inspect } from "../runtime/transact.ts";
import { overrideEventSteps, revokeSteps, sendSteps } from "./event-steps.ts";
import { perform } from "./perform.ts";
import { refuseIfFarReaching } from "./reach.ts";
import { refuseWhatOnlyOperatorsMay } from "./runner.ts";
import type { ActionName, ActionRequest, ActionResult } from "./shapes.ts";
import { type Outcome, type Step, unchangedUnless } from "./step.ts";
import { MAX_STEPS, onRuns, onTasks, selectTasks, stepOn, stepsInPeriod, stepsOver, tooMany } from "./targets.ts";

/** The fields that say what to act on. The audit log has an entry for each item instead. */
const SELECTING = new Set([
  "preview",
  "confirm",
  "fuzzy",
  "tasks",
  "taskFilter",
  "filter",
  "runs",
  "backfills",
  "events",
  "occurrences",
]);

const STEPS: { [Name in ActionName]: (scope: Scope, request: ActionRequest<Name>) => Step[] | Promise<Step[]> } = {
  run: async (scope, request) => {
    const operator = scope.caller.using("operate");
    return stepsOver(await selectTasks(scope, request), (declared) =>
      stepsInPeriod(declared, request, (ledger, task, period) => {
        if (!operator.may(task)) refuseWhatOnlyOperatorsMay(ledger, operator, task, period, request);
        checkParams(task.spec, request.params);
        return { run: runTask(ledger, operator, task, period, request) };
      }),
    );
  },

  retry: (scope, request) =>
    onRuns(
      scope,
      request,
      (ledger, task, period, found) => {
        const run = existing(task, period, found);
        if (request.params) checkParams(task.spec, request.params, run.details.params);
        const asksMore = request.force || request.params || request.downstream === "all";
        if (run.status === "waiting" && !asksMore)
          return {
            run,
            unchanged: `${labelOf(task)} ${period.key} is still waiting. Force the retry to start it now.`,
          };
        const earlier = earlierRetry(ledger, run);
        // Stale runs come in chains, and each must wait for the retry before it.
        const checkInputs = request.checkInputs ?? request.filter?.stale;
        return {
          run: retryRun(ledger, scope.caller, run, { ...request, checkInputs }),
          unchanged:
            earlier && `${labelOf(task)} ${period.key} #${run.number} was retried already, as #${earlier.number}.`,
        };
      },
      { failureFirst: true, concerns: CONCERNS.retry },
    ),

  terminate: (scope, request) =>
    onRuns(
      scope,
      request,
      (ledger, task, period, found) => {
        const open = request.period === undefined ? [] : openRuns(ledger, task, period.key);
        const run = open.at(-1) ?? existing(task, period, found);
        const runs = open.length > 0 ? open : [run];
        if (run.stage === null && run.status !== "terminated")
          throw new Refusal("conflict", `${labelOf(task)} ${period.key} has ended already, as ${run.status}.`);
        const isNew = runs.some(({ stage, details }) => stage !== null && !details.stop);
        const state = run.stage === null ? "terminated" : "being stopped";
        const reason = `${scope.caller.name} terminated it${request.reason ? `: ${request.reason}` : "."}`;
        for (const each of runs) stopRun(ledger, each, "terminated", reason);
        return { run, ...unchangedUnless(isNew, `${labelOf(task)} ${period.key} is ${state} already.`) };
      },
      { concerns: CONCERNS.terminate },
    ),

  "mark-success": async (scope, { from, through, downstream, ...selection }) => {
    if (from === undefined && through === undefined)
      return onRuns(
        scope,
        selection,
        (ledger, task, period, _run, only) => mark(scope, ledger, task, period, downstream, only),
        { failureFirst: true },
      );
    if (
      from === undefined ||
      through === undefined ||
      !(selection.tasks ?? selection.taskFilter) ||
      selection.period ||
      selection.filter ||
      selection.runs
    )
      throw new Refusal("invalid", 'A range takes "tasks", "from" and "through", and nothing else to act on.', {
        field: "from",
      });
    let count = 0;
    return (await selectTasks(scope, { ...selection, filter: selection.taskFilter }))
      .flatMap((declared) => partitionsInRange(declared, selection.partition, { from, through }))
      .flatMap((chosen) =>
        periodsInRange(chosen, from, through).map((period) => {
          if (++count > MAX_STEPS) throw tooMany("periods");
          return stepOn(chosen, `${labelOf(chosen)} ${period.key}`, (ledger, task) =>
            mark(scope, ledger, task, period, downstream),
          );
        }),
      );
  },

  waive: (scope, request) =>
    onRuns(
      scope,
      request,
      (ledger, task, period) => {
        const isNew = !ledger.stateOf(task.id, period.key)?.details.waived?.includes(request.input);
        const run = waiveInput(ledger, scope.caller, task, period, request.input);
        return {
          run,
          ...unchangedUnless(isNew, `${labelOf(task)} ${period.key} goes without ${request.input} already.`),
        };
      },
      { concerns: CONCERNS.waive },
    ),

  approve: (scope, request) => decisionSteps(scope, request, true),
  reject: (scope, request) => decisionSteps(scope, request, false),

  "pause-run": (scope, request) =>
    onRuns(
      scope,
      request,
      (ledger, task, period, run, only) => {
        const hasChanged = pausePeriod(ledger, scope.caller, task, period, only);
        return { run, ...unchangedUnless(hasChanged, `${labelOf(task)} ${period.key} is paused already.`) };
      },
      { concerns: CONCERNS.pause, alsoWhole: true },
    ),

  "resume-run": (scope, request) =>
    onRuns(
      scope,
      request,
      (ledger, task, period, run, only) => {
        const hasChanged = resumePeriod(ledger, task, period, only);
        return { run, ...unchangedUnless(hasChanged, `${labelOf(task)} ${period.key} is not paused.`) };
      },
      { alsoWhole: true },
    ),

  pause: (scope, request) =>
    onTasks(scope, request, (ledger, task) => {
      notePausedMembers(ledger, task, request.partition, true);
      return unchangedUnless(overrideTask(ledger, task, { mode: "paused" }), `${labelOf(task)} is paused already.`);
    }),

  resume: (scope, request) =>
    onTasks(scope, request, (ledger, task) => {
      notePausedMembers(ledger, task, request.partition, false);
      return unchangedUnless(resumeTask(ledger, task, request.held), `${labelOf(task)} is not paused.`);
    }),

  override: (scope, { tasks, filter, fuzzy, partition, preview: _preview, confirm: _confirm, ...request }) => {
    const { reason: _reason, ...change } = request;
    if (Object.keys(change).length === 0)
      throw new Refusal("invalid", "There is nothing to change.", {
        fix: "Give mode, priority, owner or resourceGroup.",
      });
    return onTasks(scope, { tasks, filter, fuzzy, partition }, (ledger, task) => {
      if (change.mode === "dry-run") refuseDryRunPastApproval(scope.caller.principal, task);
      if (task.partition && change.mode !== undefined)
        notePausedMembers(ledger, task, partition, change.mode === "paused");
      return unchangedUnless(overrideTask(ledger, task, change), `${labelOf(task)} is set so already.`);
    });
  },

  backfill: backfillSteps,

  "cancel-backfill": async (scope, { backfills }) => {
    const found = await inspect(scope.services, (ledger) => {
      // Reading them all first loads them in one go.
      for (const id of backfills) ledger.backfills.by.id.find(id);
      return backfills.map((id) => backfillWithId(scope, ledger, id));
    });
    return found.map(({ id, project, taskId }) => ({
      ...{ project, taskId, subject: id },
      act(ledger) {
        const backfill = ledger.backfills.by.id.find(id);
        if (backfill?.status !== "running")
          return { backfill, unchanged: `Backfill ${id} is ${backfill?.status ?? "removed"} already.` };
        cancelBackfill(ledger, backfill, `${scope.caller.name} cancelled its backfill.`);
        return { backfill };
      },
    }));
  },

  send: sendSteps,
  revoke: revokeSteps,
  "override-event": overrideEventSteps,
};

export async function act<Name extends ActionName>(
  scope: Scope,
  name: Name,
  request: ActionRequest<Name>,
  key: string | undefined,
): Promise<ActionResult> {
  return perform(scope, {
    name,
    steps: await STEPS[name](scope, request),
    options: Object.fromEntries(Object.entries(request).filter(([field]) => !SELECTING.has(field))) as JsonObject,
    preview: request.preview ?? false,
    confirm: request.confirm,
    key:
      key === undefined
        ? undefined
        : { scope: scope.caller.name, key, request: [name, scope.project ?? null, request] },
  });
}

function decisionSteps(scope: Scope, request: ActionRequest<"approve">, approved: boolean): Promise<Step[]> {
  return onRuns(
    scope,
    request,
    (ledger, task, period, found) => {
      // A later run of the period may be queued behind the one that asks.
      const running = request.period === undefined ? [] : runningIn(ledger, task, period);
      if (running.length > 1)
        throw new Refusal("conflict", `${labelOf(task)} has several runs under way for ${period.key}.`, {
          fix: `Give the id of one: ${running.slice(0, 10).map(runId).join(", ")}.`,
        });
      const run = running[0] ?? existing(task, period, found);
      const note = request.note ?? request.reason;
      const node = decide(ledger, run, scope.caller.principal, { approved, node: request.node, note });
      return { run, decided: { node, run: runId(run) } };
    },
    { concerns: CONCERNS.decide },
  );
}

function runningIn(ledger: Ledger, task: Task, { key }: Period): Run[] {
  return ledger.runs.by.period.list(task.id, key).filter(({ stage }) => stage === "running");
}

async function backfillSteps(scope: Scope, request: ActionRequest<"backfill">): Promise<Step[]> {
  const { caller } = scope;
  const downstreamTasks = request.downstreamTasks?.map((name) => findTask(scope, name));
  if (downstreamTasks && request.downstream !== "all")
    throw new Refusal("invalid", 'downstreamTasks needs downstream: "all".', { field: "downstream" });
  const chosen = downstreamTasks && new Set(downstreamTasks.map(({ id }) => id));
  const actor = { name: caller.name, may: (task: Task) => caller.may(task) && (chosen?.has(task.base.id) ?? true) };
  const options = { ...request, downstreamTasks };
  const tasks: Task[] = [];
  const stepFor = (each: Task): Step =>
    stepOn(each, labelOf(each), (ledger, task) => {
      checkParams(task.spec, request.params);
      const running = sameBackfill(ledger, caller, task, options);
      if (running) {
        const hasChanged = changePace(ledger, running, options);
        return {
          backfill: running,
          ...unchangedUnless(hasChanged, `This backfill of ${labelOf(task)} is running already.`),
        };
      }
      const periods = periodsInRange(task, request.from, request.through);
      // An input that is being backfilled may succeed yet.
      const settled = request.force ? [] : periods.filter((period) => !awaitsInputBackfill(ledger, task, period));
      const failures = blockedPeriods(ledger, task, settled);
      const blocked = [...failures].map(([period, failure]) => ({ task, period, failure }));
      const backfill = startBackfill(ledger, caller, task, options);
      if (backfill.total * tasks.length > MAX_STEPS) throw tooMany("periods");
      const foresee = function* (): Pausable<void> {
        for (const period of periods.filter(({ key }) => !failures.has(key))) {
          yield;
          ledger.refuseIfOverloaded();
          if (period.start >= backfill.leftFrom && period.start < backfill.leftTo)
            runPeriod(ledger, actor, task, period, "backfill", request, { backfill: backfill.id });
        }
      };
      return { backfill, blocked, foresee };
    });
  const steps = stepsOver(await selectTasks(scope, request), (declared) => {
    const partitions = partitionsInRange(declared, request.partition, request);
    for (const each of partitions) tasks.push(each);
    return partitions.map(stepFor);
  });
  if (request.preview && request.downstream === "all") await refuseIfFarReaching(tasks, request, actor.may);
  return steps;
}

function mark(
  { caller }: Scope,
  ledger: Ledger,
  task: Task,
  period: Period,
  downstream?: Downstream,
  only?: Run,
): Outcome {
  const state = runToMark(ledger, task, period, only);
  const hadSucceeded = state?.status === "succeeded" && !state.stale;
  if (!hadSucceeded) refuseMarkPastApproval(ledger, caller.principal, task, state);
  const run = markSuccess(ledger, caller, task, period, downstream, only);
  if (!hadSucceeded) return { run };
  return { run, unchanged: `${labelOf(task)} ${period.key} has succeeded already.`, wakesAgain: downstream !== "none" };
}

function existing(task: Task, period: Period, run: Run | undefined): Run {
  if (run) return run;
  throw new Refusal("conflict", `${labelOf(task)} has no run for ${period.key}.`, {
    fix: `\`tidegate why ${task.name}${partitionFlags(task.partition?.values)} --period ${period.key}\` says why, and \`tidegate run\` makes one.`,
  });
}
