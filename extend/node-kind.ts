import { z } from "zod";
import type { NodeCall } from "../activities/nodes/runner.ts";
import type { Waiting } from "../activities/nodes/waiting.ts";
import type { TaskHandle } from "../definitions/declare/handles.ts";
import type { NodeOptions } from "../definitions/declare/node.ts";
import { sourceOfOptions } from "../definitions/options/computed.ts";
import type { Duration } from "../rules/manifest/duration.ts";
import type { RunTimes } from "../rules/nodes/job.ts";
import type { KindContext } from "./kind-context.ts";
import { checkKindName, strictOptions } from "./kind-options.ts";
import type { InferredSignature, NodeSignature } from "./node-signature.ts";

/** The options that Tidegate reads itself, for a node of any kind. The type keeps the list whole. */
const COMMON_OPTIONS = Object.keys({
  after: true,
  join: true,
  retry: true,
  timeout: true,
  finally: true,
  optional: true,
  idempotent: true,
  isolate: true,
  quick: true,
  disabled: true,
  resourceGroup: true,
} satisfies Record<keyof NodeOptions, true>);

/** The module that runs a kind of node. */
export interface NodeRunner<Settings = unknown, Output = unknown> {
  /** Makes one attempt. It returns the node's output, which must be JSON, or throws its failure. */
  run(call: NodeCall<Settings>): Output;
  /** Stops what a `cancellable` wait was for. It is called when the attempt is given up, never when a worker stops. */
  cancel?(call: NodeCall<Settings>): unknown;
}

/** What `defineNodeKind` takes. `Settings` is what the `options` schema makes of what the user wrote. */
export interface NodeKindOptions<Settings = unknown, Output = unknown> {
  /** What the console, `diff` and the API call the kind. */
  name: string;
  /**
   * The kind's own options, as a `z.object`. A key that it does not list is a fault. It never sees `after`, `retry`
   * and the other `NodeOptions`. A custom message continues "OPTION VALUE …", as in "is not a URL."
   */
  options: z.ZodType<Settings>;
  /** Reports, with `context.fault`, what the schema cannot express. `tidegate check` shows it at the node's line. */
  check?(settings: Settings, context: KindContext): void;
  /**
   * The text that the console shows and that `diff` compares. The same declaration must always give the same text.
   * By default, every option on a line of its own.
   */
  source?(settings: Settings, context: KindContext): string;
  /** Whether the node may run again after a lost worker, if it does not say `idempotent` itself. By default it may. */
  idempotent?(settings: Settings): boolean;
  /** How long the node takes in `simulate`, which runs no code, or the instant before which it does not end. */
  simulate?(settings: Settings): { takes: Duration } | { until(times: RunTimes): number };
  /** The task that the node starts with `services.invoke`, so that loops are refused and lineage shows the link. */
  invokes?(settings: Settings): TaskHandle<unknown, never>;
  /** Who alone may answer the node's question. Others then cannot mark its task as succeeded, or make it a dry run. */
  approvers?(settings: Settings): readonly string[] | undefined;
  /** Makes the kind a branch: the cases that `.when()` may name. Its output is the case that it chose. */
  cases?(settings: Settings): readonly string[];
  /** Imports the code that runs the node. Only a process that runs one calls it, so import drivers there. */
  load(): Promise<NodeRunner<Settings, Output>>;
}

/** A kind of node. A task declares a node of it with `node.use(kind)(name, options)`. */
export interface NodeKind<Settings = unknown, Signature extends NodeSignature = NodeSignature>
  extends NodeKindOptions<Settings> {
  source(settings: Settings, context: KindContext): string;
  /** Only a type: it is never set. */
  readonly signature?: Signature;
}

/**
 * Defines a kind of node. A node's options are typed from the schema, and its output from what `run` returns. If the
 * output depends on the options, give the kind a `NodeSignature` of its own.
 *
 * @example
 * ```ts
 * export const gzip = defineNodeKind({
 *   name: "gzip",
 *   options: z.object({ path: computedSchema(z.string(), "a path") }),
 *   load: () => import("./run.js"),
 * });
 *
 * task("archive", {
 *   nodes: (node) => node.use(gzip)("pack", { path: ({ period }) => `out/${period.key}.csv` }),
 * });
 * ```
 */
export function defineNodeKind<
  Settings,
  Output,
  Schema extends z.ZodType,
  Signature extends NodeSignature = InferredSignature<z.input<Schema>, Exclude<Awaited<Output>, Waiting>>,
>(kind: NodeKindOptions<Settings, Output> & { options: Schema }): NodeKind<Settings, Signature> {
  checkKindName("defineNodeKind", kind.name);
  if (typeof kind.load !== "function") {
    throw new TypeError(`The kind of node "${kind.name}" has no load. Give it load: () => import("./run.js").`);
  }
  return {
    ...kind,
    options: strictOptions<Settings>(`The kind of node "${kind.name}"`, kind.options, COMMON_OPTIONS),
    source: kind.source ?? ((settings, context) => sourceOfOptions(settings as Record<string, unknown>, context)),
  };
}

/** Whether a value was made by `defineNodeKind`, in this copy of Tidegate or another. */
export function isNodeKind(value: unknown): value is NodeKind {
  const { name, options, source, load } = Object(value) as Partial<NodeKind>;
  return typeof name === "string" && options instanceof z.ZodType && [source, load].every((f) => f instanceof Function);
}
