// A task's `concurrency` is a pool of its own, which a run passes before it queues for a declared pool.
import type { Task } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";

/** No declared pool's name has it. */
const OWN_POOL = "#";

export function ownPoolOf({ spec, base }: Task): string | null {
  return spec.concurrency === undefined ? null : `${OWN_POOL}${base.id}`;
}

/** The task whose `concurrency` a pool stands for. */
export function ownerOfPool(ledger: Ledger, pool: string): Task | undefined {
  return pool.startsWith(OWN_POOL) ? ledger.catalog.tasks.get(Number(pool.slice(1))) : undefined;
}

export function slotsOf(ledger: Ledger, project: string, pool: string): number {
  const owner = ownerOfPool(ledger, pool);
  if (owner) return owner.spec.concurrency ?? Number.POSITIVE_INFINITY;
  const pools = ledger.catalog.projects.get(project)?.deployment.pools;
  return pools && Object.hasOwn(pools, pool) ? (pools[pool] as number) : Number.POSITIVE_INFINITY;
}

/** The runs that have a pool's slots. A run keeps that of its task while it queues for a declared pool. */
export function holdersOf(ledger: Ledger, project: string, pool: string): Run[] {
  const { poolSlots, poolQueue } = ledger.runs.by;
  const owner = ownerOfPool(ledger, pool);
  const running = poolSlots.list(pool, project);
  if (!owner?.spec.pool) return running;
  const further = [...poolSlots.list(owner.spec.pool, project), ...poolQueue.list(owner.spec.pool, project)];
  return [...running, ...further.filter((run) => ledger.taskOf(run).base === owner)];
}
