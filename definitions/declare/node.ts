import type { NodeError, NodeResult } from "../../activities/nodes/contract.ts";
import type { Duration } from "../../rules/manifest/duration.ts";
import type { Outcome } from "../../rules/manifest.ts";
import type { Isolate } from "../options/isolate.ts";
import type { NodeContext } from "./context.ts";

/** A way to wait for a node. `Value` is what `input` then holds. */
export class Edge<Value = unknown> {
  declare readonly valueType?: Value;
  readonly from: { name: string };
  readonly on: Outcome;
  readonly case: string | null;

  constructor(from: { name: string }, on: Outcome = "succeeded", chosen: string | null = null) {
    this.from = from;
    this.on = on;
    this.case = chosen;
  }
}

/** A node, and its success edge. Only a branch has a `Case`. */
export class NodeHandle<Output = unknown, Case extends string = never> extends Edge<Output> {
  get failed(): Edge<NodeError> {
    return new Edge(this.from, "failed");
  }

  /** Taken however the node ends, skipped included. */
  get always(): Edge<Omit<NodeResult, "output"> & { output: Output | undefined }> {
    return new Edge(this.from, "always");
  }

  /** Taken only if this branch chose the case. */
  when(chosen: Case): Edge<Output> {
    return new Edge(this.from, "succeeded", chosen);
  }
}

/** A node's `after`: what it waits for, under the keys that `input` will have. */
export type Edges = Record<string, Edge>;
/** The `after` of a node that waits for none. */
export type NoEdges = Record<never, Edge>;
/** Whether a node needs all of its edges to be taken, or any one. A boolean is its `finally`, which needs none. */
export type Join = "all" | "any" | boolean;

type Values<After extends Edges> = { [Key in keyof After]: After[Key] extends Edge<infer Value> ? Value : never };
export type InputOf<After extends Edges, J extends Join> = J extends "all" | false
  ? Values<After>
  : Partial<Values<After>>;

/** The context of a node that has these edges. */
export type ContextOf<After extends Edges, J extends Join, Params> = NodeContext<InputOf<After, J>, Params>;

/** How often a failed node is tried again, and after how long. */
export interface RetryOptions {
  /** Counts the first try. */
  attempts: number;
  delay?: Duration;
  /** What each delay is multiplied by to give the next. */
  backoff?: number;
  maxDelay?: Duration;
}

/** The options that every kind of node takes. */
export interface NodeOptions<After extends Edges = Edges, J extends Join = Join> {
  after?: After;
  join?: J & string;
  retry?: RetryOptions;
  /** For one attempt. */
  timeout?: Duration;
  /**
   * Runs it once the run's other nodes have ended in any way, a timeout and a termination included. `outcome` tells it
   * how, and `input` holds only what was produced. Its `timeout` is 10 minutes by default.
   */
  finally?: Exclude<J, string> | false;
  /** Its failure does not fail the run. */
  optional?: boolean;
  /** `false`: if its worker is lost, it fails instead of running again. */
  idempotent?: boolean;
  /** Runs it in a new process of its own, with a limit on memory if you give one. */
  isolate?: Isolate;
  /** Short and idempotent, so it can start with less delay. */
  quick?: boolean;
  /** Skips the node, and whatever needs it. */
  disabled?: boolean;
  resourceGroup?: string;
}
