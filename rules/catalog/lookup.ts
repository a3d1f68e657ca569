import { parseEventId } from "../ledger/ids.ts";
import type { Reference } from "../manifest.ts";
import { type Partition, partitionFlags, withPartition } from "../partitions/partition.ts";
import { Refusal } from "../refusal.ts";
import { grainOf, type Period, periodOfKey, readKey } from "../time/period.ts";
import type { Catalog, Event, Project, Task } from "./catalog.ts";

type Named = Reference & { partition?: Partition | null };

export function projectNamed(catalog: Catalog, name: string): Project {
  const project = catalog.projects.get(name);
  if (project) return project;
  throw new Refusal("not-found", `There is no project "${name}".`, { fix: "Deploy it with `tidegate deploy`." });
}

export function taskNamed(catalog: Catalog, { project, name }: Reference): Task {
  const task = projectNamed(catalog, project).tasks.get(name);
  if (task) return task;
  throw new Refusal("not-found", `There is no task "${name}" in project "${project}".`, {
    fix: "`tidegate tasks` lists them.",
  });
}

export function eventNamed(catalog: Catalog, { project, name }: Reference): Event {
  const event = projectNamed(catalog, project).events.get(name);
  if (event) return event;
  throw new Refusal("not-found", `There is no event "${name}" in project "${project}".`, {
    fix: "Check the name, or declare the event and deploy.",
  });
}

/** The event, or the partition of one, that occurrences name. */
export function eventWithId({ projects }: Catalog, id: string): Event | undefined {
  const { project, name, key } = parseEventId(id);
  const event = projects.get(project)?.events.get(name);
  return key === undefined ? event : event?.partitions.get(key);
}

export function taskWithId(catalog: Catalog, id: number): Task {
  const task = catalog.tasks.get(id);
  if (task) return task;
  throw new Refusal("not-found", `There is no task with id ${id}.`);
}

/** How a task or an event is named to someone working in `project`. */
export function nameFrom(project: string, subject: Named): string {
  const name = subject.project === project ? subject.name : `${subject.project}/${subject.name}`;
  return withPartition(name, subject.partition?.values);
}

/** How a command names it: in full wherever its bare name could mean another's, or be read as an option. */
export function nameInCommand(catalog: Catalog, subject: Named): string {
  const isPlain = catalog.projects.size === 1 && catalog.projects.has(subject.project) && !subject.name.startsWith("-");
  return (isPlain ? subject.name : `${subject.project}/${subject.name}`) + partitionFlags(subject.partition?.values);
}

/** The period that a person means by `text`. The task need not be expected to have it. */
export function periodNamed(task: Task, text: string): Period {
  const { grain, timeZone } = task.cadence;
  const former = task.timeline.eras?.find((era) => era.timeline.grain !== grain && hasKey(era.timeline, text));
  const key = former ? text : readKey(text, grain, timeZone);
  return task.timeline.find(key) ?? task.cadence.find(key) ?? periodOfKey(key, timeZone);
}

function hasKey(timeline: Task["timeline"], text: string): boolean {
  if (grainOf(text) !== timeline.grain) return false;
  try {
    return readKey(text, timeline.grain, timeline.timeZone) === text;
  } catch {
    return false;
  }
}
