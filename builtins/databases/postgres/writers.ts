import { allRows, type DriverSession } from "../../../extend.ts";

/**
 * Every account may read pg_locks. Our own locks show which tables the query reads, even through views.
 * A transaction that has only drawn an id holds a lock on the table's sequence.
 */
const WRITERS = `with locks as materialized (select * from pg_locks where locktype = 'relation' and relation >= 16384
    and database = (select oid from pg_database where datname = current_database())),
  ours as (select relation from locks where pid = pg_backend_pid())
  select distinct virtualtransaction from locks where mode = 'RowExclusiveLock' and (
    relation in (table ours) or relation in (select objid from pg_depend where refobjid in (table ours)))`;

export async function openWriters(session: DriverSession): Promise<string[]> {
  return (await allRows(session, WRITERS)).map(([id]) => String(id));
}
