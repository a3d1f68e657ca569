// Each partition of a task or a trigger has an id of its own, so its runs, judgments and deadlines are kept as any task's.
import type { Deployment, PartitionIds } from "../deploy/deployment.ts";
import { LIMITS } from "../manifest/limits.ts";
import { Refusal } from "../refusal.ts";
import { Partitions } from "./product.ts";

/** Gives ids to the partitions that lack one. `highestId` is that of all projects. */
export function withPartitionIds(deployment: Deployment, highestId: number): Deployment {
  const perOf = new Map(deployment.tasks.flatMap(({ spec, removed }) => (removed ? [] : [[spec.name, spec.per]])));
  const wanted = [
    ...deployment.tasks.flatMap(({ id, spec: { per }, removed }) => (per && !removed ? { id, per } : [])),
    ...deployment.triggers.flatMap(({ id, spec }) =>
      distinctDimensions(spec.tasks.map((name) => perOf.get(name))).map((per) => ({ id, per })),
    ),
  ];
  const partitions = new Partitions(deployment.members);
  refuseIfTooMany(deployment, partitions);

  const given = idsByOwner(deployment);
  const added: PartitionIds[] = [];
  let lastId = highestId;
  for (const { id, per } of wanted) {
    const keys = [...partitions.of(per).keys()].filter((key) => !given.get(id)?.has(key));
    if (keys.length === 0) continue;
    added.push({ name: String(lastId + 1), owner: id, first: lastId + 1, keys });
    lastId += keys.length;
  }
  if (added.length === 0) return deployment;
  return { ...deployment, lastId, partitionIds: [...deployment.partitionIds, ...added] };
}

/** For each task's or trigger's id: by partition key, that partition's id. */
export function idsByOwner({ partitionIds }: Deployment): Map<number, Map<string, number>> {
  const owners = new Map<number, Map<string, number>>();
  for (const { owner, first, keys } of partitionIds) {
    const ids = owners.get(owner) ?? new Map();
    owners.set(owner, ids);
    for (const [index, key] of keys.entries()) ids.set(key, first + index);
  }
  return owners;
}

/** The tasks of one group may have different dimensions. */
export function distinctDimensions(all: (readonly string[] | undefined)[]): (readonly string[])[] {
  return [...new Map(all.flatMap((per) => (per ? [[per.join(), per]] : []))).values()];
}

function refuseIfTooMany({ project, tasks, events }: Deployment, partitions: Partitions): void {
  const specs = [...tasks.flatMap(({ spec, removed }) => (removed ? [] : spec)), ...events];
  const fault = tooManyPartitions(specs, (name) => partitions.membersOf(name).length);
  if (!fault) return;
  throw new Refusal("too-large", `In project "${project}", the ${fault}.`, {
    fix: "Use fewer dimensions, group small members into one, or split the project.",
  });
}

export function tooManyPartitions(
  specs: { per?: string[] }[],
  sizeOf: (dimension: string) => number,
): string | undefined {
  const countOf = (per: string[]): number => per.reduce((product, name) => product * sizeOf(name), 1);
  const count = specs.reduce((sum, { per }) => sum + (per ? countOf(per) : 0), 0);
  if (count <= LIMITS.partitions) return undefined;
  const [has, most] = [count, LIMITS.partitions].map((number) => number.toLocaleString("en"));
  return `tasks and events would have ${has} partitions, over the limit of ${most}`;
}
