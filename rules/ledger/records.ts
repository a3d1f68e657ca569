// The facts that the rules read and write. Instants are milliseconds since the epoch.
import type { Json, JsonObject, Mode, NoticeKind, Priority } from "../manifest.ts";

export const STATUSES = [
  "waiting",
  "paused",
  "queued",
  "running",
  "succeeded",
  "failed",
  "terminated",
  "skipped",
] as const;
export type Status = (typeof STATUSES)[number];
export type EndStatus = Extract<Status, "succeeded" | "failed" | "terminated" | "skipped">;

export const CAUSES = [
  "schedule",
  "inputs",
  "catch-up",
  "queue",
  "run",
  "retry",
  "backfill",
  "rerun",
  "mark-success",
  "invoke",
] as const;
export type Cause = (typeof CAUSES)[number];

export const DOWNSTREAMS = ["none", "waiting", "all"] as const;
export type Downstream = (typeof DOWNSTREAMS)[number];

/** The line that a queued run stands in: one at a time, side by side, or behind both of those. */
export type Lane = "serial" | "parallel" | "backfill";
/** Where an unfinished run is: waiting for its inputs or its previous period, paused, in a lane, or running. */
export type Stage = "inputs" | "previous" | "paused" | Lane | "running";

export interface Run {
  project: string;
  taskId: number;
  period: string;
  number: number;
  periodStart: number;
  periodEnd: number;
  status: Status;
  /** `null` once it has ended. */
  stage: Stage | null;
  cause: Cause;
  reason: string | null;
  /** Set on the run that a period's firing makes or releases. No two runs of a task and period share one. */
  generation: number | null;
  triggerId: number | null;
  downstream: Downstream;
  /** Names the runs and occurrences that released it. */
  releaseId: string | null;
  stale: boolean;
  dry: boolean;
  /** The version of the task that it started with. */
  version: string | null;
  /** From 1, the highest, to 5. */
  priority: number;
  /** The pool in which it waits for a slot or holds one. */
  pool: string | null;
  scheduledAt: number | null;
  createdAt: number;
  queuedAt: number | null;
  startedAt: number | null;
  endedAt: number | null;
  /** When its wait, or its time to run, is over. */
  limitAt: number | null;
  workflowId: string | null;
  nodesLeft: number;
  details: RunDetails;
}

/** What only some runs have. */
export interface RunDetails {
  /** Who made or released it by hand. */
  by?: string;
  params?: JsonObject;
  /** It runs this node and its ancestors only, and never counts as the period's state. */
  until?: string;
  /** Nodes whose results it takes from an earlier run. */
  keep?: { run: string; nodes: string[] };
  retriedAs?: string;
  backfill?: string;
  /** Names of inputs that it does not wait for. */
  waived?: string[];
  /** It is paused when it would be queued, for this reason. */
  hold?: string;
  /** It was paused, and an operator let it go on. */
  resumed?: true;
  /** Judgments that found it under way. Its end repeats them, even with `downstream: "none"`. */
  heldUp?: { triggerId: number; period: string }[];
  /** The run whose node invoked it. */
  invoker?: string;
  /** The run whose slot it takes. */
  lender?: string;
  /** Invoked runs that take turns in its slot. */
  borrowers?: string[];
  resourceGroup?: string;
  /** How it ends once its nodes have stopped. */
  stop?: { status: "terminated" | "failed"; reason: string };
  /** The first node that failed it. */
  failure?: { reason: string; timedOut: boolean };
}

export type NodeStatus = "waiting" | "ready" | "running" | "succeeded" | "failed" | "terminated" | "skipped";

export interface Attempt {
  startedAt: number;
  endedAt: number;
  error: string | null;
}

/** A node within one run. It has no record until an edge into it is settled. */
export interface NodeRun {
  runId: string;
  name: string;
  status: NodeStatus;
  edgesTaken: number;
  edgesLost: number;
  /** The attempts that have ended. */
  attempts: Attempt[];
  /** Counts hand-outs to workers. Only the holder of the newest can record. */
  lease: number;
  /** Workers lost during the current attempt. */
  losses: number;
  /** When it may start, or start again. */
  readyAt: number | null;
  /** When the current attempt began. */
  attemptAt: number | null;
  endedAt: number | null;
  /** The error, why it was skipped, or why it has not started. */
  reason: string | null;
  timedOut: boolean;
  /** The case that a branch chose. */
  chose: string | null;
  /** The run that holds its output, if that is not this one. */
  keptFrom: string | null;
  /** The run that the current attempt invoked. */
  invoked: string | null;
}

export interface Occurrence {
  /** `project/name`. */
  event: string;
  period: string;
  number: number;
  periodStart: number;
  receivedAt: number;
  revokedAt: number | null;
  sentBy: string;
  /** Of the payload: a renewal with the same one makes nothing stale. */
  digest: string;
  /** Written, but not loaded with the rest. */
  payload?: Json;
}

/** One run or occurrence among those that released some runs. */
export interface ReleaseInput {
  releaseId: string;
  input: string;
}

/** Where a trigger with inputs stands for one period. */
export interface Judgment {
  triggerId: number;
  period: string;
  periodStart: number;
  periodEnd: number;
  /** `skipped`: the join was lost, and a later wake may still fire it. `settled`: wakes are ignored. */
  state: "open" | "skipped" | "settled";
  /** It fired, or was closed. Either way it makes no more runs of its own. */
  outcome: "fired" | "closed" | null;
  /** The scheduled time, once it has come. */
  tickAt: number | null;
  /** When an operator last made runs wait on it. From then on it ignores `ifNotReady`. */
  reopenedAt: number | null;
  /** What holds it up: a source's index, plus the number of sources times the index of one of its periods. */
  watch: number | null;
  /** What it waits for, or why it was skipped. */
  reason: string | null;
}

/** A judgment that is owed. */
export interface Wake {
  triggerId: number;
  at: number;
  /** Empty for `match: "latest"`. */
  period: string;
  /** 0 for a tick; the occurrence's number for a queue; otherwise 1. */
  ordinal: number;
}

/** What a `match: "latest"` trigger last fired on. */
export interface Use {
  triggerId: number;
  /** By source. */
  inputs: Record<string, string>;
}

export interface Cursor {
  project: string;
  schedule: string;
  /** The first firing that has made no runs yet. */
  nextAt: number | null;
}

/** What operators have set in place of the declared values; `null` leaves the declared one. */
export interface TaskOverride {
  taskId: number;
  mode: Mode | null;
  priority: Priority | null;
  owner: string | null;
  resourceGroup: string | null;
  /** Periods that were paused before they had a run. */
  heldPeriods: string[];
}

export interface EventOverride {
  event: string;
  validity: { forMs: number | null } | null;
  description: string | null;
}

export interface Backfill {
  id: string;
  project: string;
  taskId: number;
  status: "running" | "finished" | "cancelled";
  firstPeriod: string;
  lastPeriod: string;
  order: "oldest" | "newest";
  concurrency: number;
  downstream: Downstream;
  params: JsonObject | null;
  /** The only tasks that `downstream: "all"` may run again, by id. */
  downstreamTasks: number[] | null;
  /** The starts of the periods that have no run yet lie from `leftFrom` up to, but not at, `leftTo`. */
  leftFrom: number;
  leftTo: number;
  total: number;
  /** Its runs that have not ended. */
  underWay: string[];
  succeeded: number;
  unsuccessful: number;
  createdBy: string;
  createdAt: number;
  endedAt: number | null;
}

/** The earliest period of a task whose deadline is still to be checked. */
export interface DeadlineWatch {
  taskId: number;
  project: string;
  period: string;
  deadlineAt: number;
  checkAt: number;
  warned: boolean;
}

/** The answer given to a request with an idempotency key. */
export interface Receipt {
  key: string;
  /** Of the request. */
  digest: string;
  answer: Json;
  createdAt: number;
}

/** How far retention has removed a task's runs, or an event's occurrences. */
export interface Horizon {
  /** The id of the task or the event. */
  subject: string;
  /** The start of the latest period that was removed. */
  through: number;
  /** The highest number that was removed. */
  number: number;
}

export interface Notice {
  project: string;
  channel: string;
  kind: NoticeKind | "message";
  taskId: number;
  period: string;
  runId: string | null;
  title: string;
  text: string;
  createdAt: number;
}

export interface Output {
  runId: string;
  node: string;
  output: Json;
}

export interface AuditEntry {
  at: number;
  project: string;
  actor: string;
  action: string;
  taskId: number | null;
  /** The run, event, backfill or token acted on. */
  subject: string | null;
  details: JsonObject;
}
