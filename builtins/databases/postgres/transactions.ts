// What became of a transaction whose client was lost, and how to end one that a lost worker left open.
import { allRows, bound, type DriverSession, type TransactionOutcome } from "../../../extend.ts";

/** Changes with each restart, crash or failover. After one, the id of a lost transaction can be given to another. */
const SERVER_LIFE =
  "concat(extract(epoch from pg_postmaster_start_time()), '/', extract(epoch from pg_stat_get_bgwriter_stat_reset_time()))";

export async function transactionId(session: DriverSession): Promise<string | undefined> {
  const [[id, life] = []] = await allRows(session, `select txid_current_if_assigned(), ${SERVER_LIFE}`);
  return id === null ? undefined : `${id} ${life}`;
}

export async function outcomeOf(session: DriverSession, transaction: string): Promise<TransactionOutcome> {
  const [id, life] = transaction.split(" ");
  const [[status, lifeNow] = []] = await allRows(session, {
    parts: ["select txid_status(", `::bigint), ${SERVER_LIFE}`],
    values: [id],
  });
  if (status === "aborted") return "aborted";
  if (lifeNow !== life || status === null) return "unknown";
  if (status === "committed") return "committed";
  // The COMMIT may never have arrived, and the server may not know that its client is gone.
  await session.run(bound`select pg_terminate_backend(pid) from pg_stat_activity
    where backend_xid::text = (${id}::bigint % 4294967296)::text and state = 'idle in transaction'`);
  return "pending";
}

/** A setting that is local to a transaction outlasts its statement only if one is open. */
export async function inTransaction(session: DriverSession): Promise<boolean> {
  await session.run("select set_config('tidegate.in_transaction', 'yes', true)");
  const [[answer] = []] = await allRows(session, "select current_setting('tidegate.in_transaction', true)");
  return answer === "yes";
}

/** Marks the open transaction, so that `endMarked` can find it. */
export async function mark(session: DriverSession, name: string): Promise<void> {
  await session.run(bound`select pg_advisory_xact_lock_shared(hashtextextended(${name}, 0))`);
}

export async function endMarked(session: DriverSession, name: string): Promise<number> {
  return session.run(bound`select pg_terminate_backend(pid) from pg_locks
    where locktype = 'advisory' and objsubid = 1 and pid <> pg_backend_pid()
      and (classid::bigint << 32 | objid::bigint) = hashtextextended(${name}, 0)`);
}
