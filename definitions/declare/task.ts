import type { z } from "zod";
import type { WrittenOptions } from "../../rules/manifest/option.ts";
import type { INHERITED_OPTIONS, OWN_OPTIONS } from "../../rules/manifest/task-options.ts";
import type { JsonObject } from "../../rules/manifest.ts";
import type { Isolate } from "../options/isolate.ts";
import type { Notify } from "./channel.ts";
import type { NodeContext } from "./context.ts";
import { type Built, build, nameOf, type OneOrMore } from "./declaration.ts";
import type { NodeDeclaration } from "./declared.ts";
import { TaskHandle } from "./handles.ts";
import type { MustBeJson } from "./json-type.ts";
import type { Edge, NoEdges, RetryOptions } from "./node.ts";
import { type NodeBuilder, nodeBuilder } from "./node-builder.ts";
import type { DimensionHandle, Per } from "./partition.ts";
import { type Site, siteOf } from "./site.ts";
import type { TriggerOptions } from "./trigger-options.ts";

/** The task options that `config({ defaults })` can set for a whole project. */
export interface TaskDefaults extends WrittenOptions<typeof INHERITED_OPTIONS> {
  /** The default for each node. */
  retry?: RetryOptions;
  notify?: OneOrMore<Notify>;
}

interface TaskSettings<Schema, Names extends string>
  extends TaskDefaults,
    WrittenOptions<typeof OWN_OPTIONS>,
    TriggerOptions {
  /** A `z.object`, with defaults. */
  params?: Schema;
  /** Up to three dimensions. Each period then has a run for each combination of their members. */
  per?: OneOrMore<DimensionHandle & { types?: { name: Names } }>;
}

interface OneNode<Params, Output> {
  /** The task's only node, which is named "run". */
  run(context: NodeContext<NoEdges, Params>): Output;
  idempotent?: boolean;
  isolate?: Isolate;
  quick?: boolean;
  nodes?: never;
}

interface Graph<Params, Returned> {
  /** Declares the nodes. Handles that it returns, under their nodes' names, type the task's outputs. */
  nodes(node: NodeBuilder<Params>): Returned;
  run?: never;
}

/** What `task` takes: its settings, and either `run` or `nodes`. */
export type TaskOptions<
  Schema extends z.ZodType = z.ZodType<JsonObject>,
  Output = unknown,
  Returned = unknown,
  Names extends string = never,
> = TaskSettings<Schema, Names> &
  (OneNode<Per<z.output<Schema>, NoInfer<Names>>, Output> | Graph<Per<z.output<Schema>, NoInfer<Names>>, Returned>);

type OutputsOf<Output, Returned> = [Output] extends [never]
  ? Returned extends Record<string, Edge>
    ? { [Name in keyof Returned]: Returned[Name] extends Edge<infer Value> ? Value : never }
    : JsonObject
  : { run: Awaited<Output> };

/** A task of this project, with the nodes that it declared. */
export class OwnTask<Outputs = JsonObject, Params = JsonObject> extends TaskHandle<Outputs, Params> {
  readonly nodes: NodeDeclaration[] = [];
  readonly built: Built;

  constructor(name: string, options: unknown, site: Site) {
    super(name, options, site);
    this.built = build(options, "nodes", nodeBuilder(this.nodes));
  }
}

/** Declares a task: one function (`run`), or a graph of nodes (`nodes`). */
export function task<
  Schema extends z.ZodType = z.ZodType<JsonObject, JsonObject>,
  Output = never,
  Returned = void,
  Names extends string = never,
>(
  name: string,
  options: TaskOptions<Schema, Output, Returned, Names> & MustBeJson<Output>,
): TaskHandle<OutputsOf<Output, Returned>, z.input<Schema>> {
  return new OwnTask(name, options, siteOf(task));
}

/** Refers to a task of another project in the same installation. */
export function externalTask<Outputs = JsonObject, Params = JsonObject>(
  project: string,
  name: string,
): TaskHandle<Outputs, Params> {
  return new TaskHandle(name, {}, siteOf(externalTask), nameOf(project));
}
