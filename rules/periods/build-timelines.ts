// Works out, upstream first, which periods each trigger and task has, and how they map to their inputs' periods.

import type { Catalog, Project, Source, Trigger } from "../catalog/catalog.ts";
import { Link } from "../catalog/link.ts";
import { digest } from "../deploy/digest.ts";
import type { Grain } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { coarser } from "../time/period.ts";
import { type Timetable, timetableOf } from "../time/timetable.ts";
import type { CadenceInput } from "./cadence.ts";
import type { Timeline } from "./expected.ts";
import type { Timelines } from "./timelines.ts";

export function buildTimelines(catalog: Catalog, timelines: Timelines, triggers: Trigger[]): void {
  const links = new Map<string, Link>();
  const scheduled = new Map<string, { timetable: Timetable; cadence: string }>();

  const derive = (grain: Grain, timeZone: string, join: "all" | "any", inputs: CadenceInput[]): string =>
    catalog.cadences.derive({ grain, timeZone, join, inputs }, (id) => {
      const timeline = timelines.of(id);
      return timeline.grain === grain && timeline.timeZone === timeZone;
    });

  const bySchedule = (trigger: Trigger, project: Project): string => {
    const key = `${project.name}/${trigger.spec.on.join("/")}`;
    let known = scheduled.get(key);
    if (!known) {
      const schedules = trigger.spec.on.flatMap((name) => project.schedules.get(name)?.spec ?? []);
      const bare = schedules.map((schedule) => ({ ...schedule, description: "", catchUp: "all" as const }));
      known = {
        timetable: timetableOf(schedules),
        cadence: catalog.cadences.add({ kind: "schedules", schedules: bare }),
      };
      scheduled.set(key, known);
    }
    trigger.timetable = known.timetable;
    return known.cadence;
  };

  const byInputs = ({ spec, sources, inputs }: Trigger, { deployment: { timeZone } }: Project): string => {
    const grain = spec.cycle ?? sources.map((source) => cadenceOf(source).grain).reduce(coarser, "minute");
    const parts = inputs.flatMap(({ on, window, sources: members }): CadenceInput[] => {
      const distinct = [...new Set(members.map((source) => cadenceOf(source).id))];
      if (on !== "failed" || distinct.length === 1) return distinct.map((cadence) => ({ cadence, window }));
      return [
        {
          cadence: derive(
            grain,
            timeZone,
            "any",
            distinct.map((cadence) => ({ cadence, window: null })),
          ),
          window,
        },
      ];
    });
    return derive(grain, timeZone, spec.match === "latest" ? "any" : spec.join, parts);
  };

  const linkOf = (source: Source): Link => {
    const { trigger, input } = source;
    const { timeline } = source.task ?? source.event;
    const looksBack = input.on !== "failed" && trigger.spec.join === "all";
    const key = [trigger.timeline.id, timeline.id, input.window && digest(input.window), looksBack].join();
    const link = links.get(key) ?? new Link(trigger.timeline, timeline, input.window, looksBack);
    links.set(key, link);
    return link;
  };

  for (const trigger of upstreamFirst(triggers)) {
    const project = catalog.projects.get(trigger.project) as Project;
    const cadence = trigger.spec.on.length > 0 ? bySchedule(trigger, project) : byInputs(trigger, project);
    trigger.rank = catalog.triggers.size;
    trigger.cadence = timelines.of(cadence);
    trigger.timeline = timelines.of(cadence, trigger.eras);
    catalog.triggers.set(trigger.id, trigger);
    for (const source of trigger.sources) source.link = linkOf(source);
    for (const task of trigger.tasks) {
      if (!task.triggers.every(({ id }) => catalog.triggers.has(id))) continue;
      const { grain, timeZone } = (task.triggers[0] as Trigger).cadence;
      const all = task.triggers.map((each) => ({ cadence: each.cadence.id, window: null }));
      task.cadence = all.length === 1 ? trigger.cadence : timelines.of(derive(grain, timeZone, "any", all));
      task.timeline = timelines.of(task.cadence.id, task.eras);
    }
  }
}

function cadenceOf(source: Source): Timeline {
  return source.task ? source.task.cadence : source.event.timeline;
}

function upstreamFirst(triggers: Trigger[]): Trigger[] {
  const waitingFor = new Map<Trigger, number>();
  for (const trigger of triggers) {
    waitingFor.set(
      trigger,
      trigger.sources.reduce((sum, { task }) => sum + (task?.triggers.length ?? 0), 0),
    );
  }
  const ordered = triggers.filter((trigger) => waitingFor.get(trigger) === 0);
  for (const trigger of ordered) {
    for (const task of trigger.tasks) {
      for (const { trigger: dependant } of task.dependants) {
        const left = (waitingFor.get(dependant) as number) - 1;
        waitingFor.set(dependant, left);
        if (left === 0) ordered.push(dependant);
      }
    }
  }
  if (ordered.length === triggers.length) return ordered;
  throw loopAmong(new Set(triggers.filter((trigger) => waitingFor.get(trigger) !== 0)));
}

function loopAmong(stuck: Set<Trigger>): Refusal {
  const path = new Set<Trigger>();
  let [trigger] = stuck;
  while (trigger && !path.has(trigger)) {
    path.add(trigger);
    trigger = trigger.sources.flatMap(({ task }) => task?.triggers ?? []).find((upstream) => stuck.has(upstream));
  }
  const loop = [...path].slice([...path].indexOf(trigger as Trigger));
  const names = [...loop, trigger as Trigger].map(({ project, name }) => `${project}/${name}`);
  return new Refusal("invalid", `A loop: ${names.join(" waits for ")}.`, { fix: "Remove one of these links." });
}
