import type { Sql } from "postgres";

/**
 * For each event, a text that changes when an occurrence comes or expires. Those received by `expiredThrough` have
 * expired.
 */
export function eventMarks(
  sql: Sql,
  events: { id: string; expiredThrough: number }[],
): Promise<{ id: string; mark: string }[]> {
  const last = (condition: string): string => `(
    select concat_ws(' ', received_at, period, number) from tidegate.occurrences
    where event = wanted.id collate "C" and ${condition}
    order by received_at desc, period_start desc, period desc, number desc limit 1)`;
  return sql.unsafe<{ id: string; mark: string }[]>(
    `select id, concat(${last("true")}, '/', ${last("received_at <= to_timestamp(expired / 1000)")}) as mark
     from unnest($1::text[], $2::float8[]) wanted (id, expired)`,
    [events.map(({ id }) => id), events.map(({ expiredThrough }) => expiredThrough)],
  );
}

/** Those of some triggers that have yet to judge a wake. */
export async function triggersOwingJudgment(sql: Sql, ids: number[]): Promise<Set<number>> {
  if (ids.length === 0) return new Set();
  const rows = await sql.unsafe<{ id: number }[]>(
    "select id from unnest($1::int[]) wanted (id) where exists (select from tidegate.wakes where trigger_id = id)",
    [ids],
  );
  return new Set(rows.map(({ id }) => id));
}
