import type { Words } from "./facts.ts";
import type { Kind } from "./kinds.ts";

/** An option whose value differs. For a list, `before` holds only what left it and `after` only what joined it. */
export interface FieldChange {
  field: string;
  before: Words;
  after: Words;
}

export interface Change {
  kind: Kind;
  /** A node's is `task/node`, and a group's or its trigger's `plan/group`. */
  name: string;
  change: "added" | "changed" | "removed" | "renamed";
  renamedFrom: string | null;
  fields: FieldChange[];
}
