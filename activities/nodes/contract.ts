// What a node is given and what it gives back. A worker and an in-process run each supply these.

import type { WaitRequest } from "../../rules/ledger/wait-records.ts";
import type { Json, JsonObject, LogLevel, Reference } from "../../rules/manifest.ts";
import type { RetryAdvice } from "../../rules/nodes/attempt.ts";
import type { CheckResult } from "../../rules/nodes/check-result.ts";
import type { ItemReport } from "../../rules/nodes/items.ts";
import type { JobFacts } from "../../rules/nodes/job.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import type { GivenPartition } from "../../rules/partitions/select.ts";

export type { ItemReport };

export interface NodeError {
  message: string;
  timedOut: boolean;
}

export interface NodeResult {
  status: "succeeded" | "failed" | "skipped";
  output: Json | undefined;
  error: NodeError | null;
}

/** One attempt at one node. */
export interface NodeJob extends Omit<JobFacts, "predecessors"> {
  /** By node name: those that this node's edges come from, if they have ended. */
  results: Map<string, NodeResult>;
  /** The occurrences that released the run, oldest period first. */
  occurrences: { event: Reference; period: string; partition?: PartitionValues; payload: Json }[];
  /** The secrets in its inputs, which the process that runs it may never have read. */
  secrets?: string[];
}

export interface NodeStatistics {
  read: number;
  written: number;
  /** Counts by reason. */
  dirty: Record<string, number>;
  bytes: number;
  rowsPerSecond: number;
  /** Rows that were left out on purpose. */
  filtered?: number;
  /** Lines of a source file that are not rows: those above its header, and those without any value. */
  titles?: number;
  blanks?: number;
}

/** A row that was set aside, for the run's page to show with its reason. */
export interface DirtyRow {
  line: number;
  reason: string;
  row: Json;
}

export interface RunOutputs {
  id: string;
  period: string;
  partition?: PartitionValues;
  status: string;
  reason: string | null;
  /** By node name. */
  outputs: JsonObject;
  /** The secrets in those outputs. */
  secrets?: string[];
}

/** Where a job reports its end: POST `{ "output": … }` or `{ "error": "…" }`, with `Authorization: Bearer TOKEN`. */
export interface Callback {
  url: string;
  /** It is good for this attempt at this node, and for nothing else. */
  token: string;
  /** There is no server, as in `run --local`, so nothing listens at `url`. */
  isLocal?: true;
}

/** What a node can ask of Tidegate while it runs. A worker and an in-process run each supply these. */
export interface NodeServices {
  /** Aborted when the run is terminated or the work is given to another worker. */
  signal: AbortSignal;
  /** `item` is the id of the loop's item that the line is about. */
  log(level: LogLevel, message: string, item?: string): void;
  /** Shows how a loop's items stand. */
  reportItems(reports: ItemReport[]): Promise<void>;
  /** Waits until under `limit` nodes of this worker hold a slot named `key`, and gives the function that frees it. */
  takeSlot(key: string, limit: number): Promise<() => void>;
  /** Cheap: call it as often as the figures change. */
  report(statistics: NodeStatistics): void;
  keepDirtyRows(rows: DirtyRow[]): Promise<void>;
  /** Records what a test of the data found, and sends a `warning` notice if it warned. It does not fail the node. */
  recordCheck(result: CheckResult): Promise<void>;
  /** The values that this node recorded for the periods before the run's, newest first, less those that still block. */
  recentCheckValues(periods: number): Promise<number[]>;
  /** What a loop's finished items returned, by index. They outlast attempts and lost workers. */
  finishedItems(fromIndex?: number): Promise<Map<number, Json>>;
  /** The same for this node in the run that `job.resumes` names. Without one there are none. */
  resumedItems(): Promise<Map<number, Json>>;
  finishItem(index: number, output: Json, secrets?: string[]): Promise<void>;
  /** Sends with the same `key` make one occurrence. A key that starts with `poll:` is remembered past retention. */
  sendEvent(
    event: Reference,
    occurrence: { period?: string; partition?: GivenPartition; payload: Json; key: string; secrets?: string[] },
  ): Promise<void>;
  /** The runs of `task` that released this run, oldest period first. */
  upstream(task: Reference): Promise<RunOutputs[]>;
  /** Starts a run, once per attempt. `undefined` means that it has not ended: answer `suspended`. */
  invoke(
    task: Reference,
    run: { period?: string; params: JsonObject; secrets?: string[] },
  ): Promise<RunOutputs | undefined>;
  /** For the task of a dimension's list: makes these the members, and says how many that added or retired. */
  listMembers(values: unknown[]): Promise<{ listed: number; changed: number }>;
  /** Lets a request from outside answer this attempt's wait. The result comes as `job.wait.answer`. */
  openCallback(): Promise<Callback>;
  /** Queues a message for a channel of this project. */
  notify(channel: string, message: { title: string; text: string }): Promise<void>;
}

export type NodeOutcome =
  | { status: "succeeded"; output: Json | undefined; secrets?: string[] }
  | { status: "failed"; error: NodeError; retry?: RetryAdvice /** Nothing is left to cancel. */; endsWait?: boolean }
  /** The node is called again, in the same attempt, once its wait is over. */
  | { status: "waiting"; wait: WaitRequest }
  /** The node is called again, in the same attempt, once the run that it invoked has ended. */
  | { status: "suspended" }
  /** It lost a process that it shared with other nodes. It runs again alone, and no attempt is used up. */
  | { status: "interrupted"; reason: string }
  /** The node is called for each share, and again once they have ended. */
  | { status: "spread"; shares: number }
  /** `signal` was aborted, and the node has stopped. */
  | { status: "stopped" };
