import { z } from "zod";
import {
  defineNodeKind,
  type Edges,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
} from "../../../extend.ts";

export type JoinMethod = (name: string, options: NodeOptions & { after: Edges }) => NodeHandle<undefined>;

export interface JoinSignature extends NodeSignature {
  method: JoinMethod;
}

/** Does nothing, so that others can wait for several nodes as one. */
export const joinKind: NodeKind<unknown, JoinSignature> = defineNodeKind({
  name: "join",
  options: z.strictObject({}),
  load: async () => ({ run: () => undefined }),
});
