import type { DeployedTask, DeployedTrigger, Deployment } from "../deploy/deployment.ts";
import { digest } from "../deploy/digest.ts";
import type { EventSpec, InputSpec, Reference, WindowSpec } from "../manifest.ts";
import { expandPartitions } from "../partitions/expand.ts";
import { NO_PARTITIONS } from "../partitions/partition.ts";
import { buildTimelines } from "../periods/build-timelines.ts";
import { Cadences } from "../periods/cadence.ts";
import type { Timeline } from "../periods/expected.ts";
import { Timelines } from "../periods/timelines.ts";
import { timetableOf } from "../time/timetable.ts";
import type { Catalog, Event, Input, Project, Source, Task, Trigger } from "./catalog.ts";
import { followsQueue } from "./follows-queue.ts";
import type { Link } from "./link.ts";
import { nameFrom } from "./lookup.ts";
import { placeholderEvent, placeholderTask } from "./placeholders.ts";

/** Stands in for an object's link to itself, until the object exists. */
const ITSELF = undefined as never;

export function buildCatalog(deployments: Deployment[]): Catalog {
  const builder = new CatalogBuilder();
  for (const deployment of deployments) builder.addProject(deployment);
  return builder.link();
}

class CatalogBuilder {
  readonly #catalog: Catalog = { projects: new Map(), tasks: new Map(), triggers: new Map(), cadences: new Cadences() };
  readonly #timelines = new Timelines(this.#catalog.cadences);
  /** Tasks by `project/name` where that is a former name, or names a placeholder. */
  readonly #otherNames = new Map<string, Task>();
  readonly #absentEvents = new Map<string, Event>();

  addProject(deployment: Deployment): void {
    const name = deployment.project;
    const project: Project = {
      name,
      deployment,
      tasks: new Map(),
      events: new Map(deployment.events.map((spec) => [spec.name, this.#event(name, spec, false)])),
      triggers: new Map(),
      schedules: new Map(),
      linked: [name],
    };
    this.#catalog.projects.set(name, project);
    for (const cadence of Object.values(deployment.cadences)) this.#catalog.cadences.add(cadence);
    const daily = this.#timelineOfEvery("day", deployment.timeZone);
    for (const deployed of deployment.tasks) {
      const task = this.#task(name, deployed, daily, false);
      if (task.removed) continue;
      project.tasks.set(task.name, task);
      if (task.spec.renamedFrom) this.#otherNames.set(`${name}/${task.spec.renamedFrom}`, task);
    }
  }

  link(): Catalog {
    const triggers: Trigger[] = [];
    for (const project of this.#catalog.projects.values()) {
      const schedules = new Map(project.deployment.schedules.map((spec) => [spec.name, spec]));
      for (const deployed of project.deployment.triggers) {
        const trigger = this.#trigger(project, deployed);
        for (const spec of deployed.spec.on.flatMap((name) => schedules.get(name) ?? [])) {
          const schedule = project.schedules.get(spec.name) ?? { spec, timetable: timetableOf([spec]), triggers: [] };
          project.schedules.set(spec.name, schedule);
          schedule.triggers.push(trigger);
        }
        triggers.push(trigger);
      }
      for (const task of project.tasks.values()) {
        for (const { invokes } of task.spec.nodes) if (invokes) this.#shareLock(project, invokes.project);
      }
    }
    buildTimelines(this.#catalog, this.#timelines, triggers);
    for (const trigger of this.#catalog.triggers.values()) trigger.queue ||= followsQueue(trigger);
    expandPartitions(this.#catalog);
    return this.#catalog;
  }

  #timelineOfEvery(grain: Timeline["grain"], timeZone: string): Timeline {
    return this.#timelines.of(this.#catalog.cadences.add({ kind: "every", grain, timeZone }));
  }

  #task(project: string, deployed: DeployedTask, cadence: Timeline, absent: boolean): Task {
    const { id, spec, version, code, eras, since, updatedAt, removed } = deployed;
    const timeline = this.#timelines.of(cadence.id, eras);
    // Listed one by one: objects made by spreading are slower to read, and these are read on every transition.
    const dependants: Source[] = [];
    const task: Task = {
      id,
      spec,
      version,
      code,
      eras,
      since,
      updatedAt,
      removed,
      project,
      name: spec.name,
      absent,
      cadence,
      timeline,
      triggers: [],
      dependants,
      declaredDependants: dependants,
      base: ITSELF,
      partition: null,
      partitions: NO_PARTITIONS,
    };
    task.base = task;
    this.#catalog.tasks.set(id, task);
    return task;
  }

  #event(project: string, spec: EventSpec, absent: boolean): Event {
    const timeline = this.#timelineOfEvery(spec.cycle ?? "minute", spec.timeZone);
    const dependants: Source[] = [];
    const event: Event = {
      ...{ project, name: spec.name, id: `${project}/${spec.name}`, spec, absent, timeline },
      ...{ dependants, declaredDependants: dependants, base: ITSELF, partition: null, partitions: NO_PARTITIONS },
    };
    event.base = event;
    return event;
  }

  #trigger(project: Project, { id, spec, eras }: DeployedTrigger): Trigger {
    const tasks = spec.tasks.flatMap((name) => project.tasks.get(name) ?? []);
    // `buildTimelines` fills these in, once the triggers are in order.
    const notYetBuilt = undefined as unknown as Timeline;
    const trigger: Trigger = {
      id,
      spec,
      eras,
      project: project.name,
      name: spec.name,
      rank: 0,
      tasks,
      timetable: null,
      cadence: notYetBuilt,
      timeline: notYetBuilt,
      inputs: [],
      sources: [],
      queue: false,
      base: ITSELF,
      partition: null,
      partitions: NO_PARTITIONS,
    };
    trigger.base = trigger;
    for (const input of spec.after) this.#addInput(project, trigger, input);
    trigger.queue = trigger.sources.some(({ event }) => event?.spec.cycle === null);
    for (const task of tasks) task.triggers.push(trigger);
    project.triggers.set(spec.name, trigger);
    return trigger;
  }

  #addInput(project: Project, trigger: Trigger, spec: InputSpec): void {
    const isEvent = spec.kind === "event";
    const input: Input = {
      name: isEvent ? "" : (spec.group ?? ""),
      on: isEvent ? "succeeded" : spec.on,
      window: spec.window && windowOf(project, spec.window),
      sources: [],
      gathers: [],
    };
    for (const reference of isEvent ? [spec.event] : spec.tasks) {
      const task = isEvent ? null : this.#taskNamed(project, reference);
      const event = isEvent ? this.#eventNamed(project, reference) : null;
      const subject = (task ?? event) as Task | Event;
      const name = nameFrom(project.name, subject);
      const link = undefined as unknown as Link;
      const source = { trigger, input, index: trigger.sources.length, name, link, task, event } as Source;
      input.name ||= name;
      input.sources.push(source);
      trigger.sources.push(source);
      subject.dependants.push(source);
      this.#shareLock(project, reference.project);
    }
    trigger.inputs.push(input);
  }

  #taskNamed(from: Project, { project, name }: Reference): Task {
    const key = `${project}/${name}`;
    const known = this.#catalog.projects.get(project)?.tasks.get(name) ?? this.#otherNames.get(key);
    if (known) return known;
    const daily = this.#timelineOfEvery("day", from.deployment.timeZone);
    // From its name, so that it keeps its id, and its runs, when a simulation deploys again.
    const id = -1 - Number.parseInt(digest(key).slice(0, 7), 16);
    const task = this.#task(project, placeholderTask(name, id), daily, true);
    this.#otherNames.set(key, task);
    return task;
  }

  #eventNamed(from: Project, { project, name }: Reference): Event {
    const key = `${project}/${name}`;
    const known = this.#catalog.projects.get(project)?.events.get(name) ?? this.#absentEvents.get(key);
    if (known) return known;
    const event = this.#event(project, placeholderEvent(name, from.deployment.timeZone), true);
    this.#absentEvents.set(key, event);
    return event;
  }

  /** Projects that wait for or invoke each other change under one lock. */
  #shareLock(project: Project, otherName: string): void {
    const other = this.#catalog.projects.get(otherName);
    if (!other || other.linked === project.linked) return;
    const linked = [...project.linked, ...other.linked].sort();
    for (const name of linked) (this.#catalog.projects.get(name) as Project).linked = linked;
  }
}

function windowOf(project: Project, { unit, from, to }: WindowSpec): Input["window"] {
  if (typeof unit === "string") return { unit, from, to };
  const calendar = project.deployment.calendars.find(({ name }) => name === unit.calendar);
  if (!calendar) throw new Error(`the manifest lacks calendar "${unit.calendar}"`);
  return { unit: calendar, from, to };
}
