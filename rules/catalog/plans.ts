import type { Catalog, Project } from "./catalog.ts";

const plans = new WeakMap<Project, Map<string, string[]>>();

/** The names of the plans that hold a task. */
export function plansOf(catalog: Catalog, task: { project: string; name: string }): string[] {
  const project = catalog.projects.get(task.project);
  if (!project) return [];
  let byTask = plans.get(project);
  if (!byTask) {
    byTask = new Map();
    for (const plan of project.deployment.plans) {
      for (const name of new Set(plan.groups.flatMap((group) => group.tasks)))
        byTask.set(name, [...(byTask.get(name) ?? []), plan.name]);
    }
    plans.set(project, byTask);
  }
  return byTask.get(task.name) ?? [];
}
