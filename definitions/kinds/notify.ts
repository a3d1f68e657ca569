import { z } from "zod";
import { ChannelHandle } from "../channel.ts";
import type { NodeContext } from "../context.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import { type Computed, computedSchema, sourceOfOptions } from "./computed.ts";

export interface NotifySettings<Context = NodeContext> {
  channel: ChannelHandle;
  title: Computed<string, Context>;
  text?: Computed<string, Context>;
}

export type NotifyMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & NotifySettings<ContextOf<After, J, Params>>,
) => NodeHandle<undefined>;

export const notifyKind: NodeKind<NotifySettings> = {
  name: "notify",
  options: z.strictObject({
    channel: z.instanceof(ChannelHandle, { error: "is not a channel. Use what channel() returns." }),
    title: computedSchema(z.string(), "text"),
    text: computedSchema(z.string(), "text").optional(),
  }),
  source: ({ channel, ...settings }, context) =>
    sourceOfOptions({ channel: context.include(channel), ...settings }, context),
};
