import type { Grain } from "../../rules/manifest.ts";
import { withPartition } from "../../rules/partitions/partition.ts";
import { grainOf } from "../../rules/time/period.ts";
import { MODES, PRIORITIES } from "../client/choices.ts";
import { call } from "../client/request.ts";
import type { Backfill, Partition, Task, TaskDetail, TaskFilter } from "../client/types.ts";
import type { Action, Body, Field, Typed } from "./action.ts";
import { CHECK_INPUTS, downstreamField, isChecked, PARAMS, periodField, runChoices } from "./fields.ts";
import { formOf } from "./schema-form.ts";

export interface TaskTarget {
  subject: string;
  selection: { tasks?: string[] | undefined; partition?: Partition | undefined; filter?: TaskFilter; fuzzy?: boolean };
  /** The one task that is selected, once it has been read. */
  task?: TaskDetail;
}

/** One task is read when the dialog opens, so that its parameters get a form on every page. */
function withTask(target: TaskTarget, action: (target: TaskTarget) => Action): Action["complete"] {
  const { tasks: [name, ...others] = [], filter, fuzzy } = target.selection;
  if (target.task || name === undefined || others.length > 0 || (filter && !fuzzy)) return undefined;
  return async () => action({ ...target, task: await call("GET /v1/tasks/{name}", { params: { name } }) });
}

function grainLike(period: string | undefined): Grain | undefined {
  return period ? grainOf(period) : undefined;
}

/** A run that `standsIn` for the one that a trigger would have made wakes what that would have. */
export function runTasks(target: TaskTarget, period?: string, standsIn = false): Action {
  const { subject, selection, task } = target;
  const form = formOf(task?.params, "params");
  // A runner has no grid from which to choose a partition.
  const dimensions = (task?.runner && !selection.partition && task.per) || [];
  return {
    ...{ name: "run", verb: "Run", subject, about: "Starts a run now, whether or not the inputs are there." },
    complete: withTask(target, (known) => runTasks(known, period, standsIn)),
    fields: [
      periodField("period", "Period", period, grainLike(period)),
      ...dimensions.map((name) => ({ name: `per ${name}`, label: name, placeholder: "All" })),
      ...(form?.fields ?? []),
      !task?.runner && (standsIn ? downstreamField("waiting", false) : downstreamField("none")),
      PARAMS,
      !task?.runner && CHECK_INPUTS,
      {
        name: "aside",
        label: "Run it aside: it is not the period's state, and wakes nothing",
        kind: "check",
        rare: true,
      },
    ],
    body: ({ period = "", checkInputs, aside, ...typed }) => ({
      ...{ ...selection, ...runChoices(typed, form), period },
      ...(dimensions.length > 0 && { partition: membersTyped(dimensions, typed) }),
      ...(isChecked(aside) && { aside: true, downstream: "none" as const }),
      checkInputs: isChecked(checkInputs),
    }),
  };
}

function membersTyped(dimensions: string[], typed: Typed): Partition | undefined {
  const members = dimensions.map((name) => [name, typed[`per ${name}`]]).filter(([, member]) => member !== undefined);
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}

function backfill(target: TaskTarget, period?: string): Action {
  const { subject, selection, task } = target;
  const form = formOf(task?.params, "params");
  return {
    ...{ name: "backfill", verb: "Backfill", subject },
    about: "Runs every expected period of a range, and gives way to scheduled runs.",
    complete: withTask(target, (known) => backfill(known, period)),
    fields: [
      periodField("from", "From", undefined, grainLike(period)),
      periodField("through", "Through", period, grainLike(period)),
      ...(form?.fields ?? []),
      { name: "concurrency", label: "Runs at once", kind: "number", initial: "1" },
      {
        name: "order",
        label: "Order",
        kind: "select",
        initial: "oldest",
        choices: [
          ["oldest", "Oldest first"],
          ["newest", "Newest first"],
        ],
      },
      downstreamField("none"),
      { name: "force", label: "Also run periods whose input has failed", kind: "check" },
      PARAMS,
    ],
    body: ({ from = "", through = "", concurrency = "1", order, force, ...typed }) => ({
      ...{ ...selection, ...runChoices(typed, form), from, through },
      force: isChecked(force),
      concurrency: Number(concurrency),
      order: order as Backfill["order"],
    }),
  };
}

export function pause({ subject, selection }: TaskTarget): Action {
  const about = "New runs are recorded as paused, and hold back their downstream. Runs under way go on.";
  return { name: "pause", verb: "Pause", subject, about, body: () => selection };
}

export function resume({ subject, selection }: TaskTarget): Action {
  return {
    ...{ name: "resume", verb: "Resume", subject, about: "Goes back to the mode that it had before the pause." },
    fields: [
      {
        ...{ name: "held", label: "Runs that were paused meanwhile", kind: "radio", initial: "none" },
        choices: [
          ["none", "Leave them paused"],
          ["latest", "Run the latest", "The others are skipped."],
          ["all", "Run them all"],
        ],
      },
    ],
    body: ({ held }) => ({ ...selection, held: held as Body<"resume">["held"] }),
  };
}

const DECLARED = "declared";
const SETTINGS = { mode: "mode", priority: "priority", owner: "owner", resourceGroup: "resource group" };

function changeSettings({ subject, selection }: TaskTarget): Action {
  const among = (name: string, label: string, values: string[]): Field => ({
    ...{ name, label, kind: "select" },
    choices: [["", "No change"], ...values.map((value): [string, string] => [value, value])],
  });
  return {
    ...{ name: "override", verb: "Change settings", subject },
    about: "A setting changed here outlasts deploys, until it is cleared.",
    fields: [
      among("mode", "Mode", MODES),
      among("priority", "Priority", PRIORITIES),
      { name: "owner", label: "Owner", placeholder: "No change" },
      { name: "resourceGroup", label: "Resource group", placeholder: "No change" },
      ...Object.entries(SETTINGS).map(
        ([name, words]): Field => ({
          name: `${DECLARED} ${name}`,
          label: `Go back to the declared ${words}`,
          kind: "check",
        }),
      ),
    ],
    body: (typed) => ({
      ...selection,
      ...Object.fromEntries(
        Object.keys(SETTINGS).map((name) => [name, typed[`${DECLARED} ${name}`] ? null : typed[name]]),
      ),
    }),
  };
}

/** Without `mode`, the tasks may be in any. */
export function taskActions(target: TaskTarget, mode?: Task["mode"] | null, period?: string): Action[] {
  if (target.task?.runner) return [runTasks(target, period)];
  return [
    runTasks(target, period),
    backfill(target, period),
    ...(mode === "paused" ? [] : [pause(target)]),
    ...(mode === "normal" ? [] : [resume(target)]),
    changeSettings(target),
  ];
}

export function cancelBackfill({ id, task, partition }: Backfill): Action {
  return {
    ...{
      name: "cancel-backfill",
      verb: "Cancel backfill",
      subject: withPartition(task, partition),
      isDestructive: true,
    },
    about: "Terminates its runs that are under way, and makes no more.",
    body: () => ({ backfills: [id] }),
  };
}
