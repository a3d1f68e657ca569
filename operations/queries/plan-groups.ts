// A plan's groups for one date: their own periods, and those that the groups after them wait for.

import type { Event, Project, Source, Task, Trigger } from "../../rules/catalog/catalog.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { GroupSpec } from "../../rules/manifest.ts";
import { partitionField } from "../../rules/partitions/partition.ts";
import { isMember } from "../../rules/partitions/spans.ts";
import type { Timeline } from "../../rules/periods/expected.ts";
import { nearestPeriod, periodsInSpan } from "../../rules/periods/windows.ts";
import type { Period } from "../../rules/time/period.ts";
import { verdictNow } from "../../rules/why/explain.ts";
import { periodsNeededOf, readLimit, standingOver, type WindowStanding } from "../../rules/why/needed-periods.ts";
import { type PeriodState, worstOf } from "../../rules/why/states.ts";
import type { Scope } from "../access/scope.ts";
import { waitingFor } from "./reasons.ts";
import type { PlanDetail } from "./shapes/declarations.ts";
import { currentPeriod } from "./task-facts.ts";
import { referenceTo, seesSource, standingView, triggerView } from "./views.ts";

const MISSING_EVENTS_SHOWN = 10;
const HELD_BACK: PeriodState[] = ["paused", "waiting", "queued", "no run"];

export type SeenGroup = GroupSpec & { seen: Task[] };
type GroupView = PlanDetail["groups"][number];
type Periods = Map<string, Period>;

interface Group extends SeenGroup {
  trigger: Trigger | undefined;
  periods: Map<Task, Periods>;
  needs: Map<Source, Periods>;
}

/** Without `asked`, each group starts from its current period. */
export function groupViews(
  scope: Scope,
  ledger: Ledger,
  plan: { name: string; project: Project; groups: SeenGroup[] },
  asked: Period | undefined,
): GroupView[] {
  const groups = plan.groups.map(
    (group): Group => ({
      ...group,
      trigger: plan.project.triggers.get(`${plan.name}/${group.name}`),
      periods: new Map(),
      needs: new Map(),
    }),
  );
  fillPeriods(ledger, groups, asked, plan.project.deployment.timeZone);
  const windows = groups.flatMap(({ periods, needs }) => [...periods.values(), ...needs.values()]);
  const maxReads = readLimit(windows.map(({ size }) => size));
  return groups.map((group) => groupView(scope, ledger, group, maxReads));
}

function fillPeriods(ledger: Ledger, groups: Group[], asked: Period | undefined, zone: string): void {
  const needed = new Map<Task | Event, Periods[]>();
  const ownPeriods = (timeline: Timeline): Periods =>
    byKey(asked ? periodsInSpan(timeline, asked, zone) : [currentPeriod(timeline, ledger.now)]);
  const downstreamFirst = groups.toSorted((a, b) => (b.trigger?.rank ?? -1) - (a.trigger?.rank ?? -1));
  for (const { trigger, seen, periods, needs } of downstreamFirst) {
    const shared = trigger && ownPeriods(trigger.timeline);
    for (const task of seen)
      periods.set(task, union([shared ?? ownPeriods(task.timeline), ...(needed.get(task) ?? [])]));

    const waiting = [...union([...periods.values()]).values()];
    // The tasks of a large input share a link, so its window is worked out once.
    const byLink = new Map<object, Periods>();
    for (const source of trigger?.sources ?? []) {
      const shape = trigger?.spec.match === "latest" ? source : source.link;
      const window = byLink.get(shape) ?? byKey(waiting.flatMap((period) => periodsNeededOf(ledger, source, period)));
      byLink.set(shape, window);
      needs.set(source, window);
      const subject = source.task ?? source.event;
      needed.set(subject, [...(needed.get(subject) ?? []), window]);
    }

    // A weekly group has no period on most dates, and then shows its last one.
    for (const [task, own] of periods) {
      if (own.size === 0 && asked)
        periods.set(task, byKey([nearestPeriod(trigger?.timeline ?? task.timeline, asked.start, "before") ?? asked]));
    }
  }
}

function byKey(periods: Period[]): Periods {
  return new Map(periods.map((period) => [period.key, period]));
}

function union(windows: Periods[]): Periods {
  const distinct = [...new Set(windows)];
  return distinct.length === 1 && distinct[0] ? distinct[0] : new Map(distinct.flatMap((window) => [...window]));
}

function groupView(scope: Scope, ledger: Ledger, group: Group, maxReads: number): GroupView {
  const { name, description, trigger, periods, needs } = group;
  const members = [...periods].map(([task, own]) => ({
    task,
    ...(standingOver(ledger, task, own.values(), maxReads) as WindowStanding),
  }));
  const worst = worstOf(members);
  const held = worstOf(members.filter(({ state }) => HELD_BACK.includes(state)));
  const heldPeriod = held && periods.get(held.task)?.get(held.period);
  const inputs = (trigger?.inputs ?? []).map(({ sources }) =>
    worstOf(
      sources
        .filter((source) => seesSource(scope, source))
        .flatMap(
          (source) =>
            standingOver(ledger, source.task ?? source.event, needs.get(source)?.values() ?? [], maxReads) ?? [],
        ),
    ),
  );
  return {
    ...{ name, description, hidden: group.tasks.length - members.length },
    ...{ period: worst?.period ?? null, state: worst?.state ?? null, window: worst?.window ?? null },
    trigger: trigger ? triggerView(scope, trigger) : null,
    inputs: inputs.map(standingView),
    tasks: members.map(({ task, ...standing }) => ({
      name: task.name,
      mode: settingsOf(ledger, task).mode,
      ...standingView(standing),
    })),
    waitingFor: heldPeriod ? waitingFor(scope, ledger, held.task, heldPeriod) : null,
    missingEvents:
      trigger && heldPeriod && (!held.run || held.run.stage === "inputs")
        ? missingEvents(scope, ledger, trigger, heldPeriod, held.run?.details.waived)
        : [],
  };
}

function missingEvents(
  scope: Scope,
  ledger: Ledger,
  trigger: Trigger,
  period: Period,
  waived: readonly string[] | undefined,
): GroupView["missingEvents"] {
  if (trigger.queue) return [];
  const { triggers } = ledger.catalog;
  const running = [triggers.get(trigger.id) as Trigger, ...trigger.partitions.values()].filter((each) =>
    isMember(each, period.key),
  );
  const findings = running.flatMap((each) => verdictNow(ledger, each, period, waived).findings);
  // Many partitions may wait for the same occurrence.
  return [...new Map(findings.map((each) => [`${each.source.name} ${each.period?.key}`, each])).values()]
    .flatMap(({ source: { event }, period: needed, standing, state }) =>
      event && standing === "pending" && state !== "used" && state !== "no members" && scope.caller.seesEvent(event)
        ? { ...referenceTo(event), ...partitionField(event), period: (needed ?? period).key }
        : [],
    )
    .slice(0, MISSING_EVENTS_SHOWN);
}
