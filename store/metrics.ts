// What the metrics count. Each query reads an index of unfinished or recent work, so history adds no cost.
import type { PendingQuery, Row, Sql } from "postgres";
import type { Queryable } from "./columns.ts";
import { TAKEN_SLOTS, type TakenSlots } from "./full-workers.ts";

export const RECENT_MINUTES = 15;
/** Transactions with fewer rounds of loading than this are normal, and are not recorded. */
export const MANY_ROUNDS = 20;

export interface Measures {
  schedules: { project: string; lag: number }[];
  wakes: { triggerId: number; count: number; age: number }[];
  notices: { project: string; count: number; age: number }[];
  unfinished: { project: string; status: string; pool: string | null; count: number; age: number | null }[];
  /** Runs that have started, and have a node that is ready for a worker. */
  awaitingWorker: { project: string; count: number; age: number }[];
  takenSlots: TakenSlots[];
  ended: { project: string; status: string; count: number }[];
  /** `lock` is `null` for the lock of all projects. */
  rounds: { lock: string | null; rounds: number }[];
}

/** Ages are in seconds. */
export async function measure(sql: Sql): Promise<Measures> {
  const since = (column: string): string => `extract(epoch from now() - min(${column}))::float8`;
  const recently = `now() - interval '${RECENT_MINUTES} minutes'`;
  const queries: Record<keyof Measures, string> = {
    schedules: `select project, greatest(${since("next_at")}, 0) as lag from tidegate.cursors group by 1`,
    wakes: `select trigger_id as "triggerId", count(*)::int, ${since("at")} as age from tidegate.wakes group by 1`,
    notices: `select project, count(*)::int, ${since("created_at")} as age from tidegate.notices
      where next_at is not null group by 1`,
    unfinished: `select project, status, pool, count(*)::int, ${since("queued_at")} as age from tidegate.runs
      where stage is not null group by 1, 2, 3`,
    awaitingWorker: `select project, count(*)::int, ${since("ready_at")} as age from tidegate.runs, lateral (
        select min(ready_at) as ready_at from tidegate.nodes
        where run_id = task_id || '_' || period || '_' || number
          and nodes.status = 'ready' and ready_at <= now() and invoked is null
      ) node
      where stage = 'running' and ready_at is not null group by 1`,
    takenSlots: TAKEN_SLOTS,
    ended: `select project, status, count(*)::int from tidegate.runs
      where changed_at > ${recently} and ended_at > ${recently} group by 1, 2`,
    rounds: `select lock, max(rounds) as rounds from tidegate.load_rounds where at > ${recently} group by 1`,
  };
  const results = await sql.batch(Object.values(queries).map((text) => sql.unsafe(text)));
  return Object.fromEntries(Object.keys(queries).map((name, index) => [name, results[index]])) as unknown as Measures;
}

/** Notes a transaction that took many rounds. It is stored, since workers take most rounds and the API reports them. */
export function recordingRounds(sql: Queryable, lock: string | null, rounds: number): PendingQuery<Row[]>[] {
  if (rounds < MANY_ROUNDS) return [];
  return [
    sql`delete from tidegate.load_rounds
      where lock is not distinct from ${lock} and at < now() - make_interval(mins => ${RECENT_MINUTES})`,
    sql`insert into tidegate.load_rounds (lock, rounds) values (${lock}, ${rounds})`,
  ];
}
