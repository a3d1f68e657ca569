import { z } from "zod";
import {
  type ContextOf,
  codeSchema,
  defineNodeKind,
  type Edges,
  type Join,
  type MustBeJson,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
} from "../../../extend.ts";

export interface FunctionSignature extends NodeSignature {
  method: FunctionMethod<this["params"]>;
}

export const functionKind: NodeKind<{ run: (context: NodeContext) => unknown }, FunctionSignature> = defineNodeKind({
  name: "function",
  options: z.strictObject({ run: codeSchema() }),
  source: ({ run }, context) => context.sourceOf(run),
  load: async () => ({ run: ({ settings, context }) => settings.run(context) }),
});

export type FunctionMethod<Params> = <Output, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & { run(context: ContextOf<After, J, Params>): Output } & MustBeJson<Output>,
) => NodeHandle<Awaited<Output>>;
