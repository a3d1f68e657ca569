import { z } from "zod";
import type { NodeContext } from "./context.ts";
import type { MustBeJson } from "./json-type.ts";
import type { ContextOf, Edges, Join, NodeHandle, NodeKind, NodeOptions, NoEdges } from "./node.ts";

/** The schema of an option that is the user's code. */
export function codeSchema<Code = (context: NodeContext) => unknown>(): z.ZodType<Code> {
  return z.custom<Code>((value) => typeof value === "function", "is not a function.");
}

export const functionKind: NodeKind<{ run: (context: NodeContext) => unknown }> = {
  name: "function",
  options: z.strictObject({ run: codeSchema() }),
  source: ({ run }, context) => context.sourceOf(run),
};

export type FunctionMethod<Params> = <Output, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> & { run(context: ContextOf<After, J, Params>): Output } & MustBeJson<Output>,
) => NodeHandle<Awaited<Output>>;
