// Changes to the code that tasks reach, as a diff tells them: each piece once, and under each task only its name.
import { changesReaching, codeReachedBy } from "../../rules/deploy/code.ts";
import type { Manifest, TaskSpec } from "../../rules/manifest.ts";
import type { Change, FieldChange } from "./change.ts";
import type { NewName } from "./renames.ts";

/** Takes the changes that comparing fields gave, and puts those about code into words. */
export function withCodeExplained(changes: Change[], before: Manifest, after: Manifest, newName: NewName): Change[] {
  const olds = new Map(before.tasks.map((task) => [newName(task.name), task]));
  const news = new Map(after.tasks.map((task) => [task.name, task]));
  const recoded = changes.filter(({ kind, fields }) => kind === "task" && fields.some(({ field }) => field === "code"));
  const compared = recoded.filter(({ name }) => olds.get(name)?.code && news.get(name)?.code);
  const reached = (tasks: Map<string, TaskSpec>, { code }: Manifest): string[] =>
    codeReachedBy(
      compared.flatMap(({ name }) => tasks.get(name) ?? []),
      code,
    ).map(({ name }) => name);
  // A new task's helpers come with it, as its nodes do.
  const relevant = new Set([...reached(olds, before), ...reached(news, after)]);
  const listed = changes.filter(
    ({ kind, name, change }) => kind !== "code" || change === "changed" || relevant.has(name),
  );

  const pieces = listed.filter(({ kind }) => kind === "code").map(({ name }) => name);
  const causesOf = changesReaching(pieces, after.code);
  const withNodeChange = new Set(listed.filter(({ kind }) => kind === "node").map(({ name }) => name.split("/")[0]));
  const explained = new Set(compared);
  return listed.flatMap((change) => {
    if (change.kind === "code") return { ...change, fields: mostTelling(change.fields) };
    if (!explained.has(change)) return change;
    const [old, next] = [olds.get(change.name), news.get(change.name)] as [TaskSpec, TaskSpec];
    const others = change.fields.filter(({ field }) => field !== "code");
    const own = ownChanges(old, next, causesOf(next));
    const unexplained = own.length === 0 && !withNodeChange.has(change.name);
    const fields = unexplained ? change.fields : [...others, ...own];
    return fields.length > 0 || change.change === "renamed" ? { ...change, fields } : [];
  });
}

/** A piece's hash is only worth showing where nothing else of it can be. */
function mostTelling(fields: FieldChange[]): FieldChange[] {
  const telling = fields.filter(({ field }) => field !== "hash");
  return telling.length > 0 ? telling : fields;
}

function ownChanges({ code: old }: TaskSpec, { code: next }: TaskSpec, causes: string[]): FieldChange[] {
  const fields: FieldChange[] = [];
  if (old?.source !== next?.source)
    fields.push({ field: "source", before: old?.source ?? null, after: next?.source ?? null });
  const [used, uses] = [new Set(old?.uses), new Set(next?.uses)];
  const left = [...used].filter((name) => !uses.has(name));
  const joined = [...uses].filter((name) => !used.has(name));
  if (left.length + joined.length > 0) fields.push({ field: "uses", before: left, after: joined });
  const through = causes.filter((name) => !joined.includes(name));
  if (through.length > 0) fields.push({ field: "through", before: [], after: through });
  return fields;
}
