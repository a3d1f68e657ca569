// Makes a task, an event and a trigger for each partition of the declared ones, and links them up. The rules then treat a
// partition as any other task, and a gather as any other wide join.
import type { Catalog, Event, Input, Project, Source, Task, Trigger } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import { distinctDimensions, idsByOwner } from "./ids.ts";
import { NO_PARTITIONS, type Partition, partitionKey } from "./partition.ts";
import { formerPartition, Partitions } from "./product.ts";
import { Restrictions } from "./restrict.ts";
import { ALWAYS } from "./spans.ts";

type Subject = Task | Event;

export function expandPartitions(catalog: Catalog): void {
  if ([...catalog.projects.values()].some(({ deployment }) => deployment.dimensions || deployment.members.length > 0))
    new Expansion(catalog).expand();
}

class Expansion {
  readonly #catalog: Catalog;
  readonly #restrictions = new Restrictions();
  readonly #projects = new Map<string, { partitions: Partitions; ids: ReturnType<typeof idsByOwner> }>();
  /** A subject's partitions by the key of some of their dimensions, for each set of dimensions that is asked for. */
  readonly #groups = new Map<Subject, Map<string, Map<string, Subject[]>>>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  expand(): void {
    const { projects, triggers } = this.#catalog;
    for (const project of projects.values()) this.#addSubjects(project);
    const declared = [...triggers.values()];
    for (const { sources } of declared) for (const { task, event } of sources) (task ?? event).dependants = [];
    triggers.clear();
    const expanded = new Map(declared.map((trigger) => [trigger, this.#expandTrigger(trigger)]));
    for (const { schedules } of projects.values()) {
      for (const schedule of schedules.values())
        schedule.triggers = schedule.triggers.flatMap((trigger) => expanded.get(trigger) as Trigger[]);
    }
  }

  #addSubjects({ name, deployment, events }: Project): void {
    const partitions = new Partitions(deployment.members);
    const ids = idsByOwner(deployment);
    this.#projects.set(name, { partitions, ids });
    for (const { id, partitionedAt } of deployment.tasks) {
      const base = this.#catalog.tasks.get(id) as Task;
      const current = base.spec.per && !base.removed ? partitions.of(base.spec.per) : NO_PARTITIONS;
      const given = ids.get(id);
      if (!given) continue;
      const former = [...given.keys()].filter((key) => !current.has(key)).sort();
      const tasks = [...current.values(), ...former.map(formerPartition)].map((partition) =>
        this.#task(base, partition, {
          id: given.get(partition.key) as number,
          since: partitionedAt ?? base.since,
          removed: !current.has(partition.key),
        }),
      );
      base.partitions = new Map(tasks.map((task) => [task.partition?.key as string, task]));
    }
    for (const base of events.values()) {
      const own = base.spec.per ? [...partitions.of(base.spec.per).values()] : [];
      if (own.length > 0) base.partitions = new Map(own.map((each) => [each.key, this.#event(base, each)]));
    }
  }

  #task(base: Task, partition: Partition, own: Pick<Task, "id" | "since" | "removed">): Task {
    const task: Task = {
      ...base,
      ...own,
      timeline: this.#restrictions.timeline(base.timeline, partition.spans),
      triggers: own.removed ? [] : [...base.triggers],
      dependants: [],
      base,
      partition,
      partitions: NO_PARTITIONS,
    };
    this.#catalog.tasks.set(task.id, task);
    return task;
  }

  #event(base: Event, partition: Partition): Event {
    const timeline = this.#restrictions.timeline(base.timeline, partition.spans);
    const id = `${base.id}@${partition.key}`;
    return { ...base, id, timeline, dependants: [], base, partition, partitions: NO_PARTITIONS };
  }

  /** The one with the declared id comes first. It starts the tasks that have no dimensions, if there are any. */
  #expandTrigger(declared: Trigger): Trigger[] {
    const isPartitioned = ({ spec }: Subject): boolean => spec.per !== undefined;
    if (!declared.tasks.some(isPartitioned) && !declared.sources.some((each) => isPartitioned(subjectOf(each)))) {
      for (const source of declared.sources) subjectOf(source).dependants.push(source);
      this.#catalog.triggers.set(declared.id, declared);
      return [declared];
    }
    const whole = declared.tasks.filter((task) => !isPartitioned(task));
    const first = this.#trigger(declared, declared.id, null, whole);

    const { partitions, ids } = this.#projects.get(declared.project) ?? {};
    const others = distinctDimensions(declared.tasks.map(({ spec }) => spec.per)).flatMap((per) => {
      const bases = declared.tasks.filter(({ spec }) => spec.per?.join() === per.join());
      return [...(partitions?.of(per).values() ?? [])].map((partition) => {
        const tasks = bases.map((base) => base.partitions.get(partition.key) as Task);
        return this.#trigger(declared, ids?.get(declared.id)?.get(partition.key) as number, partition, tasks);
      });
    });
    declared.partitions = new Map(others.map((trigger) => [trigger.partition?.key as string, trigger]));
    first.partitions = declared.partitions;
    return [first, ...others];
  }

  #trigger(base: Trigger, id: number, partition: Partition | null, tasks: Task[]): Trigger {
    const timeline = this.#restrictions.timeline(base.timeline, partition?.spans ?? ALWAYS);
    const trigger: Trigger = { ...base, id, tasks, timeline, inputs: [], sources: [], base, partition };
    for (const input of tasks.length > 0 ? base.inputs : []) {
      const own: Input = { ...input, sources: [], gathers: [] };
      for (const source of input.sources) this.#addSources(trigger, own, source);
      trigger.inputs.push(own);
    }
    for (const task of tasks) task.triggers[task.triggers.indexOf(base)] = trigger;
    this.#catalog.triggers.set(id, trigger);
    return trigger;
  }

  /** The dimensions that both sides have must match. The input's others are gathered. */
  #addSources(trigger: Trigger, input: Input, declared: Source): void {
    const base = subjectOf(declared);
    const { per = [] } = base.spec;
    const values = trigger.partition?.values ?? {};
    const shared = base.project === trigger.project ? per.filter((name) => Object.hasOwn(values, name)) : [];
    const key = partitionKey(values, shared);
    const isGather = shared.length < per.length;
    const waiting = { timeline: trigger.base.timeline, spans: trigger.partition?.spans ?? ALWAYS };
    const sourceFor = (subject: Subject, spans: Partition["spans"], mustCount: boolean): Source =>
      ({
        trigger,
        input,
        index: trigger.sources.length,
        name: nameFrom(trigger.project, subject),
        link: this.#restrictions.link(declared.link, waiting, { timeline: base.timeline, spans }, mustCount),
        task: declared.task && subject,
        event: declared.event && subject,
      }) as Source;

    for (const subject of per.length === 0 ? [base] : (this.#grouped(base, shared).get(key) ?? [])) {
      const source = sourceFor(subject, subject.partition?.spans ?? ALWAYS, !isGather);
      input.sources.push(source);
      trigger.sources.push(source);
      subject.dependants.push(source);
    }
    if (!isGather) return;
    const ownMembers = this.#projects.get(base.project)?.partitions.of(shared).get(key);
    input.gathers.push(sourceFor(base, ownMembers?.spans ?? ALWAYS, true));
  }

  #grouped(base: Subject, dimensions: string[]): Map<string, Subject[]> {
    const known = this.#groups.get(base) ?? new Map<string, Map<string, Subject[]>>();
    this.#groups.set(base, known);
    let groups = known.get(dimensions.join());
    if (groups) return groups;
    groups = new Map();
    known.set(dimensions.join(), groups);
    for (const subject of base.partitions.values()) {
      if ("removed" in subject && subject.removed) continue;
      const key = partitionKey(subject.partition?.values ?? {}, dimensions);
      const others = groups.get(key);
      if (others) others.push(subject);
      else groups.set(key, [subject]);
    }
    return groups;
  }
}

function subjectOf({ task, event }: Source): Subject {
  return task ?? event;
}
