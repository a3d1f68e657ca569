// Each action, as the rule that it applies to each item.
import { cancelBackfill, periodsInRange, startBackfill } from "../../rules/actions/backfill.ts";
import { overrideTask, pausePeriod, resumePeriod, resumeTask } from "../../rules/actions/pause.ts";
import { markSuccess, retryRun, runPeriod, runTask, waiveInput } from "../../rules/actions/run.ts";
import type { Task } from "../../rules/catalog.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { periodNamed } from "../../rules/lookup.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { stopRun } from "../../rules/runs/end.ts";
import type { Period } from "../../rules/time/period.ts";
import { findTask, type Scope } from "../access/scope.ts";
import { checkAgainst } from "../json-schema.ts";
import { backfillWithId } from "../queries/runs.ts";
import { inspect } from "../transact.ts";
import { overrideEventSteps, revokeSteps, sendSteps } from "./event-steps.ts";
import { perform, type Step } from "./perform.ts";
import type { ActionName, ActionRequest, ActionResult } from "./shapes.ts";
import { MOST_STEPS, onRuns, onTasks, selectTasks, stepOn, tooMany } from "./targets.ts";

/** The fields that say what to act on. The audit log has an entry for each item instead. */
const SELECTING = new Set(["preview", "tasks", "taskFilter", "filter", "runs", "backfills", "events", "occurrences"]);

const STEPS: { [Name in ActionName]: (scope: Scope, request: ActionRequest<Name>) => Step[] | Promise<Step[]> } = {
  run: (scope, request) =>
    onTasks(scope, request, (ledger, task) => {
      const period = periodNamed(task, request.period);
      checkAgainst(task.spec.params, request.params ?? {}, "params");
      return { run: runTask(ledger, scope.caller, task, period, request) };
    }),

  retry: (scope, request) =>
    onRuns(scope, request, (ledger, task, period, found) => {
      const run = existing(task, period, found);
      if (request.params) checkAgainst(task.spec.params, { ...run.details.params, ...request.params }, "params");
      // Stale runs come in chains, and each must wait for the retry before it.
      const checkInputs = request.checkInputs ?? request.filter?.stale;
      return { run: retryRun(ledger, scope.caller, run, { ...request, checkInputs }) };
    }),

  terminate: (scope, request) =>
    onRuns(scope, request, (ledger, task, period, found) => {
      const run = existing(task, period, found);
      if (run.stage === null && run.status !== "terminated")
        throw new Refusal("conflict", `${task.name} ${period.key} has ended already, as ${run.status}.`);
      stopRun(
        ledger,
        run,
        "terminated",
        `${scope.caller.name} terminated it${request.reason ? `: ${request.reason}` : "."}`,
      );
      return { run };
    }),

  "mark-success": async (scope, { from, through, downstream, ...selection }) => {
    if (from === undefined && through === undefined)
      return onRuns(scope, selection, (ledger, task, period) => ({
        run: markSuccess(ledger, scope.caller, task, period, downstream),
      }));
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
    return (await selectTasks(scope, { tasks: selection.tasks, filter: selection.taskFilter })).flatMap((chosen) =>
      periodsInRange(chosen, from, through).map((period) => {
        if (++count > MOST_STEPS) throw tooMany("periods");
        return stepOn(chosen, `${chosen.name} ${period.key}`, (ledger, task) => ({
          run: markSuccess(ledger, scope.caller, task, period, downstream),
        }));
      }),
    );
  },

  waive: (scope, request) =>
    onRuns(scope, request, (ledger, task, period) => ({
      run: waiveInput(ledger, scope.caller, task, period, request.input),
    })),

  "pause-run": (scope, request) =>
    onRuns(scope, request, (ledger, task, period, run) => {
      pausePeriod(ledger, scope.caller, task, period);
      return { run };
    }),

  "resume-run": (scope, request) =>
    onRuns(scope, request, (ledger, task, period, run) => {
      resumePeriod(ledger, task, period);
      return { run };
    }),

  pause: (scope, request) =>
    onTasks(scope, request, (ledger, task) => void overrideTask(ledger, task, { mode: "paused" })),

  resume: (scope, request) => onTasks(scope, request, (ledger, task) => void resumeTask(ledger, task, request.held)),

  override: (scope, { tasks, filter, preview: _preview, ...change }) => {
    if (Object.keys(change).length === 0)
      throw new Refusal("invalid", "There is nothing to change.", {
        fix: "Give mode, priority, owner or resourceGroup.",
      });
    return onTasks(scope, { tasks, filter }, (ledger, task) => void overrideTask(ledger, task, change));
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
        if (backfill) cancelBackfill(ledger, backfill, `${scope.caller.name} cancelled its backfill.`);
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
    key:
      key === undefined
        ? undefined
        : { scope: scope.caller.name, key, request: [name, scope.project ?? null, request] },
  });
}

async function backfillSteps(scope: Scope, request: ActionRequest<"backfill">): Promise<Step[]> {
  const { caller } = scope;
  const downstreamTasks = request.downstreamTasks?.map((name) => findTask(scope, name));
  if (downstreamTasks && request.downstream !== "all")
    throw new Refusal("invalid", 'downstreamTasks needs downstream: "all".', { field: "downstream" });
  const chosen = downstreamTasks && new Set(downstreamTasks.map(({ id }) => id));
  const actor = { name: caller.name, may: (task: Task) => caller.may(task) && (chosen?.has(task.id) ?? true) };
  const tasks = await selectTasks(scope, request);
  return tasks.map((each) =>
    stepOn(each, each.name, (ledger, task) => {
      checkAgainst(task.spec.params, request.params ?? {}, "params");
      const backfill = startBackfill(ledger, caller, task, { ...request, downstreamTasks });
      if (backfill.total * tasks.length > MOST_STEPS) throw tooMany("periods");
      const foresee = (): void => {
        for (const period of periodsInRange(task, request.from, request.through)) {
          ledger.refuseIfOverloaded();
          if (period.start >= backfill.leftFrom && period.start < backfill.leftTo)
            runPeriod(ledger, actor, task, period, "backfill", request, { backfill: backfill.id });
        }
      };
      return { backfill, foresee };
    }),
  );
}

function existing(task: Task, period: Period, run: Run | undefined): Run {
  if (run) return run;
  throw new Refusal("conflict", `${task.name} has no run for ${period.key}.`, {
    fix: `\`tidegate why ${task.name} --period ${period.key}\` says why, and \`tidegate run\` makes one.`,
  });
}
