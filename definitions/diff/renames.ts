import type { Manifest } from "../../rules/manifest.ts";

/** Gives the name that a task, a group or a trigger of the old manifest has in the new one. */
export type NewName = (name: string) => string;

/** A task is renamed by `renamedFrom`. A group is taken as renamed if its tasks reappear under a new name. */
export function renamesBetween(before: Manifest, after: Manifest): NewName {
  // A group's name holds a slash, so the two kinds cannot clash.
  const renames = new Map<string, string>();
  const newName: NewName = (name) => renames.get(name) ?? name;
  const oldTasks = new Set(before.tasks.map(({ name }) => name));
  for (const { name, renamedFrom } of after.tasks) {
    if (renamedFrom !== null && oldTasks.has(renamedFrom) && !oldTasks.has(name)) renames.set(renamedFrom, name);
  }
  const [oldGroups, newGroups] = [groupsOf(before), groupsOf(after)];
  const membership = (tasks: string[]): string => tasks.map(newName).sort().join("/");
  const gone = new Map(
    [...oldGroups].filter(([name]) => !newGroups.has(name)).map(([name, tasks]) => [membership(tasks), name]),
  );
  for (const [name, tasks] of newGroups) {
    const former = oldGroups.has(name) ? undefined : gone.get(membership(tasks));
    if (former && !renames.has(former)) renames.set(former, name);
  }
  return newName;
}

/** Task names, by `plan/group`. */
export function groupsOf({ plans }: Manifest): Map<string, string[]> {
  return new Map(plans.flatMap((plan) => plan.groups.map((group) => [`${plan.name}/${group.name}`, group.tasks])));
}
