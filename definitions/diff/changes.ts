import type { Manifest } from "../../rules/manifest.ts";
import { compareText } from "../faults.ts";
import { type Described, describeManifest, type Facts } from "./facts.ts";
import { KINDS, type Kind } from "./kinds.ts";
import type { NewName } from "./renames.ts";

/** An option whose value differs. For a list, `before` holds only what left it and `after` only what joined it. */
export interface FieldChange {
  field: string;
  before: Facts[string];
  after: Facts[string];
}

export interface Change {
  kind: Kind;
  /** A node's is `task/node`, and a group's or its trigger's `plan/group`. */
  name: string;
  change: "added" | "changed" | "removed" | "renamed";
  renamedFrom: string | null;
  fields: FieldChange[];
}

/** What is worth telling of something that is added or removed. */
const HEADLINES: Partial<Record<Kind, string[]>> = {
  schedule: ["when"],
  event: ["cycle"],
  group: ["tasks"],
  node: ["kind", "after"],
  trigger: ["on", "after"],
};

export function changesBetween(before: Manifest, after: Manifest, newName: NewName): Change[] {
  const olds = describeManifest(before, newName);
  const news = describeManifest(after, String);
  const changes: Change[] = [];
  for (const key of new Set([...olds.keys(), ...news.keys()])) {
    const [old, next] = [olds.get(key), news.get(key)];
    const { kind, name, facts } = (next ?? old) as Described;
    // A task's nodes come and go with it.
    const task = kind === "node" ? `task ${name.split("/")[0]}` : undefined;
    if (task && !(olds.has(task) && news.has(task))) continue;
    const compared = old && next ? Object.keys(facts) : (HEADLINES[kind] ?? []);
    const fields = compared.flatMap(
      (field) => fieldChange(field, old?.facts[field] ?? null, next?.facts[field] ?? null) ?? [],
    );
    const renamedFrom = old && next && old.declaredAs !== name ? old.declaredAs : null;
    if (!old || !next) changes.push({ kind, name, change: old ? "removed" : "added", renamedFrom, fields });
    else if (renamedFrom !== null) changes.push({ kind, name, change: "renamed", renamedFrom, fields });
    else if (fields.length > 0) changes.push({ kind, name, change: "changed", renamedFrom, fields });
  }
  return changes.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareText(a.name, b.name));
}

function fieldChange(field: string, before: Facts[string], after: Facts[string]): FieldChange | undefined {
  if (!Array.isArray(before) && !Array.isArray(after)) return before === after ? undefined : { field, before, after };
  const [olds, news] = [new Set(before), new Set(after)];
  const left = [...olds].filter((item) => !news.has(item));
  const joined = [...news].filter((item) => !olds.has(item));
  return left.length + joined.length > 0 ? { field, before: left, after: joined } : undefined;
}
