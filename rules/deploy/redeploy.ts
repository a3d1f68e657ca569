// From what is deployed and a new manifest to what will be deployed: who keeps which id, and whose periods change.

import { buildCatalog } from "../catalog/build-catalog.ts";
import type { Catalog, Project, Task, Trigger } from "../catalog/catalog.ts";
import { LIMITS } from "../manifest/limits.ts";
import type { Manifest, TaskSpec } from "../manifest.ts";
import { withPartitionIds } from "../partitions/ids.ts";
import { type Member, withListed } from "../partitions/members.ts";
import type { Cadence, Era } from "../periods/cadence.ts";
import { Refusal } from "../refusal.ts";
import { dateAt } from "../time/zone.ts";
import type { DeployedTask, DeployedTrigger, Deployment } from "./deployment.ts";
import { digest } from "./digest.ts";

/** A worker this many code changes behind is no longer recognised as out of date. */
const CODE_VERSIONS_KEPT = 10;

export function emptyCatalog(): Catalog {
  return buildCatalog([]);
}

/** The catalog of projects that are first deployed at `now`. */
export function catalogOf(manifests: Manifest[], now = 0): Catalog {
  return manifests.reduce((catalog, manifest) => redeploy(catalog, manifest, { now, firing: true }), emptyCatalog());
}

/** What a worker must have to run the task: its nodes, and the code that they reach. */
export function codeOf({ nodes, code }: TaskSpec): string {
  return digest(code ? [nodes, code.hash] : nodes);
}

export function redeploy(before: Catalog, manifest: Manifest, options: { now: number; firing: boolean }): Catalog {
  const previous = before.projects.get(manifest.project);
  const others = [...before.projects.values()].filter((each) => each !== previous).map((each) => each.deployment);
  let highestId = highestIdIn(before);
  let lastId = previous?.deployment.lastId ?? 0;
  const newId = (): number => {
    highestId += 1;
    lastId = highestId;
    return lastId;
  };

  const { format: _format, ...declared } = manifest;
  const tasks = identifyTasks(previous, manifest, options.now, newId);
  const triggers = identifyTriggers(before, manifest, tasks, newId);
  const { cadences = {}, partitionIds = [] } = previous?.deployment ?? {};
  const today = dateAt(options.now, manifest.timeZone);
  const members = (manifest.dimensions ?? []).reduce(
    (all, { name, values }) => (values ? withListed(all, name, values, today) : all),
    previous?.deployment.members ?? [],
  );
  const own = { ...declared, firing: options.firing, lastId, tasks, triggers, cadences, members, partitionIds };
  const deployments = [...others, withPartitionIds(own, highestId)];

  const draft = buildCatalog(deployments);
  const closed = deployments.map((deployment) => closeEras(deployment, before, draft, options.now));
  return closed.every((deployment, index) => deployment === deployments[index]) ? draft : buildCatalog(closed);
}

/** The catalog once a project has these members. Members change no cadence, so no era ends. */
export function withMembers(before: Catalog, project: Project, members: Member[]): Catalog {
  if (members.length > LIMITS.members) {
    const most = LIMITS.members.toLocaleString("en");
    throw new Refusal("too-large", `Project "${project.name}" would be over the limit of ${most} members.`, {
      fix: "Group small members into one, or split the project.",
    });
  }
  const changed = withPartitionIds({ ...project.deployment, members }, highestIdIn(before));
  return buildCatalog([...before.projects.values()].map((each) => (each === project ? changed : each.deployment)));
}

function highestIdIn({ projects }: Catalog): number {
  return Math.max(0, ...[...projects.values()].map(({ deployment }) => deployment.lastId));
}

function identifyTasks(
  previous: Project | undefined,
  manifest: Manifest,
  now: number,
  newId: () => number,
): DeployedTask[] {
  const stored = previous?.deployment.tasks ?? [];
  const unclaimed = new Set(stored);
  // A task that was removed and comes back takes up its history, unless a live one has the name.
  const byName = new Map(
    [...stored.filter((task) => task.removed), ...stored.filter((task) => !task.removed)].map((task) => [
      task.spec.name,
      task,
    ]),
  );

  const claim = (spec: TaskSpec, name: string | null): DeployedTask | undefined => {
    const old = name === null ? undefined : byName.get(name);
    if (!old || !unclaimed.has(old)) return undefined;
    const holder = byName.get(spec.name);
    if (name !== spec.name && holder && !holder.removed) {
      // The rename took place in an earlier deploy.
      if (holder.spec.renamedFrom === name) return undefined;
      throw new Refusal(
        "conflict",
        `Task "${spec.name}" cannot be renamed from "${name}": both are deployed, each with its own history.`,
        {
          fix: `Remove renamedFrom, or give the task a name other than "${spec.name}".`,
        },
      );
    }
    unclaimed.delete(old);
    return old;
  };

  const renamed = manifest.tasks.map((spec) => claim(spec, spec.renamedFrom));
  const tasks = manifest.tasks.map((spec, index): DeployedTask => {
    const old = renamed[index] ?? claim(spec, spec.name);
    const version = digest(spec);
    if (old?.version === version && !old.removed) return old;
    const current = codeOf(spec);
    const code = [current, ...(old?.code ?? []).filter((each) => each !== current)].slice(0, CODE_VERSIONS_KEPT);
    const id = old?.id ?? newId();
    const { eras = [], since = now } = old ?? {};
    const isAlike = !old?.removed && old?.spec.per?.join() === spec.per?.join();
    const partitioned = spec.per && { partitionedAt: (isAlike ? old?.partitionedAt : undefined) ?? now };
    return { id, spec, version, code, eras, since, ...partitioned, updatedAt: now, removed: false };
  });
  const gone = [...unclaimed].map((task) => (task.removed ? task : { ...task, removed: true, updatedAt: now }));
  return [...tasks, ...gone];
}

/** A trigger keeps its id by name or, when renamed, by the tasks that it starts. */
function identifyTriggers(
  before: Catalog,
  manifest: Manifest,
  tasks: DeployedTask[],
  newId: () => number,
): DeployedTrigger[] {
  const previous = before.projects.get(manifest.project);
  const taskIds = new Map(tasks.filter((task) => !task.removed).map((task) => [task.spec.name, task.id]));
  const formerTriggers = (name: string): Trigger[] =>
    before.tasks.get(taskIds.get(name) as number)?.triggers.map(({ base }) => base) ?? [];
  const taken = new Set<Trigger>();
  const take = (trigger: Trigger | undefined): Trigger | undefined => {
    if (trigger) taken.add(trigger);
    return trigger;
  };

  const same = manifest.triggers.map((spec) =>
    take(
      spec.plan === null
        ? formerTriggers(spec.name).find((old) => old.spec.plan === null)
        : previous?.triggers.get(spec.name),
    ),
  );
  return manifest.triggers.map((spec, index) => {
    const old = same[index] ?? take(spec.tasks.flatMap(formerTriggers).find((former) => !taken.has(former)));
    return { id: old?.id ?? newId(), spec, eras: old?.eras ?? [] };
  });
}

/** Where a task's or a trigger's periods change, remembers the cadence that held until now. */
function closeEras(deployment: Deployment, before: Catalog, draft: Catalog, now: number): Deployment {
  const kept = new Map<string, Record<string, Cadence>>();
  const close = <Deployed extends { eras: Era[] }>(
    deployed: Deployed,
    old?: Task | Trigger,
    next?: Task | Trigger,
  ): Deployed => {
    if (!old || !next || old.cadence.id === next.cadence.id) return deployed;
    const cadence = old.cadence.id;
    if (!kept.has(cadence)) kept.set(cadence, before.cadences.closure(cadence));
    return { ...deployed, eras: [...deployed.eras, { cadence, until: now }] };
  };
  const tasks = deployment.tasks.map((task) => close(task, before.tasks.get(task.id), draft.tasks.get(task.id)));
  const triggers = deployment.triggers.map((trigger) =>
    close(trigger, before.triggers.get(trigger.id), draft.triggers.get(trigger.id)),
  );
  if (kept.size === 0) return deployment;
  return { ...deployment, tasks, triggers, cadences: Object.assign({}, deployment.cadences, ...kept.values()) };
}
