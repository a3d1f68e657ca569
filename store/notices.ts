// A channel has one turn, which a worker holds while it sends. So its messages keep their order and their spacing.
import type { PendingQuery, Row, Sql } from "postgres";
import type { Unsent } from "../rules/alerts/batches.ts";
import type { Notice } from "../rules/ledger/records.ts";
import type { Queryable } from "./columns.ts";
import { APPENDED } from "./ledger-tables.ts";

/** The most notices that are looked at for one message. */
const MAX_UNSENT = 10_000;

export interface ChannelName {
  project: string;
  channel: string;
}

export interface StoredNotice extends Notice {
  id: string;
  /** How many attempts there have been, including this one. */
  attempts: number;
  /** Why the attempt before this one failed. */
  error: string | null;
}

/** A channel that has failed to take notices, or whose service has refused recipients. */
export interface ChannelTrouble extends ChannelName {
  /** How many notices wait for it, if any attempt at one has failed. */
  unsent: number;
  /** When the oldest of those was made, and its title. */
  since: Date | null;
  title: string | null;
  error: string | null;
  refused: string[];
}

const after = (sql: Sql, ms: number): PendingQuery<Row[]> => sql`now() + ${ms}::float8 * interval '1 ms'`;
const of = (sql: Sql, { project, channel }: ChannelName): PendingQuery<Row[]> =>
  sql`project = ${project} and channel = ${channel}`;

/** Those that have a notice due, and whose turn has come. */
export async function channelsWithNotices(sql: Sql, project: string): Promise<string[]> {
  const rows = await sql<{ channel: string }[]>`
    select channel from tidegate.notices where project = ${project} and next_at <= now()
    except select channel from tidegate.channel_turns where project = ${project} and next_at > now()`;
  return rows.map(({ channel }) => channel);
}

/** A channel's unsent notices, oldest first, and how many of each priority it was sent within `windowMs`. */
export async function unsentNotices(
  sql: Sql,
  name: ChannelName,
  windowMs: number,
): Promise<{ unsent: Unsent[]; recent: Map<number, number> }> {
  const [unsent, recent] = await Promise.all([
    sql<Unsent[]>`
      select * from (
        select id, kind, coalesce(priority, 3) as priority, incident, coalesce(gathers, false) as gathers, attempts,
          (extract(epoch from now() - next_at) * 1000)::float8 as "dueForMs"
        from tidegate.notices where ${of(sql, name)} and next_at is not null order by 3, id limit ${MAX_UNSENT}
      ) urgent order by id`,
    sql<{ priority: number; count: number }[]>`
      select coalesce(priority, 3) as priority, count(*)::int from tidegate.notices
      where ${of(sql, name)} and next_at is null and created_at > ${after(sql, -windowMs)} and kind <> 'message'
      group by 1`,
  ]);
  return { unsent, recent: new Map(recent.map(({ priority, count }) => [priority, count])) };
}

/**
 * Takes the channel's turn for `leaseMs`, and gives those of the notices that are still unsent. It gives none if the
 * turn has not come.
 */
export async function claimNotices(
  sql: Sql,
  name: ChannelName,
  ids: string[],
  leaseMs: number,
): Promise<StoredNotice[]> {
  const turn = await sql`
    insert into tidegate.channel_turns (project, channel, next_at)
    values (${name.project}, ${name.channel}, ${after(sql, leaseMs)})
    on conflict (project, channel) do update set next_at = excluded.next_at where channel_turns.next_at <= now()`;
  if (turn.count === 0) return [];
  const notices = await sql<StoredNotice[]>`
    with claimed as (
      update tidegate.notices set attempts = attempts + 1 where id = any(${ids}::bigint[]) and next_at is not null
      returning id, attempts, error, ${sql.unsafe(APPENDED.notices.selection())}
    ) select * from claimed order by id`;
  // Another worker has sent them meanwhile.
  if (notices.length === 0) await sql`update tidegate.channel_turns set next_at = now() where ${of(sql, name)}`;
  return notices;
}

/** Refused recipients stay on record until a message reaches everyone, and for at least a day. */
export async function recordSent(
  sql: Sql,
  name: ChannelName,
  notices: StoredNotice[],
  { refused, pauseMs }: { refused: string[]; pauseMs: number },
): Promise<void> {
  const refusals =
    refused.length > 0
      ? sql`refused = ${JSON.stringify(refused)}::text::json, refused_at = now()`
      : sql`refused = case when refused_at > now() - interval '1 day' then refused end`;
  await sql`
    with sent as (
      update tidegate.notices set error = null, sent_at = now(), next_at = null
      where id = any(${notices.map(({ id }) => id)}::bigint[])
    )
    update tidegate.channel_turns set next_at = ${after(sql, pauseMs)}, ${refusals} where ${of(sql, name)}`;
}

/** The notices are due again after `retryInMs`, and the channel gets nothing for `pauseMs`. */
export async function recordFailure(
  sql: Sql,
  name: ChannelName,
  notices: StoredNotice[],
  { error, retryInMs, pauseMs }: { error: string; retryInMs: number; pauseMs: number },
): Promise<void> {
  await sql`
    with failed as (
      update tidegate.notices set error = ${error}, next_at = ${after(sql, retryInMs)}
      where id = any(${notices.map(({ id }) => id)}::bigint[]) and next_at is not null
    )
    update tidegate.channel_turns set next_at = ${after(sql, pauseMs)} where ${of(sql, name)}`;
}

/** Gives up the channel's notices that are older than `ageMs`, and counts them. */
export async function dropNotices(sql: Sql, name: ChannelName, ageMs: number): Promise<number> {
  const { count } = await sql`
    update tidegate.notices set next_at = null
    where ${of(sql, name)} and next_at is not null and created_at < ${after(sql, -ageMs)}`;
  return count;
}

/** With `taskIds`, only the notices of those tasks count. */
export function channelTroubles(sql: Queryable, taskIds?: number[]): Promise<ChannelTrouble[]> {
  return sql<ChannelTrouble[]>`
    select project, channel, coalesce(unsent, 0) as unsent, since, title, error, coalesce(refused, '[]') as refused
    from (
      select project, channel, count(*)::int as unsent, min(created_at) as since,
        (array_agg(title order by id))[1] as title,
        (array_agg(error order by next_at desc) filter (where error is not null))[1] as error
      from tidegate.notices
      where next_at is not null ${taskIds ? sql`and task_id = any(${taskIds}::int[])` : sql``}
      group by 1, 2 having count(error) > 0
    ) failing
    full join (select project, channel, refused from tidegate.channel_turns where refused is not null) refusing
      using (project, channel)
    order by 1, 2`;
}
