// Finds things by name for one request. What the caller may not see is answered as if it did not exist.
import { didYouMean } from "../../definitions/options/suggest.ts";
import type { Catalog, Event, Project, Task } from "../../rules/catalog/catalog.ts";
import { parseRunId } from "../../rules/ledger/ids.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Services } from "../runtime/services.ts";
import type { Caller } from "./caller.ts";

export interface Scope {
  services: Services;
  catalog: Catalog;
  caller: Caller;
  /** The project that the request names, if any. */
  project: string | undefined;
}

/** The projects that a request is about. */
export function projectsIn({ catalog, caller }: Scope, name: string | undefined): Project[] {
  const visible = [...catalog.projects.values()].filter((project) => caller.mayEnter(project.name));
  const named = visible.filter((project) => (name ?? project.name) === project.name);
  if (name === undefined || named.length > 0) return named;
  if (catalog.projects.has(name) && caller.seeing().mayEnter(name))
    throw new Refusal("forbidden", `${caller.title} may see project "${name}", but may not do this in it.`);
  const names = visible.map((project) => project.name);
  throw new Refusal("not-found", `There is no project "${name}".${didYouMean(name, names)}`, {
    field: "project",
    fix: "Check the name, or deploy it with `tidegate deploy`.",
  });
}

/** Everything of one kind that `NAME` or `PROJECT/NAME` could mean. */
export function allNamed<Thing>(
  scope: Scope,
  text: string,
  find: (project: Project, name: string) => Thing | undefined,
): Thing[] {
  const slash = text.indexOf("/");
  const projectName = slash < 0 ? scope.project : text.slice(0, slash);
  return [...scope.catalog.projects.values()].flatMap((project) =>
    (projectName ?? project.name) === project.name && scope.caller.mayEnter(project.name)
      ? (find(project, text.slice(slash + 1)) ?? [])
      : [],
  );
}

export function onlyOne<Thing extends { project: string }>(
  kind: string,
  text: string,
  found: Thing[],
  others: () => string[],
): Thing {
  const [first] = found;
  if (first && found.length === 1) return first;
  if (first) {
    const projects = found.map(({ project }) => project).join(", ");
    throw new Refusal("conflict", `Several projects have the ${kind} "${text}": ${projects}.`, {
      field: "project",
      fix: `Write it as "${first.project}/${text}", or add ?project=${first.project}.`,
    });
  }
  throw new Refusal("not-found", `There is no ${kind} "${text}".${didYouMean(text, others())}`, {
    fix: `Check the name, or declare the ${kind} and deploy.`,
  });
}

export function tasksNamed(scope: Scope, text: string): Task[] {
  return allNamed(scope, text, (project, name) => project.tasks.get(name)).filter(scope.caller.may);
}

export function liveTasks(scope: Scope): Task[] {
  return projectsIn(scope, scope.project).flatMap((project) => [...project.tasks.values()].filter(scope.caller.may));
}

/** The same request, reaching all that its caller may read too. */
export function seeing(scope: Scope): Scope {
  return { ...scope, caller: scope.caller.seeing() };
}

/** For a task that the caller may not act on: it says so if the caller can see the task. */
export function refuseIfOnlySeen({ caller }: Scope, task: Task | undefined): void {
  if (!task || !caller.seeing().may(task)) return;
  throw new Refusal("forbidden", `${caller.title} may see task "${task.name}", but may not do this to it.`, {
    fix: "Ask an admin for a grant that covers it.",
  });
}

export function findTask(scope: Scope, text: string): Task {
  const found = tasksNamed(scope, text);
  if (found.length === 0) refuseIfOnlySeen(scope, tasksNamed(seeing(scope), text)[0]);
  return onlyOne("task", text, found, () => liveTasks(scope).map(({ name }) => name));
}

export function visibleEvents(scope: Scope): Event[] {
  return projectsIn(scope, scope.project).flatMap((project) =>
    [...project.events.values()].filter((event) => scope.caller.seesEvent(event)),
  );
}

/** To `change` an event is to send it, revoke it or override it. */
export function findEvent(scope: Scope, text: string, purpose: "read" | "change"): Event {
  const { caller } = scope;
  const wider = seeing(scope);
  const seen = allNamed(wider, text, (project, name) => project.events.get(name)).filter((event) =>
    wider.caller.seesEvent(event),
  );
  const usable = purpose === "read" ? seen : seen.filter((event) => caller.maySend(event));
  if (usable.length === 0 && seen.length > 0) {
    const events = caller.principal.permits[0]?.events;
    throw new Refusal("forbidden", `${caller.title} may not send or change the event "${text}".`, {
      fix: events
        ? `It is limited to ${events.join(", ")}.`
        : "That takes the right to operate every task that waits for it.",
    });
  }
  return onlyOne("event", text, usable, () =>
    visibleEvents(scope).flatMap((event) => (purpose === "read" || caller.maySend(event) ? event.name : [])),
  );
}

export function taskOfRun(scope: Scope, id: string): Task {
  const task = scope.catalog.tasks.get(parseRunId(id)?.taskId ?? Number.NaN);
  if (task && scope.caller.may(task)) return task;
  refuseIfOnlySeen(scope, task);
  throw noSuchRun(id);
}

export function noSuchRun(id: string): Refusal {
  return new Refusal("not-found", `There is no run "${id}".`, { fix: "`tidegate runs` lists them, with their ids." });
}
