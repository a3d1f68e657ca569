import type { z } from "zod";
import type { NodeError, NodeResult } from "../activities/nodes/contract.ts";
import type { NodeSpec, Outcome } from "../rules/manifest.ts";
import type { NodeContext } from "./context.ts";
import type { Declaration } from "./declaration.ts";
import type { Duration } from "./duration.ts";
import type { Site } from "./site.ts";
import type { TaskHandle } from "./task.ts";

/** What a node kind may ask while its node is compiled. */
export interface KindContext {
  /** The text of a function, as the user wrote it. */
  sourceOf(code: (...parameters: never[]) => unknown): string;
  /** The text of a file named relative to the declaring file, which `dev` then watches. If missing: a fault, and "". */
  readFile(path: string): string;
  /** Has a declaration that the node uses, such as a channel, compiled too. Gives its name. */
  include(declaration: Declaration): string;
  /** Reports a fault at the node's line. The task and the node are named for you. */
  fault(message: string): void;
}

/** A kind of node. `node-builder.ts` lists the kinds, and offers each as `node.NAME(name, options)`. */
export interface NodeKind<Settings = unknown> {
  name: string;
  /**
   * The kind's own options, as a `z.strictObject`; it never sees those of `NodeOptions`.
   * A custom message continues "OPTION VALUE …", as in "is not a URL."
   */
  options: z.ZodType<Settings>;
  /** The code or script, for operators to read. The same declaration must always give the same text. */
  source(settings: Settings, context: KindContext): string;
  invokes?(settings: Settings): TaskHandle<unknown, never>;
  /** Makes the kind a branch: the cases that `.when()` may name. */
  cases?(settings: Settings): readonly string[];
}

/** A compiled node with its code, for `activities/nodes` to execute. */
export interface DeclaredNode<Settings = unknown> {
  spec: NodeSpec;
  kind: NodeKind<Settings>;
  /** As the user wrote them. */
  options: Record<string, unknown>;
  /** What the kind's schema made of its own options. */
  settings: Settings;
  /** The absolute path of the declaring file's folder. */
  directory: string;
}

/** One call of the node builder, not yet checked. */
export interface NodeDeclaration {
  name: string;
  kind: NodeKind;
  options: unknown;
  site: Site;
}

/** A way to wait for a node. `Value` is what `input` then holds. */
export class Edge<Value = unknown> {
  declare readonly valueType?: Value;
  readonly from: NodeDeclaration;
  readonly on: Outcome;
  readonly case: string | null;

  constructor(from: NodeDeclaration, on: Outcome = "succeeded", chosen: string | null = null) {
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

export type Edges = Record<string, Edge>;
export type NoEdges = Record<never, Edge>;
export type Join = "all" | "any";

type Values<After extends Edges> = { [Key in keyof After]: After[Key] extends Edge<infer Value> ? Value : never };
export type InputOf<After extends Edges, J extends Join> = J extends "any" ? Partial<Values<After>> : Values<After>;

/** The context of a node that has these edges. */
export type ContextOf<After extends Edges, J extends Join, Params> = NodeContext<InputOf<After, J>, Params>;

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
  join?: J;
  retry?: RetryOptions;
  /** For one attempt. */
  timeout?: Duration;
  /** Its failure does not fail the run. */
  optional?: boolean;
  /** `false`: if its worker is lost, it fails instead of running again. */
  idempotent?: boolean;
  /** Short and idempotent, so it can start with less delay. */
  quick?: boolean;
  /** Skips the node, and whatever needs it. */
  disabled?: boolean;
  resourceGroup?: string;
}
