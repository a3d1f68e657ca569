// Workers whose slots are all taken. They stop polling Temporal, which then no longer lists them, so they report here.
import type { Sql } from "postgres";

/** A worker that has not renewed its row for this long is taken to be gone. */
const FRESH = "10 seconds";

export interface WorkerQueue {
  id: string;
  project: string;
  resourceGroup: string | null;
}

/** The slots that one task's nodes take on the full workers of a resource group. */
export interface TakenSlots {
  project: string;
  resourceGroup: string | null;
  taskId: number;
  backfill: boolean;
  slots: number;
}

/** `runIds` has the run of the node in each slot. */
export async function saveFullWorker(sql: Sql, worker: WorkerQueue, runIds: string[]): Promise<void> {
  await sql`
    with gone as (delete from tidegate.full_workers where id <> ${worker.id} and seen_at < now() - interval '1 hour')
    insert into tidegate.full_workers (id, project, resource_group, run_ids)
    values (${worker.id}, ${worker.project}, ${worker.resourceGroup}, string_to_array(${runIds.join(",")}, ','))
    on conflict (id) do update set run_ids = excluded.run_ids, seen_at = now()`;
}

export async function deleteFullWorker(sql: Sql, { id }: WorkerQueue): Promise<void> {
  await sql`delete from tidegate.full_workers where id = ${id}`;
}

/** The tasks that use the most slots come first. */
export const TAKEN_SLOTS = `
  select worker.project, resource_group as "resourceGroup", run.task_id as "taskId",
    run.details->>'backfill' is not null as backfill, count(*)::int as slots
  from tidegate.full_workers worker, unnest(run_ids) run_id
  join tidegate.runs run on run.task_id = split_part(run_id, '_', 1)::int
    and run.period = split_part(run_id, '_', 2) and run.number = split_part(run_id, '_', 3)::int
  where seen_at > now() - interval '${FRESH}'
  group by 1, 2, 3, 4 order by slots desc, 3, 4`;

export function takenSlots(sql: Sql): Promise<TakenSlots[]> {
  return sql.unsafe<TakenSlots[]>(TAKEN_SLOTS);
}
