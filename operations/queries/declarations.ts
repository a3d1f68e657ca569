// Projects, plans, schedules and calendars. A token that is limited to folders sees those that its tasks use.

import type { Project } from "../../rules/catalog/catalog.ts";
import { withOverride } from "../../rules/catalog/settings.ts";
import type { PlanSpec } from "../../rules/manifest.ts";
import { nextFirings } from "../../rules/periods/next-firings.ts";
import { Refusal } from "../../rules/refusal.ts";
import { DAY } from "../../rules/time/days.ts";
import { periodOfKey } from "../../rules/time/period.ts";
import { frequencyOf, scheduleInWords } from "../../rules/time/words.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { allNamed, onlyOne, projectsIn, type Scope } from "../access/scope.ts";
import { pacer } from "../runtime/pacing.ts";
import { inspect } from "../runtime/transact.ts";
import { anyKey } from "./match-runs.ts";
import type { Overrides } from "./match-tasks.ts";
import { byName, mapPage, sortedPage } from "./paging.ts";
import { groupViews, type SeenGroup } from "./plan-groups.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { CalendarView, PlanDetail, PlanView, ProjectView, ScheduleView } from "./shapes/declarations.ts";
import { firingView, millis } from "./views.ts";

interface Plan extends PlanSpec {
  project: string;
  groups: SeenGroup[];
}

interface ScheduleQuery extends Paging {
  name?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
  firings: number;
}

const MAX_FIRINGS = 200_000;

export function listProjects(scope: Scope, paging: Paging): Page<ProjectView> {
  const projects = projectsIn(scope, scope.project).map(({ name, tasks, deployment }) => ({
    name,
    timeZone: deployment.timeZone,
    tasks: [...tasks.values()].filter(scope.caller.may).length,
    schedulesFire: deployment.firing,
  }));
  const seen = projects.filter(({ name, tasks }) => tasks > 0 || scope.caller.hasAllOf(name));
  return sortedPage(seen, paging, ({ name }) => [name]);
}

export async function listPlans(scope: Scope, paging: Paging): Promise<Page<PlanView>> {
  const overrides = await taskOverrides(scope.services.store.sql);
  return mapPage(sortedPage(visiblePlans(scope), paging, byName), (plan) => planView(plan, overrides));
}

export async function planDetail(scope: Scope, name: string, asked: string | undefined): Promise<PlanDetail> {
  const found = allNamed(scope, name, (project, own) => plansIn(scope, project).find((plan) => plan.name === own));
  const plan = onlyOne("plan", name, found, () => visiblePlans(scope).map((each) => each.name));
  const project = scope.catalog.projects.get(plan.project) as Project;
  const { timeZone } = project.deployment;
  const span = asked === undefined ? undefined : periodOfKey(anyKey(asked, "period"), timeZone);
  const overrides = await taskOverrides(scope.services.store.sql);
  const groups = await inspect(scope.services, (ledger) => groupViews(scope, ledger, { ...plan, project }, span));
  return { ...planView(plan, overrides), groups };
}

export async function listSchedules(scope: Scope, query: ScheduleQuery): Promise<Page<ScheduleView>> {
  const [from, to] = [millis(query.from), millis(query.to)];
  if ((from === undefined) !== (to === undefined))
    throw new Refusal("invalid", "A range needs both from and to.", { field: from === undefined ? "from" : "to" });
  const schedules = projectsIn(scope, scope.project).flatMap((project) =>
    [...project.schedules].flatMap(([name, schedule]) => {
      const tasks = new Set(
        schedule.triggers.flatMap((trigger) => (trigger.partition ? [] : trigger.base.tasks)).filter(scope.caller.may),
      ).size;
      return tasks > 0 && (query.name ?? name) === name ? { project: project.name, name, tasks, schedule } : [];
    }),
  );
  const page = sortedPage(schedules, query, byName);
  const giveWay = pacer();
  const items: ScheduleView[] = [];
  let listed = 0;
  for (const { schedule, ...named } of page.items) {
    const { spec, timetable } = schedule;
    const [next] = nextFirings([timetable], Date.now(), 1);
    const firings = [];
    for (const due of from === undefined ? [] : timetable.firings(from, withinTenYears(from, to as number))) {
      if (firings.push(firingView(due)) > query.firings) break;
    }
    listed += Math.min(firings.length, query.firings);
    if (listed > MAX_FIRINGS)
      throw new Refusal("too-large", `One answer can list at most ${MAX_FIRINGS.toLocaleString("en")} firings.`, {
        fix: "Lower limit or firings, or shorten the range.",
      });
    items.push({
      ...named,
      ...{ description: spec.description, words: scheduleInWords(spec), frequency: frequencyOf(spec) },
      ...{ timeZone: spec.timeZone, calendar: spec.calendar?.name ?? null, next: next ? firingView(next) : null },
      firings: firings.slice(0, query.firings),
      moreFirings: firings.length > query.firings,
    });
    await giveWay();
  }
  return { ...page, items };
}

export function listCalendars(scope: Scope, paging: Paging): Page<CalendarView> {
  const calendars = projectsIn(scope, scope.project).flatMap((project) => {
    const triggers = [...project.triggers.values()].filter(({ tasks }) => tasks.some(scope.caller.may));
    const used = new Set([
      ...triggers.flatMap(({ spec }) => spec.on.map((name) => project.schedules.get(name)?.spec.calendar?.name)),
      ...triggers.flatMap(({ inputs }) =>
        inputs.map(({ window }) => typeof window?.unit === "object" && window.unit.name),
      ),
    ]);
    return project.deployment.calendars
      .filter(({ name }) => scope.caller.hasAllOf(project.name) || used.has(name))
      .map((calendar) => ({ project: project.name, ...calendar }));
  });
  return sortedPage(calendars, paging, byName);
}

function withinTenYears(from: number, to: number): number {
  if (to - from <= 3660 * DAY) return to;
  throw new Refusal("too-large", "A range of firings can span at most ten years.", { field: "to" });
}

function visiblePlans(scope: Scope): Plan[] {
  return projectsIn(scope, scope.project).flatMap((project) => plansIn(scope, project));
}

function plansIn({ caller }: Scope, { name: project, tasks, deployment }: Project): Plan[] {
  return deployment.plans.flatMap((plan) => {
    const groups = plan.groups.map((group) => ({
      ...group,
      seen: group.tasks.flatMap((name) => tasks.get(name) ?? []).filter(caller.may),
    }));
    return groups.some(({ seen }) => seen.length > 0) ? { ...plan, project, groups } : [];
  });
}

function planView({ project, name, description, file, groups }: Plan, overrides: Overrides): PlanView {
  const tasks = [...new Set(groups.flatMap(({ seen }) => seen))];
  const paused = tasks.filter(({ id, spec }) => withOverride(spec, overrides.get(id)).mode === "paused");
  return { project, name, description, file, tasks: tasks.length, paused: paused.length };
}
