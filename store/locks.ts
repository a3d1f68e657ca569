import type { PendingQuery, Row, Sql } from "postgres";
import type { Queryable } from "./columns.ts";

/** The first halves of PostgreSQL advisory lock keys, chosen not to collide with those of other programs. */
export const LOCKS = { installation: 0x7467_0002, project: 0x7467_0003, log: 0x7467_0004 };

/** A database may default to a stricter level, whose snapshot would date from before the lock was granted. */
export const LOCKING_ISOLATION = "isolation level read committed";

/** A frozen process loses its locks after this long. It is far above the time that the largest deploy computes for. */
const IDLE_LOCK_TIMEOUT = "30s";

/** Takes a project's lock for the transaction; with `null`, that of all projects. */
export function locking(sql: Queryable, lock: string | null): PendingQuery<Row[]> {
  const limit = sql`set_config('idle_in_transaction_session_timeout', ${IDLE_LOCK_TIMEOUT}, true)`;
  if (lock === null) return sql`select ${limit}, pg_advisory_xact_lock(${LOCKS.installation}::int, 0)`;
  return sql`
    select ${limit}, pg_advisory_xact_lock_shared(${LOCKS.installation}::int, 0),
      pg_advisory_xact_lock(${LOCKS.project}::int, hashtext(${lock}))`;
}

/**
 * Ends the sessions that hold one of our locks for a process that froze in the middle of a statement or its answer.
 * PostgreSQL does not count those as idle, and no timeout of its own would end them.
 */
export async function evictFrozenHolders(sql: Sql): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and usename = current_user and state = 'active'
      and wait_event in ('ClientRead', 'ClientWrite') and state_change < now() - ${IDLE_LOCK_TIMEOUT}::text::interval
      and pid in (
        select pid from pg_locks
        where locktype = 'advisory' and granted and classid::bigint = any(${Object.values(LOCKS)}::bigint[])
      )`;
}
