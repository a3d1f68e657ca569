// Projects, plans, schedules and calendars. A token that is limited to folders sees those that its tasks use.
import type { Project, Task } from "../../rules/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { GroupSpec, PlanSpec } from "../../rules/manifest.ts";
import { nextFirings } from "../../rules/next-firings.ts";
import { Refusal } from "../../rules/refusal.ts";
import { withOverride } from "../../rules/settings.ts";
import { DAY } from "../../rules/time/days.ts";
import { periodOfKey } from "../../rules/time/period.ts";
import { frequencyOf, scheduleInWords } from "../../rules/time/words.ts";
import { periodsInSpan } from "../../rules/windows.ts";
import { taskOverrides } from "../../store/queries/records.ts";
import { allNamed, onlyOne, projectsIn, type Scope } from "../access/scope.ts";
import { inspect } from "../transact.ts";
import { anyKey } from "./match-runs.ts";
import type { Overrides } from "./match-tasks.ts";
import { byName, mapPage, sortedPage } from "./paging.ts";
import { waitingFor } from "./reasons.ts";
import type { Page, Paging } from "./shapes/common.ts";
import type { CalendarView, PlanDetail, PlanView, ProjectView, ScheduleView } from "./shapes/declarations.ts";
import { currentPeriod } from "./task-facts.ts";
import { firingView, millis, triggerView } from "./views.ts";

interface Plan extends PlanSpec {
  project: string;
  groups: (GroupSpec & { seen: Task[] })[];
}

interface ScheduleQuery extends Paging {
  name?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
  firings: number;
}

export function listProjects(scope: Scope, paging: Paging): Page<ProjectView> {
  const projects = projectsIn(scope, scope.project).map(({ name, tasks, deployment }) => ({
    name,
    timeZone: deployment.timeZone,
    tasks: [...tasks.values()].filter(scope.caller.may).length,
    schedulesFire: deployment.firing,
  }));
  const seen = projects.filter(({ tasks }) => tasks > 0 || scope.caller.grant.folders === null);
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
  const groups = await inspect(scope.services, (ledger) =>
    plan.groups.map(({ name, description, tasks, seen }) => {
      const trigger = project.triggers.get(`${plan.name}/${name}`);
      const timeline = trigger?.timeline ?? seen[0]?.timeline;
      const period =
        timeline &&
        (span ? (periodsInSpan(timeline, span, timeZone).at(-1) ?? span) : currentPeriod(timeline, ledger.now));
      const states = seen.map((task) => ({ task, run: period && ledger.stateOf(task.id, period.key) }));
      const held = states.find(({ run }) => !run || run.status === "waiting");
      return {
        ...{ name, description, period: period?.key ?? null, hidden: tasks.length - seen.length },
        trigger: trigger ? triggerView(scope, trigger) : null,
        tasks: states.map(({ task, run }) => ({
          ...{ name: task.name, mode: withOverride(task.spec, overrides.get(task.id)).mode },
          ...{ status: run?.status ?? null, runId: run ? runId(run) : null },
        })),
        waitingFor: held && period ? waitingFor(scope, ledger, held.task, period) : null,
      };
    }),
  );
  return { ...planView(plan, overrides), groups };
}

export function listSchedules(scope: Scope, query: ScheduleQuery): Page<ScheduleView> {
  const [from, to] = [millis(query.from), millis(query.to)];
  if ((from === undefined) !== (to === undefined))
    throw new Refusal("invalid", "A range needs both from and to.", { field: from === undefined ? "from" : "to" });
  const schedules = projectsIn(scope, scope.project).flatMap((project) =>
    [...project.schedules].flatMap(([name, schedule]) => {
      const tasks = new Set(schedule.triggers.flatMap((trigger) => trigger.tasks).filter(scope.caller.may)).size;
      return tasks > 0 && (query.name ?? name) === name ? { project: project.name, name, tasks, schedule } : [];
    }),
  );
  return mapPage(sortedPage(schedules, query, byName), ({ schedule: { spec, timetable }, ...named }) => {
    const [next] = nextFirings([timetable], Date.now(), 1);
    const firings = [];
    for (const due of from === undefined ? [] : timetable.firings(from, withinTenYears(from, to as number))) {
      if (firings.push(firingView(due)) > query.firings) break;
    }
    return {
      ...named,
      ...{ description: spec.description, words: scheduleInWords(spec), frequency: frequencyOf(spec) },
      ...{ timeZone: spec.timeZone, calendar: spec.calendar?.name ?? null, next: next ? firingView(next) : null },
      firings: firings.slice(0, query.firings),
      moreFirings: firings.length > query.firings,
    };
  });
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
      .filter(({ name }) => scope.caller.grant.folders === null || used.has(name))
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
