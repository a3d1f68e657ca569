import { z } from "zod";
import {
  argumentsSchema,
  type Computed,
  type ContextOf,
  computedSchema,
  declarationSchema,
  defineNodeKind,
  type Edges,
  type Join,
  type JsonObject,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  sourceOfOptions,
  type TaskHandle,
} from "../../../extend.ts";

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

export interface InvokeSignature extends NodeSignature {
  method: InvokeMethod<this["params"]>;
}

export const invokeKind: NodeKind<InvokeSettings, InvokeSignature> = defineNodeKind({
  name: "invoke",
  options: z.strictObject({
    task: declarationSchema<InvokeSettings["task"]>("task"),
    period: computedSchema(z.string(), "a period's key").optional(),
    params: argumentsSchema.optional(),
  }),
  source: ({ task, ...settings }, context) => sourceOfOptions({ task: task.name, ...settings }, context),
  invokes: ({ task }) => task,
  load: () => import("./run.ts"),
});
