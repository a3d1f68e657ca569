// Finds tasks and events by the names that people give: `name`, or `project/name` for another project's.
import { didYouMean } from "../definitions/options/suggest.ts";
import type { Event, Project, Task } from "../rules/catalog/catalog.ts";
import { nameFrom } from "../rules/catalog/lookup.ts";
import { Refusal } from "../rules/refusal.ts";

export function findTask(project: Project, name: string): Task {
  return project.tasks.get(name) ?? findElsewhere(project, "task", name, project.tasks);
}

export function findEvent(project: Project, name: string): Event {
  return project.events.get(name) ?? findElsewhere(project, "event", name, project.events);
}

function findElsewhere<Subject extends Task | Event>(
  project: Project,
  kind: "task" | "event",
  name: string,
  own: Map<string, Subject>,
): Subject {
  const inputs = [...project.triggers.values()].flatMap(({ sources }) => sources.flatMap((each) => each[kind] ?? []));
  const known = [...own.values(), ...(inputs as Subject[])];
  const found = known.find((each) => `${each.project}/${each.name}` === name);
  if (found) return found;
  const hint = didYouMean(name, new Set(known.map((each) => nameFrom(project.name, each)))).trim();
  throw new Refusal("not-found", `There is no ${kind} ${JSON.stringify(name.slice(0, 130))}.`, {
    fix: hint || `Check that it is declared and exported. Another project's is named "project/${kind}".`,
  });
}
