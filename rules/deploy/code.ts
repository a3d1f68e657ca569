// Which pieces of a project's code its tasks reach.
import type { CodeSpec, TaskSpec } from "../manifest.ts";

const MAX_CAUSES = 4;

/** The pieces that the tasks use, directly or through others, nearest first. */
export function codeReachedBy(tasks: TaskSpec[], code: CodeSpec[] = []): CodeSpec[] {
  const byName = new Map(code.map((piece) => [piece.name, piece]));
  const names = new Set(tasks.flatMap((task) => task.code?.uses ?? []));
  for (const name of names) for (const used of byName.get(name)?.uses ?? []) names.add(used);
  return [...names].flatMap((name) => byName.get(name) ?? []);
}

/** Gives a function that names the `changed` pieces that a task reaches: the first few, so that the work is linear. */
export function changesReaching(changed: string[], code: CodeSpec[] = []): (task: TaskSpec) => string[] {
  const users = new Map<string, string[]>();
  for (const { name, uses } of code) {
    for (const used of uses) {
      const list = users.get(used) ?? [];
      list.push(name);
      users.set(used, list);
    }
  }
  const causes = new Map<string, string[]>();
  for (const cause of changed) {
    const reached = new Set([cause]);
    for (const name of reached) {
      const known = causes.get(name) ?? [];
      if (known.length === MAX_CAUSES) continue;
      causes.set(name, [...known, cause]);
      for (const user of users.get(name) ?? []) reached.add(user);
    }
  }
  return (task) => [...new Set(task.code?.uses.flatMap((name) => causes.get(name) ?? []))].sort();
}
