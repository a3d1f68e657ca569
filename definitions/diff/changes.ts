import { isDeepStrictEqual } from "node:util";
import type { Manifest } from "../../rules/manifest.ts";
import { compareText } from "../options/faults.ts";
import type { Change, FieldChange } from "./change.ts";
import { withCodeExplained } from "./code.ts";
import { type Described, describeManifest } from "./describe.ts";
import { jsonText, labelOf, type Words, wordsOf } from "./facts.ts";
import { KINDS, type Kind } from "./kinds.ts";
import type { NewName } from "./renames.ts";

/** What is worth telling of something that is added or removed. */
const HEADLINES: Partial<Record<Kind, string[]>> = {
  schedule: ["when"],
  event: ["cycle"],
  dimension: ["values"],
  group: ["tasks"],
  code: ["source"],
  node: ["kind", "after"],
  trigger: ["on", "after"],
};

export function changesBetween(before: Manifest, after: Manifest, newName: NewName): Change[] {
  const olds = describeManifest(before, newName);
  const news = describeManifest(after, String);
  const changes: Change[] = [];
  for (const key of new Set([...olds.keys(), ...news.keys()])) {
    const [old, next] = [olds.get(key), news.get(key)];
    const { kind, name } = (next ?? old) as Described;
    // A task's nodes come and go with it.
    const task = kind === "node" ? `task ${name.split("/")[0]}` : undefined;
    if (task && !(olds.has(task) && news.has(task))) continue;
    const renamedFrom = old && next && old.declaredAs !== name ? old.declaredAs : null;
    const differences = old && next ? changedFields(old, next) : headlines(old, next);
    // The headline of a rename says this already.
    const fields = differences.filter(({ field }) => field !== "renamedFrom" || renamedFrom === null);
    if (!old || !next) changes.push({ kind, name, change: old ? "removed" : "added", renamedFrom, fields });
    else if (renamedFrom !== null) changes.push({ kind, name, change: "renamed", renamedFrom, fields });
    else if (fields.length > 0) changes.push({ kind, name, change: "changed", renamedFrom, fields });
  }
  changes.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareText(a.name, b.name));
  return withCodeExplained(changes, before, after, newName);
}

function headlines(old: Described | undefined, next: Described | undefined): FieldChange[] {
  const { kind } = (next ?? old) as Described;
  return (HEADLINES[kind] ?? []).flatMap(
    (field) => fieldChange(field, old ? wordsOf(old, field) : null, next ? wordsOf(next, field) : null) ?? [],
  );
}

/** The stored values are compared, and not their words, so that no wording can hide a change. */
function changedFields(old: Described, next: Described): FieldChange[] {
  if (isDeepStrictEqual(old.fields, next.fields)) return [];
  return Object.keys({ ...next.fields, ...old.fields }).flatMap((field) => {
    const [before, after] = [exactly(old.fields[field]), exactly(next.fields[field])];
    const exact = fieldChange(field, before, after);
    if (!exact) return [];
    return fieldChange(labelOf(field), wordsOf(old, field), wordsOf(next, field)) ?? exact;
  });
}

function exactly(value: unknown): Words {
  if (value === undefined || value === null) return null;
  return Array.isArray(value) ? value.map((item) => jsonText(item)) : jsonText(value);
}

function fieldChange(field: string, before: Words, after: Words): FieldChange | undefined {
  if (!Array.isArray(before) && !Array.isArray(after)) return before === after ? undefined : { field, before, after };
  const [olds, news] = [new Set(before), new Set(after)];
  const left = [...olds].filter((item) => !news.has(item));
  const joined = [...news].filter((item) => !olds.has(item));
  return left.length + joined.length > 0 ? { field, before: left, after: joined } : undefined;
}
