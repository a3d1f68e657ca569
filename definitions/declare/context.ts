import type { ClientSource, DatabaseClient } from "../../extend/database-client.ts";
import type { RunOutcome } from "../../rules/ledger/records.ts";
import type { JsonObject, LogLevel } from "../../rules/manifest.ts";
import type { NodeSignal } from "../../rules/nodes/stop-reason.ts";
import type { PartitionValues } from "../../rules/partitions/partition.ts";
import type { RunPeriod } from "../../rules/time/run-period.ts";
import type { EventHandle, TaskHandle } from "./handles.ts";
import type { PartitionOf } from "./partition.ts";

/** A run of another task that released this run. */
export interface UpstreamRun<Outputs = JsonObject> {
  id: string;
  period: string;
  /** Only if that task has `per`. */
  partition?: PartitionValues;
  status: string;
  reason: string | null;
  /** By node name. A node that did not succeed has none. */
  outputs: Partial<Outputs>;
}

/** `log("…")` logs at `info`. */
export type Log = ((...parts: unknown[]) => void) & Record<LogLevel, (...parts: unknown[]) => void>;

/** What a node's code is given. */
export interface NodeContext<Input = Record<string, unknown>, Params = JsonObject> {
  period: RunPeriod;
  /** This run's member of each dimension in its task's `per`. Without `per` it is empty. */
  partition: PartitionOf<Params>;
  /** What the nodes in `after` gave, under the same keys. */
  input: Input;
  params: Params;
  /** The payload of the occurrence that released this run; of several, the one with the highest period. */
  event<Payload>(event: EventHandle<Payload, never>): Payload;
  /** Every occurrence of the event that released this run, oldest period first. */
  occurrences<Payload>(
    event: EventHandle<Payload, never>,
  ): { period: string; partition?: PartitionValues; payload: Payload }[];
  /** The runs of the task that released this run, oldest period first. */
  upstream<Outputs>(task: TaskHandle<Outputs, never>): Promise<UpstreamRun<Outputs>[]>;
  /** Sends an occurrence, by default for this run's period and members. A retry does not send it twice. */
  send<Sent>(
    event: EventHandle<unknown, Sent>,
    occurrence?: { period?: string; partition?: PartitionValues; payload?: NoInfer<Sent> },
  ): Promise<void>;
  /** Runs SQL on a declared connection, in the task's time zone. Stopping the node cancels it. */
  db(connection: ClientSource): DatabaseClient;
  /** Reads a variable of the worker's environment, and keeps its value out of logs, errors and outputs. */
  secret(envName: string): string;
  log: Log;
  /** Aborted when the node must stop. `signal.reason.kind` says why. */
  signal: NodeSignal;
  /** In a `finally` node: how the rest of the run ended. */
  outcome?: RunOutcome;
  /** From 1. */
  attempt: number;
  /** The same for every attempt of this node in this run. */
  idempotencyKey: string;
  /** The run, as the API and the command line name it. */
  runId: string;
}
