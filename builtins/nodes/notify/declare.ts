import { z } from "zod";
import {
  type ChannelHandle,
  type Computed,
  type ContextOf,
  computedSchema,
  declarationSchema,
  defineNodeKind,
  type Edges,
  type Join,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
} from "../../../extend.ts";

export interface NotifySettings<Context = NodeContext> {
  channel: ChannelHandle;
  title: Computed<string, Context>;
  text?: Computed<string, Context>;
}

export type NotifyMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & NotifySettings<ContextOf<After, J, Params>>,
) => NodeHandle<undefined>;

export interface NotifySignature extends NodeSignature {
  method: NotifyMethod<this["params"]>;
}

export const notifyKind: NodeKind<NotifySettings, NotifySignature> = defineNodeKind({
  name: "notify",
  options: z.strictObject({
    channel: declarationSchema<ChannelHandle>("channel"),
    title: computedSchema(z.string(), "text"),
    text: computedSchema(z.string(), "text").optional(),
  }),
  load: () => import("./run.ts"),
});
