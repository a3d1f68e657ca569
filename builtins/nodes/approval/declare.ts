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

export interface ApprovalSettings<Context = NodeContext> {
  /** Who may decide: people, groups as `"group:finance"`, or tokens by name or owner. By default, any operator. */
  approvers?: readonly string[];
  /** What is being approved. Anything but text is shown as JSON. */
  show?: Computed<string | number | object, Context>;
  /** Is told when the node starts to wait. */
  channel?: ChannelHandle;
}

/** The output of an approval. A rejection fails the node. */
export interface Approval {
  /** The name of the person or the token that approved. */
  by: string;
  /** An ISO instant. */
  at: string;
  note: string | null;
}

export type ApprovalMethod<Params> = <After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options?: NodeOptions<After, J> & ApprovalSettings<ContextOf<After, J, Params>>,
) => NodeHandle<Approval>;

export interface ApprovalSignature extends NodeSignature {
  method: ApprovalMethod<this["params"]>;
}

export const approvalKind: NodeKind<ApprovalSettings, ApprovalSignature> = defineNodeKind({
  name: "approval",
  options: z.strictObject({
    approvers: z.array(z.string().min(1).max(100)).min(1).max(100).optional(),
    show: computedSchema(z.union([z.string(), z.number(), z.looseObject({}), z.array(z.unknown())]), "text").optional(),
    channel: declarationSchema<ChannelHandle>("channel").optional(),
  }),
  approvers: ({ approvers }) => approvers,
  load: () => import("./run.ts"),
});
