import { z } from "zod";
import type { NodeContext } from "../context.ts";
import { codeSchema } from "../function-node.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "../node.ts";
import { sourceOfOptions } from "./computed.ts";

export interface BranchSettings<Context = NodeContext, Case extends string = string> {
  cases: readonly Case[];
  choose(context: Context): NoInfer<Case> | Promise<NoInfer<Case>>;
}

export type BranchMethod<Params> = <const Case extends string, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & BranchSettings<ContextOf<After, J, Params>, Case>,
) => NodeHandle<Case, Case>;

export const branchKind: NodeKind<BranchSettings> = {
  name: "branch",
  options: z.strictObject({
    cases: z.array(z.string().min(1)).min(1, "is empty. List what choose may return."),
    choose: codeSchema<BranchSettings["choose"]>(),
  }),
  source: (settings, context) => sourceOfOptions({ ...settings }, context),
  cases: ({ cases }) => cases,
};
