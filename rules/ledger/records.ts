// The facts that the rules read and write. Instants are milliseconds since the epoch.
// Every field is `readonly`: only `Table.update` changes a row, so that the journal sees each write.
import type { Json, JsonObject, Mode, NoticeKind, Priority } from "../manifest.ts";
import type { Answer, Wait } from "./wait-records.ts";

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

/** Where a queued run waits. Serial runs start one at a time, parallel ones side by side, and backfills after both. */
export type Lane = "serial" | "parallel" | "backfill";
/** Where an unfinished run is: waiting for its inputs or its previous period, paused, in a lane, or running. */
export type Stage = "inputs" | "previous" | "paused" | Lane | "running";

export interface Run {
  readonly project: string;
  readonly taskId: number;
  readonly period: string;
  readonly number: number;
  readonly periodStart: number;
  readonly periodEnd: number;
  readonly status: Status;
  /** `null` once it has ended. */
  readonly stage: Stage | null;
  readonly cause: Cause;
  readonly reason: string | null;
  /**
   * Numbers the period's firings, from 0. Only a run that a firing makes or releases has one, and it is unique within
   * the task and period.
   */
  readonly generation: number | null;
  readonly triggerId: number | null;
  readonly downstream: Downstream;
  /** The id of the record that lists the runs and occurrences that released it. */
  readonly releaseId: string | null;
  readonly stale: boolean;
  readonly dry: boolean;
  /** The version of the task that it started with. */
  readonly version: string | null;
  /** From 1, the highest, to 5. */
  readonly priority: number;
  /** The pool in which it waits for a slot or holds one. */
  readonly pool: string | null;
  readonly scheduledAt: number | null;
  readonly createdAt: number;
  readonly queuedAt: number | null;
  readonly startedAt: number | null;
  readonly endedAt: number | null;
  /** When its wait, or its time to run, is over. */
  readonly limitAt: number | null;
  readonly workflowId: string | null;
  readonly nodesLeft: number;
  readonly details: RunDetails;
}

/** What only some runs have. */
export interface RunDetails {
  /** Who made or released it by hand. */
  readonly by?: string;
  readonly params?: JsonObject;
  /** The secrets in `params`, if a node gave them. */
  readonly secrets?: readonly string[];
  /** The week, month or year that its schedule `covers`. `periodStart` and `periodEnd` are those of its key. */
  readonly covers?: { start: number; end: number };
  /** It runs this node and its ancestors only, and never counts as the period's state. */
  readonly until?: string;
  /** A one-off run. It never counts as the period's state, and releases nothing. */
  readonly aside?: true;
  /** Nodes whose results it takes from an earlier run. */
  readonly keep?: Readonly<{ run: string; nodes: readonly string[] }>;
  /** The run that it retries from the failed nodes, with the same parameters. */
  readonly resumes?: string;
  readonly retriedAs?: string;
  /** The number of the one run of a queue that it marks as succeeded. */
  readonly marks?: number;
  /** In a queue: the id of the occurrence that it is for, however far upstream that came. */
  readonly occurrence?: string;
  /** In a queue: how the earlier runs for its occurrence ended, if they woke what follows them. */
  readonly earlierEnds?: readonly Status[];
  readonly backfill?: string;
  /** Names of inputs that it does not wait for. */
  readonly waived?: readonly string[];
  /** It is paused when it would be queued, for this reason. */
  readonly hold?: string;
  /** It was paused, and an operator let it go on. */
  readonly resumed?: true;
  /** The judgments that waited for this run to end. They are repeated when it does, even with `downstream: "none"`. */
  readonly heldUp?: readonly Readonly<{ triggerId: number; period: string }>[];
  /** The run whose node invoked it. */
  readonly invoker?: string;
  /** For an invoked run: the invoking run whose pool slot it uses. */
  readonly lender?: string;
  /** The invoked runs that use this run's pool slot, one at a time. */
  readonly borrowers?: readonly string[];
  /** How many runs have overtaken it in its pool's queue since it had waited `AGED_AFTER_MS`. */
  readonly passes?: number;
  /** Its `timeout`, how long it has waited for workers, and when a node of it was last at work. */
  readonly timeout?: Readonly<{ allowedMs: number; waitedMs: number; workedAt: number }>;
  readonly resourceGroup?: string;
  /** How it ends once its nodes have stopped. */
  readonly stop?: Readonly<{ status: "terminated" | "failed"; reason: string }>;
  /** The first node that failed it. */
  readonly failure?: Readonly<{ reason: string; timedOut: boolean }>;
  /** Set once its work is over, if it has to clean up. */
  readonly cleanUp?: CleanUp;
}

/** How a run's work ended, as its `finally` nodes are told. */
export interface RunOutcome {
  readonly status: "succeeded" | "failed" | "terminated";
  /** The first failure, or who terminated it. */
  readonly reason: string | null;
  /** It failed because the run or a node timed out. */
  readonly timedOut: boolean;
}

export interface CleanUp {
  readonly outcome: RunOutcome;
  /** No `finally` node starts before this. */
  readonly startsAt: number;
  /** The first thing that went wrong in it. */
  readonly failure?: string;
}

export type NodeStatus = "waiting" | "ready" | "running" | "succeeded" | "failed" | "terminated" | "skipped";

export interface Attempt {
  readonly startedAt: number;
  readonly endedAt: number;
  readonly error: string | null;
  /** It ended with its worker, or with a process that it shared. It does not count against `retry`. */
  readonly lost?: "worker" | "process";
}

/** A node within one run. It has no record until it is ready, or a node that it waits for has ended. */
export interface NodeRun {
  readonly runId: string;
  readonly name: string;
  readonly status: NodeStatus;
  readonly edgesTaken: number;
  readonly edgesLost: number;
  /** The attempts that have ended. */
  readonly attempts: readonly Attempt[];
  /** Goes up each time the node is handed to a worker. Only the worker with the newest number can record a result. */
  readonly lease: number;
  /** Workers lost during the current attempt. */
  readonly losses: number;
  /** When it may start, or start again. */
  readonly readyAt: number | null;
  /** When the current attempt began. */
  readonly attemptAt: number | null;
  readonly endedAt: number | null;
  /** The error, why it was skipped, or why it has not started. */
  readonly reason: string | null;
  readonly timedOut: boolean;
  /** The case that a branch chose. */
  readonly chose: string | null;
  /** The run that holds its output, if that is not this one. */
  readonly keptFrom: string | null;
  /** The run that the current attempt invoked. */
  readonly invoked: string | null;
  /** What the current attempt waits for, or last waited for. */
  readonly wait: Wait | null;
  readonly answer: Answer | null;
  /** Of the tokens with which a callback may answer the current attempt. */
  readonly callbackHashes: readonly string[] | null;
}

export interface Occurrence {
  /** `project/name`. */
  readonly event: string;
  readonly period: string;
  readonly number: number;
  readonly periodStart: number;
  readonly receivedAt: number;
  readonly revokedAt: number | null;
  readonly sentBy: string;
  /** A hash of the payload. Sending the event again with the same payload makes no run stale. */
  readonly digest: string;
  /** Written, but not loaded with the rest. */
  readonly payload?: Json;
  /** The secrets in the payload, if a node sent it. Not loaded either. */
  readonly secrets?: readonly string[];
}

/** One run or occurrence among those that released some runs. */
export interface ReleaseInput {
  readonly releaseId: string;
  readonly input: string;
}

/** Where a trigger with inputs stands for one period. */
export interface Judgment {
  readonly triggerId: number;
  readonly period: string;
  readonly periodStart: number;
  readonly periodEnd: number;
  /**
   * `skipped`: an input cannot be met, but the trigger may still fire if that input is run again. `settled`: wakes are
   * ignored.
   */
  readonly state: "open" | "skipped" | "settled";
  /** It fired, or was closed. Either way it makes no more runs of its own. */
  readonly outcome: "fired" | "closed" | null;
  /** The scheduled time, once it has come. */
  readonly tickAt: number | null;
  /** When an operator last made runs wait on it. From then on it ignores `ifNotReady`. */
  readonly reopenedAt: number | null;
  /**
   * The one unmet input that it watches, packed as `sourceIndex + periodIndex * sourceCount`. See `triggers/watch.ts`.
   */
  readonly watch: number | null;
  /** What it waits for, or why it was skipped. */
  readonly reason: string | null;
}

/** A note that a trigger must judge a period again. */
export interface Wake {
  readonly triggerId: number;
  /** If the trigger is a partition: the declared trigger, whose one workflow judges them all. */
  readonly baseId: number | null;
  readonly at: number;
  /** Empty for `match: "latest"`. */
  readonly period: string;
  /** 0 for a tick; `queueOrdinal` for a queue; otherwise 1. */
  readonly ordinal: number;
}

/** What a `match: "latest"` trigger last fired on. */
export interface Use {
  readonly triggerId: number;
  /** For each source, the run or occurrence that it used. */
  readonly inputs: Readonly<Record<string, string>>;
}

export interface Cursor {
  readonly project: string;
  readonly schedule: string;
  /** The first firing that has made no runs yet. */
  readonly nextAt: number | null;
}

/** What operators have set in place of the declared values; `null` leaves the declared one. */
export interface TaskOverride {
  readonly taskId: number;
  readonly mode: Mode | null;
  /** While `mode` is `paused`: the one that it replaced, to which resuming goes back. */
  readonly modeBeforePause: Mode | null;
  readonly priority: Priority | null;
  readonly owner: string | null;
  readonly resourceGroup: string | null;
  /** Periods that were paused before they had a run. */
  readonly heldPeriods: readonly string[];
  /** Members that were paused without naming every dimension. A later partition that has such members starts paused. */
  readonly pausedMembers: readonly Readonly<Record<string, string>>[];
}

export interface EventOverride {
  readonly event: string;
  readonly validity: Readonly<{ forMs: number | null }> | null;
  readonly description: string | null;
}

export interface Backfill {
  readonly id: string;
  readonly project: string;
  readonly taskId: number;
  readonly status: "running" | "finished" | "cancelled";
  readonly firstPeriod: string;
  readonly lastPeriod: string;
  readonly order: "oldest" | "newest";
  readonly concurrency: number;
  readonly downstream: Downstream;
  readonly params: JsonObject | null;
  /** It also runs the periods whose input is on record as failed. */
  readonly force: boolean;
  /** The only tasks that `downstream: "all"` may run again, by id. */
  readonly downstreamTasks: readonly number[] | null;
  /** The starts of the periods that have no run yet lie from `leftFrom` up to, but not at, `leftTo`. */
  readonly leftFrom: number;
  readonly leftTo: number;
  readonly total: number;
  /** Its runs that have not ended. */
  readonly underWay: readonly string[];
  readonly succeeded: number;
  readonly unsuccessful: number;
  /** How many periods it did not run for a failed input, and the keys of the first of them. */
  readonly blocked: number;
  readonly blockedPeriods: readonly string[];
  readonly createdBy: string;
  readonly createdAt: number;
  readonly endedAt: number | null;
}

/** The earliest period of a task whose deadline is still to be checked. */
export interface DeadlineWatch {
  readonly taskId: number;
  readonly project: string;
  readonly period: string;
  readonly deadlineAt: number;
  readonly checkAt: number;
  readonly warned: boolean;
}

/** When a running run will count as slow. */
export interface DurationWatch {
  readonly runId: string;
  readonly project: string;
  /** How long its task's recent runs took. */
  readonly usualMs: number;
  readonly checkAt: number;
}

/** What one channel knows of the trouble of a task's period. It is deleted when that period succeeds. */
export interface Incident {
  readonly taskId: number;
  /** Empty if the success of any period ends it. */
  readonly period: string;
  /** The channel's project, which may be downstream of the task's. */
  readonly project: string;
  readonly channel: string;
  /** What its notices give as `incident`. The partitions of a period share it. */
  readonly key: string;
  /** The channel has had a notice of it. */
  readonly told: boolean;
  readonly awaitsRecovery: boolean;
  readonly openedAt: number;
}

/** The answer given to a request with an idempotency key. */
export interface Receipt {
  readonly key: string;
  /** A hash of the request, to tell a repeat from another request with the same key. */
  readonly digest: string;
  readonly answer: Json;
  readonly createdAt: number;
}

/** How far retention has removed a task's runs, or an event's occurrences. */
export interface Horizon {
  /** The id of the task or the event. */
  readonly subject: string;
  /** The start of the latest period that was removed. */
  readonly through: number;
  /** The highest number that was removed. */
  readonly number: number;
}

export interface Notice {
  readonly project: string;
  readonly channel: string;
  readonly kind: NoticeKind | "message";
  readonly taskId: number;
  readonly period: string;
  readonly runId: string | null;
  readonly title: string;
  readonly text: string;
  readonly createdAt: number;
  /** From 1, the highest, to 5. Without one it is of normal priority. */
  readonly priority?: number;
  /** The key of the incident that it opens or ends. */
  readonly incident?: string;
  /** It is about a partition, so it waits a little for those about the others. */
  readonly gathers?: boolean;
}

export interface Output {
  readonly runId: string;
  readonly node: string;
  readonly output: Json;
  /** The secrets in the output, to hide where it is shown. */
  readonly secrets?: readonly string[];
}

export interface AuditEntry {
  readonly at: number;
  readonly project: string;
  readonly actor: string;
  readonly action: string;
  readonly taskId: number | null;
  /** The run, event, backfill or token acted on. */
  readonly subject: string | null;
  readonly details: JsonObject;
}
