import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run, RunOutcome } from "../ledger/records.ts";
import type { Answer } from "../ledger/wait-records.ts";
import type { Json, JsonObject, LogLevel, TaskSpec } from "../manifest.ts";
import type { PartitionValues } from "../partitions/partition.ts";
import { dueAt } from "../runs/due.ts";
import { periodOfRun } from "../runs/period.ts";
import type { Period } from "../time/period.ts";
import type { Lease } from "./attempt.ts";
import { nodeNamed } from "./graph.ts";
import { resumedRun } from "./kept.ts";
import { parseShare, shareErrors } from "./shares.ts";

/** What places a run on the clock. */
export interface RunTimes {
  /** When a schedule has its period fall due, however late it runs. Without a schedule, when the run was made. */
  dueAt: number;
  timeZone: string;
}

/** What a node that has waited is told when it is called again. */
export interface WaitFacts {
  /** What it last gave to `waitFor`. */
  state: Json;
  /** How long ago the attempt first waited. */
  waitedMs: number;
  /** The decision or the callback that has come, if any. */
  answer: Answer | null;
  /** The attempt has been given up, so this call is to the kind's `cancel`. */
  isCancelling: boolean;
}

/** What the ledger knows of one attempt. Outputs and payloads are large, so whoever runs it fetches those. */
export interface JobFacts extends RunTimes {
  project: string;
  task: string;
  node: string;
  runId: string;
  period: Period;
  /** Only for a task with `per`: its members, and the same as one text, such as `region=eu,tenant=a`. */
  partition?: PartitionValues;
  partitionKey?: string;
  /** Only in a queue, whose runs can share a period: the id of the occurrence that the run and its retries are for. */
  occurrenceId?: string;
  attempt: number;
  /** How many times the node has been handed to a worker in this run, from 1. A lost worker counts too. */
  lease: number;
  /** The same for every attempt of this node in this run. */
  idempotencyKey: string;
  /** Only what an operator or an invoking node gave; the task's schema adds the defaults. */
  params: JsonObject;
  /** The secrets in `params`. */
  secrets?: string[];
  logLevel: LogLevel;
  /** The run was made aside. It must leave nothing that other runs take as the state of its period. */
  aside?: true;
  /** In a retry from the failed nodes: the run whose work on this node still holds, if any. See `resumedItems`. */
  resumes?: string;
  /** It was interrupted in a process that it shared, and may have been the cause. So it now shares none. */
  isSuspect?: boolean;
  /** How long this attempt may still take. */
  timeLeftMs: number | null;
  /** How the run's work ended, once it is cleaning up. */
  outcome?: RunOutcome;
  /** Set on each call after the attempt has waited. */
  wait?: WaitFacts;
  /** After `spreadOver`: which share this call is, from 0. */
  share?: number;
  /** Once the attempt's shares have ended: the error of each, or `null`. */
  shareErrors?: (string | null)[];
  /** The ended nodes that its edges come from. `outputIn` is the run that holds the output. */
  predecessors: {
    node: string;
    status: "succeeded" | "failed" | "skipped";
    error: { message: string; timedOut: boolean } | null;
    outputIn: string;
  }[];
}

export function jobFor(ledger: Ledger, run: Run, spec: TaskSpec, name: string, lease: Lease): JobFacts {
  const { node, index: share } = parseShare(name) ?? { node: name };
  const errors = share === undefined && lease.lease > 1 ? shareErrors(ledger, runId(run), node, lease.attempt) : [];
  const task = ledger.taskOf(run);
  const id = runId(run);
  const predecessors = [...new Set(nodeNamed(spec, node).after.map((edge) => edge.node))].flatMap(
    (name): JobFacts["predecessors"] => {
      const { status, reason, timedOut = false, keptFrom } = ledger.nodes.by.name.find(name, id) ?? {};
      if (status !== "succeeded" && status !== "failed" && status !== "skipped") return [];
      const error = status === "failed" ? { message: reason ?? "", timedOut } : null;
      return [{ node: name, status, error, outputIn: keptFrom ?? id }];
    },
  );
  const { wait, answer = null, attempts } = ledger.nodes.by.name.find(name, id) ?? {};
  const resumes = resumedRun(ledger, run, spec, node);
  return {
    project: run.project,
    task: task.name,
    node,
    runId: id,
    period: { ...periodOfRun(run), ...run.details.covers },
    ...(task.partition && { partition: task.partition.values, partitionKey: task.partition.key }),
    ...(run.details.occurrence && { occurrenceId: run.details.occurrence }),
    timeZone: task.cadence.timeZone,
    dueAt: dueAt(task, run),
    attempt: lease.attempt,
    lease: lease.lease,
    // The creation time makes the key differ from that of the same run id in a database that was recreated.
    idempotencyKey: `${run.project}/${id}/${run.createdAt.toString(36)}/${node}`,
    params: run.details.params ?? {},
    secrets: wait?.secrets ? [...wait.secrets, ...(run.details.secrets ?? [])] : run.details.secrets?.slice(),
    logLevel: spec.logLevel,
    ...(run.details.aside && { aside: true }),
    ...(resumes !== undefined && { resumes }),
    isSuspect: attempts?.some(({ lost }) => lost === "process"),
    timeLeftMs: lease.timeLeftMs,
    outcome: run.details.cleanUp?.outcome,
    ...(wait && {
      wait: { state: wait.state, waitedMs: ledger.now - wait.since, answer, isCancelling: !!wait.cancelling },
    }),
    ...(share !== undefined && { share }),
    ...(errors.length > 0 && { shareErrors: errors }),
    predecessors,
  };
}
