import { withPartition } from "../../rules/partitions/partition.ts";
import { call } from "../client/request.ts";
import type { Partition, Run, RunDetail, RunFilter } from "../client/types.ts";
import type { Action, Field } from "./action.ts";
import { CHECK_INPUTS, downstreamField, isChecked, PARAMS, runChoices } from "./fields.ts";
import { runTasks } from "./on-tasks.ts";

export interface RunTarget {
  subject: string;
  selection:
    | { runs: string[] }
    | { tasks: string[]; period: string; partition?: Partition | undefined }
    | { filter: RunFilter };
}

/** One run's nodes are read when the dialog opens, so its choices are the same from every page. */
export function retry(target: RunTarget, nodes?: RunDetail["nodes"], node?: string): Action {
  const { subject, selection } = target;
  const id = "runs" in selection && selection.runs.length === 1 ? selection.runs[0] : undefined;
  const hasFailed = nodes?.some(({ status }) => status === "failed" || status === "terminated");
  const starts: Field["choices"] = [["", "The beginning"]];
  if (hasFailed ?? true) starts.push(["failed", "The nodes that failed; the others keep their outputs"]);
  for (const { name } of nodes ?? []) starts.push([`node:${name}`, `Node ${name}`]);
  return {
    ...{ name: "retry", verb: "Retry", subject, about: "Makes a new run of the period, on the current code." },
    complete:
      id && !nodes ? async () => retry(target, (await call("GET /v1/runs/{id}", { params: { id } })).nodes) : undefined,
    fields: [
      {
        ...{ name: "from", label: "Start from", kind: "select", choices: starts },
        initial: node ? `node:${node}` : hasFailed && nodes?.length !== 1 ? "failed" : "",
      },
      downstreamField("waiting"),
      PARAMS,
      CHECK_INPUTS,
      {
        name: "force",
        label: "Force it, though an input is missing, failed, replaced or revoked",
        kind: "check",
        rare: true,
      },
    ],
    body: ({ from, checkInputs, force, ...typed }) => ({
      ...selection,
      ...runChoices(typed),
      from: from === "failed" || from === undefined ? from : { node: from.slice("node:".length) },
      checkInputs: isChecked(checkInputs),
      force: isChecked(force),
    }),
  };
}

export function terminate({ subject, selection }: RunTarget): Action {
  return {
    ...{ name: "terminate", verb: "Terminate", subject, isDestructive: true },
    about: "Stops the nodes that are running. What waits for the period goes on waiting.",
    body: () => selection,
  };
}

export function markSuccess({ subject, selection }: RunTarget): Action {
  return {
    ...{ name: "mark-success", verb: "Mark succeeded", subject },
    about: "Records the period as succeeded, without running any code.",
    fields: [downstreamField("waiting")],
    body: (typed) => ({ ...selection, ...runChoices(typed) }),
  };
}

/** Approve and reject. They name the run and the node, so that they decide only what the page shows. */
export function decisions({ subject, selection }: RunTarget, node: string): Action[] {
  const common = {
    subject: `${node} of ${subject}`,
    body: () => ({ ...selection, node }),
  };
  return [
    { ...common, name: "approve", verb: "Approve", about: "Lets this run go on. A rerun asks again." },
    { ...common, name: "reject", verb: "Reject", about: "Fails the node, with no retry.", isDestructive: true },
  ];
}

function hold({ subject, selection }: RunTarget): Action {
  const about = "Keeps this period from starting, and so holds back its downstream.";
  return { name: "pause-run", verb: "Pause period", subject, about, body: () => selection };
}

export function release({ subject, selection }: RunTarget): Action {
  return { name: "resume-run", verb: "Resume period", subject, about: "Lets it go on.", body: () => selection };
}

function waive({ subject, selection }: RunTarget, inputs: string[]): Action {
  return {
    ...{ name: "waive", verb: "Waive an input", subject, about: "Lets this period go on without one of its inputs." },
    fields: [
      {
        name: "input",
        label: "Input",
        kind: "select",
        initial: inputs[0],
        choices: inputs.map((name) => [name, name]),
      },
    ],
    body: ({ input = "" }) => ({ ...selection, input }),
  };
}

export interface PeriodState {
  project: string;
  task: string;
  partition?: Partition | undefined;
  period: string;
  /** `null` if the period has no run. */
  status: Run["status"] | null;
  id?: string | null | undefined;
  nodes?: RunDetail["nodes"];
  inputs?: string[];
  /** Paused before it had a run. */
  isHeld?: boolean;
  aside?: boolean | undefined;
}

export function targetOf({ project, task, partition, period, id }: PeriodState): RunTarget {
  return {
    subject: `${withPartition(task, partition)} ${period}`,
    selection: id ? { runs: [id] } : { tasks: [`${project}/${task}`], period, partition },
  };
}

/** What makes sense for a period as it stands, the likeliest first. */
export function periodActions(state: PeriodState): Action[] {
  return actionsFor(state).filter(({ name }) => !(state.aside && name === "mark-success"));
}

function actionsFor(state: PeriodState): Action[] {
  const { project, task, partition, period, status, nodes, inputs = [], isHeld } = state;
  const target = targetOf(state);

  const run = runTasks(
    { subject: withPartition(task, partition), selection: { tasks: [`${project}/${task}`], partition } },
    period,
    true,
  );
  const waiving = inputs.length > 0 ? [waive(target, inputs)] : [];
  switch (status) {
    case null:
      return [{ ...run, verb: "Run now" }, markSuccess(target), ...waiving, isHeld ? release(target) : hold(target)];
    case "waiting":
      return [
        { ...run, verb: "Run anyway" },
        ...waiving,
        markSuccess(target),
        isHeld ? release(target) : hold(target),
        terminate(target),
      ];
    case "paused":
      return [release(target), markSuccess(target), terminate(target)];
    case "queued":
      return [hold(target), terminate(target)];
    case "running":
      return [terminate(target)];
    case "succeeded":
      return [retry(target, nodes)];
    default:
      return [retry(target, nodes), markSuccess(target)];
  }
}

/** For a period of all a task's partitions. Each action takes those that it is meant for. */
export function actionsOnPartitions(state: PeriodState): Action[] {
  const target = targetOf(state);
  const retryAll = {
    ...retry(target),
    about: "Makes a new run of each partition that has not succeeded, or is stale.",
  };
  return [retryAll, markSuccess(target), state.isHeld ? release(target) : hold(target), terminate(target)];
}
