import { z } from "zod";
import {
  type ContextOf,
  codeSchema,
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

export interface BranchSettings<Context = NodeContext, Case extends string = string> {
  cases: readonly Case[];
  choose(context: Context): NoInfer<Case> | Promise<NoInfer<Case>>;
}

export type BranchMethod<Params> = <const Case extends string, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & BranchSettings<ContextOf<After, J, Params>, Case>,
) => NodeHandle<Case, Case>;

export interface BranchSignature extends NodeSignature {
  method: BranchMethod<this["params"]>;
}

export const branchKind: NodeKind<BranchSettings, BranchSignature> = defineNodeKind({
  name: "branch",
  options: z.strictObject({
    cases: z.array(z.string().min(1)).min(1, "is empty. List what choose may return."),
    choose: codeSchema<BranchSettings["choose"]>(),
  }),
  cases: ({ cases }) => cases,
  load: () => import("./run.ts"),
});
