import type { Project } from "../../rules/catalog/catalog.ts";
import { projectNamed } from "../../rules/catalog/lookup.ts";
import type { DimensionSpec } from "../../rules/manifest.ts";
import type { Member } from "../../rules/partitions/members.ts";
import { overlapsDates } from "../../rules/partitions/spans.ts";
import { dateAt } from "../../rules/time/zone.ts";
import { allNamed, onlyOne, projectsIn, type Scope } from "../access/scope.ts";
import { byName, mapPage, sortedPage } from "./paging.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { DimensionView, MemberView } from "./shapes/partitions.ts";

export type Dimension = DimensionSpec & { project: string };

export function listDimensions(scope: Scope, paging: Paging): Page<DimensionView> {
  return mapPage(sortedPage(visibleDimensions(scope), paging, byName), (each) => dimensionView(scope, each));
}

export function listMembers(
  scope: Scope,
  name: string,
  { q = "", ...paging }: Paging & { q?: string | undefined },
): Page<MemberView> {
  const dimension = findDimension(scope, name);
  const project = projectNamed(scope.catalog, dimension.project);
  const found = membersOf(project, dimension).filter(({ value }) => value.toLowerCase().includes(q.toLowerCase()));
  return mapPage(
    sortedPage(found, paging, ({ value }) => [value]),
    (member) => memberView(project, member),
  );
}

export function findDimension(scope: Scope, text: string): Dimension {
  const found = allNamed(scope, text, (project, name) => seenIn(scope, project).find((each) => each.name === name));
  return onlyOne("dimension", text, found, () => visibleDimensions(scope).map(({ name }) => name));
}

export function memberView({ deployment }: Project, { value, spans }: Member): MemberView {
  return { value, counts: overlapsDates(spans, dateAt(Date.now(), deployment.timeZone)), spans: [...spans] };
}

function visibleDimensions(scope: Scope): Dimension[] {
  return projectsIn(scope, scope.project).flatMap((project) => seenIn(scope, project));
}

/** Dimensions are in no folder, so whoever is limited to some tasks goes by the tasks that have them. */
function seenIn({ caller }: Scope, { name: project, deployment, tasks }: Project): Dimension[] {
  const isSeen = (name: string): boolean =>
    caller.hasAllOf(project) || [...tasks.values()].some((task) => task.spec.per?.includes(name) && caller.may(task));
  return (deployment.dimensions ?? []).flatMap((spec) => (isSeen(spec.name) ? { ...spec, project } : []));
}

function membersOf({ deployment }: Project, { name }: Dimension): Member[] {
  return deployment.members.filter(({ dimension }) => dimension === name);
}

function dimensionView({ catalog, caller }: Scope, dimension: Dimension): DimensionView {
  const { name, description, values } = dimension;
  const project = projectNamed(catalog, dimension.project);
  const tasks = [...project.tasks.values()];
  const members = membersOf(project, dimension);
  const today = dateAt(Date.now(), project.deployment.timeZone);
  const namesOf = (subjects: { name: string; spec: { per?: string[] } }[]): string[] =>
    subjects.flatMap((subject) => (subject.spec.per?.includes(name) ? subject.name : []));
  return {
    ...{ project: project.name, name, description, allMembers: members.length },
    source: values ? "values" : tasks.some(({ spec }) => spec.lists === name) ? "list" : "api",
    members: members.filter(({ spans }) => overlapsDates(spans, today)).length,
    tasks: namesOf(tasks.filter(caller.may)),
    events: namesOf([...project.events.values()].filter((event) => caller.seesEvent(event))),
  };
}
