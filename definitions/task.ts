import type { z } from "zod";
import type { JsonObject, LogLevel, Mode, Priority, TaskSpec } from "../rules/manifest.ts";
import type { Notify } from "./channel.ts";
import type { NodeContext } from "./context.ts";
import { type Built, build, nameOf, type OneOrMore } from "./declaration.ts";
import type { Duration } from "./duration.ts";
import { Runnable, type TriggerOptions } from "./input.ts";
import type { MustBeJson } from "./json-type.ts";
import type { DeclaredNode, Edge, NodeDeclaration, NoEdges, RetryOptions } from "./node.ts";
import { type NodeBuilder, nodeBuilder } from "./node-builder.ts";
import { type Site, siteOf } from "./site.ts";

/** The task options that `config({ defaults })` can set for a whole project. */
export interface TaskDefaults {
  owner?: string;
  tags?: readonly string[];
  mode?: Mode;
  priority?: Priority;
  overlap?: TaskSpec["overlap"];
  /** The default for each node. */
  retry?: RetryOptions;
  /** For the whole run, from its start. */
  timeout?: Duration;
  /** When a period must be done: the next such time of day after it is due, or `after` that long. */
  deadline?: string | { after: Duration; at?: string };
  logLevel?: LogLevel;
  resourceGroup?: string;
  /** One of `config({ pools })`. */
  pool?: string;
  notify?: OneOrMore<Notify>;
}

interface TaskSettings<Schema> extends TaskDefaults, TriggerOptions {
  description?: string;
  /** The task's former name, whose history and dependants it keeps. */
  renamedFrom?: string;
  /** Each run waits until the previous period has succeeded. */
  afterPrevious?: boolean;
  /** A `z.object`, with defaults. */
  params?: Schema;
}

interface OneNode<Params, Output> {
  /** The task's only node, which is named "run". */
  run(context: NodeContext<NoEdges, Params>): Output;
  idempotent?: boolean;
  quick?: boolean;
  nodes?: never;
}

interface Graph<Params, Returned> {
  /** Declares the nodes. Handles that it returns, under their nodes' names, type the task's outputs. */
  nodes(node: NodeBuilder<Params>): Returned;
  run?: never;
}

export type TaskOptions<
  Schema extends z.ZodType = z.ZodType<JsonObject>,
  Output = unknown,
  Returned = unknown,
> = TaskSettings<Schema> & (OneNode<z.output<Schema>, Output> | Graph<z.output<Schema>, Returned>);

type OutputsOf<Output, Returned> = [Output] extends [never]
  ? Returned extends Record<string, Edge>
    ? { [Name in keyof Returned]: Returned[Name] extends Edge<infer Value> ? Value : never }
    : JsonObject
  : { run: Awaited<Output> };

/** `Outputs` is by node name, and `Params` is what a caller may give. */
export class TaskHandle<Outputs = JsonObject, Params = JsonObject> extends Runnable {
  declare readonly types?: (params: Params) => Outputs;
  readonly kind = "task";
  /** `null` unless the task is another project's. */
  readonly project: string | null;
  readonly nodes: NodeDeclaration[] = [];
  readonly built: Built;

  constructor(name: string, options: unknown, site: Site, project: string | null = null) {
    super(name, options, site);
    this.project = project;
    this.built = build(options, "nodes", nodeBuilder(this.nodes));
  }
}

/** A compiled task with its code. */
export interface DeclaredTask {
  spec: TaskSpec;
  /** Checks a run's parameters and adds the defaults. */
  params: z.ZodType | undefined;
  /** By name, in the order of `spec.nodes`. */
  nodes: Map<string, DeclaredNode>;
  /** Rewrites the stack of an error that a node threw, so that it names the user's files and lines. */
  mapStack(stack: string): string;
}

/** Declares a task: one function (`run`), or a graph of nodes (`nodes`). */
export function task<Schema extends z.ZodType = z.ZodType<JsonObject, JsonObject>, Output = never, Returned = void>(
  name: string,
  options: TaskOptions<Schema, Output, Returned> & MustBeJson<Output>,
): TaskHandle<OutputsOf<Output, Returned>, z.input<Schema>> {
  return new TaskHandle(name, options, siteOf(task));
}

/** Refers to a task of another project in the same installation. */
export function externalTask<Outputs = JsonObject, Params = JsonObject>(
  project: string,
  name: string,
): TaskHandle<Outputs, Params> {
  return new TaskHandle(name, {}, siteOf(externalTask), nameOf(project));
}
