// What the metrics count. Each query reads an index of unfinished or recent work, so history adds no cost.
import type { Sql } from "postgres";

export const RECENT_MINUTES = 15;

export interface Measures {
  schedules: { project: string; lag: number }[];
  wakes: { triggerId: number; count: number; age: number }[];
  notices: { project: string; count: number; age: number }[];
  unfinished: { project: string; status: string; pool: string | null; count: number; age: number | null }[];
  ended: { project: string; status: string; count: number }[];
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
    ended: `select project, status, count(*)::int from tidegate.runs
      where changed_at > ${recently} and ended_at > ${recently} group by 1, 2`,
  };
  const results = await sql.batch(Object.values(queries).map((text) => sql.unsafe(text)));
  return Object.fromEntries(Object.keys(queries).map((name, index) => [name, results[index]])) as unknown as Measures;
}
