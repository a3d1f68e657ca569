import type { Sql } from "postgres";
import type { Notice } from "../rules/ledger/records.ts";
import { APPENDED } from "./ledger-tables.ts";

export interface ClaimedNotice extends Notice {
  id: string;
  /** How many attempts there have been, including this one. */
  attempts: number;
}

export async function channelsWithNotices(sql: Sql, project: string): Promise<string[]> {
  const rows = await sql<
    { channel: string }[]
  >`select distinct channel from tidegate.notices where project = ${project} and next_at <= now()`;
  return rows.map(({ channel }) => channel);
}

/**
 * Claims a channel's oldest due notice. No worker can claim another of that channel for `spacingMs`. The notice is due
 * again after `leaseMs`, unless its result is recorded first.
 */
export async function claimNotice(
  sql: Sql,
  project: string,
  channel: string,
  spacingMs: number,
  leaseMs: number,
): Promise<ClaimedNotice | undefined> {
  const [notice] = await sql<ClaimedNotice[]>`
    with due as (
      select id from tidegate.notices where project = ${project} and channel = ${channel} and next_at <= now()
      order by next_at, id limit 1 for update skip locked
    ), turn as (
      insert into tidegate.channel_turns (project, channel, next_at)
      select ${project}, ${channel}, now() + ${spacingMs}::float8 * interval '1 ms' from due
      on conflict (project, channel) do update set next_at = excluded.next_at where channel_turns.next_at <= now()
      returning 1
    )
    update tidegate.notices set attempts = attempts + 1, next_at = now() + ${leaseMs}::float8 * interval '1 ms'
    where id = (select id from due) and exists (select from turn)
    returning id, attempts, ${sql.unsafe(APPENDED.notices.selection())}`;
  return notice;
}

/** With no error it is sent. With one it is tried again after `retryInMs`, or given up if that is `null`. */
export async function settleNotice(
  sql: Sql,
  id: string,
  error: string | null,
  retryInMs: number | null,
): Promise<void> {
  await sql`
    update tidegate.notices
    set error = ${error}, sent_at = case when ${error === null} then now() end, next_at = now() + ${retryInMs}::float8 * interval '1 ms'
    where id = ${id}`;
}
