import { z } from "zod";
import type { JsonObject } from "../../rules/manifest.ts";
import type { NodeContext } from "../context.ts";
import { Declaration } from "../declaration.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import type { TaskHandle } from "../task.ts";
import { argumentsSchema, type Computed, computedSchema, sourceOfOptions } from "./computed.ts";

export interface InvokeSettings<Context = NodeContext, Outputs = JsonObject, Given = object> {
  task: TaskHandle<Outputs, Given>;
  /** A key of the invoked task. By default, this run's period. */
  period?: Computed<string, Context>;
  params?: Computed<NoInfer<Given>, Context>;
}

export type InvokeMethod<Params> = <Outputs, Given, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & InvokeSettings<ContextOf<After, J, Params>, Outputs, Given>,
) => NodeHandle<{ id: string; period: string; outputs: Partial<Outputs> }>;

export const invokeKind: NodeKind<InvokeSettings> = {
  name: "invoke",
  options: z.strictObject({
    // Not `instanceof TaskHandle`: that module imports the kinds.
    task: z.custom<InvokeSettings["task"]>(
      (value) => value instanceof Declaration && value.kind === "task",
      "is not a task. Use what task() returns.",
    ),
    period: computedSchema(z.string(), "a period's key").optional(),
    params: argumentsSchema.optional(),
  }),
  source: ({ task, ...settings }, context) => sourceOfOptions({ task: task.name, ...settings }, context),
  invokes: ({ task }) => task,
};
