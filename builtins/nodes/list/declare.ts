import { z } from "zod";
import { defineNodeKind, type NodeContext, sourceOfOptions } from "../../../extend.ts";

/** What a dimension's `list` is given. */
export type ListContext = Omit<NodeContext, "input" | "params" | "partition" | "event" | "occurrences" | "upstream">;

type Members = Iterable<string | number>;
export type ListMembers = (context: ListContext) => Members | Promise<Members>;

export interface ListSettings {
  list: ListMembers;
}

export const listKind = defineNodeKind({
  name: "list",
  options: z.custom<ListSettings>(),
  source: ({ list }, context) => sourceOfOptions({ list }, context),
  load: () => import("./run.ts"),
});
