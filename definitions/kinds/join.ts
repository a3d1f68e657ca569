import { z } from "zod";
import type { Edges, NodeHandle, NodeKind, NodeOptions } from "../node.ts";

export type JoinMethod = (name: string, options: NodeOptions & { after: Edges }) => NodeHandle<undefined>;

/** Does nothing, so that others can wait for several nodes as one. */
export const joinKind: NodeKind = { name: "join", options: z.strictObject({}), source: () => "" };
