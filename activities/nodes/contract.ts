// What a node is given and what it gives back. A worker and an in-process run each supply these.
import type { Json, JsonObject, LogLevel, Reference } from "../../rules/manifest.ts";
import type { JobFacts } from "../../rules/nodes/job.ts";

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
  occurrences: { event: Reference; period: string; payload: Json }[];
}

export interface NodeStatistics {
  read: number;
  written: number;
  /** Counts by reason. */
  dirty: Record<string, number>;
  bytes: number;
  rowsPerSecond: number;
}

export interface DirtyRow {
  line: number;
  reason: string;
  row: Json;
}

export interface RunOutputs {
  id: string;
  period: string;
  status: string;
  reason: string | null;
  /** By node name. */
  outputs: JsonObject;
}

export interface NodeServices {
  /** Aborted when the run is terminated or the work is given to another worker. */
  signal: AbortSignal;
  log(level: LogLevel, message: string): void;
  /** Cheap: call it as often as the figures change. */
  report(statistics: NodeStatistics): void;
  keepDirtyRows(rows: DirtyRow[]): Promise<void>;
  /** What a loop's finished items returned, by index. They outlast attempts and lost workers. */
  finishedItems(): Promise<Map<number, Json>>;
  finishItem(index: number, output: Json): Promise<void>;
  /** Sends with the same `key` make one occurrence. */
  sendEvent(event: Reference, occurrence: { period?: string; payload: Json; key: string }): Promise<void>;
  /** The runs of `task` that released this run, oldest period first. */
  upstream(task: Reference): Promise<RunOutputs[]>;
  /** Starts a run, once per attempt. `undefined` means that it has not ended: answer `suspended`. */
  invoke(task: Reference, run: { period?: string; params: JsonObject }): Promise<RunOutputs | undefined>;
  /** Queues a message for a channel of this project. */
  notify(channel: string, message: { title: string; text: string }): Promise<void>;
}

export type NodeOutcome =
  | { status: "succeeded"; output: Json | undefined }
  | { status: "failed"; error: NodeError }
  /** The node is called again, in the same attempt, once the run that it invoked has ended. */
  | { status: "suspended" }
  /** `signal` was aborted, and the node has stopped. */
  | { status: "stopped" };
