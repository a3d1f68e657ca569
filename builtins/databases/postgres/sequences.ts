// Loading ids does not move the sequence that hands out the next ones, as it does in other databases.
import {
  allRows,
  bound,
  type DriverSession,
  Refusal,
  type Statement,
  type Table,
  type TableColumn,
} from "../../../extend.ts";
import { quote } from "./tables.ts";

interface Sequence {
  column: string;
  name: string;
  ascends: boolean;
  min: string;
  max: string;
  mayMove: boolean;
  mayRead: boolean;
  mayReadColumn: boolean;
  /** The column's furthest id before the load. It stands in for a sequence that may not be read. */
  before?: string | null;
}

export async function watchSequences(
  session: DriverSession,
  table: Table,
): Promise<(loaded: TableColumn[]) => Promise<void>> {
  const mayHaveAny = table.columns.some(({ kind, hasDefault }) => hasDefault && /integer|bigint|decimal/.test(kind));
  const sequences = mayHaveAny ? await sequencesOf(session, table) : [];
  for (const sequence of sequences) {
    if (!sequence.mayRead && sequence.mayReadColumn) sequence.before = await furthestId(session, table, sequence);
  }
  return async (loaded) => {
    for (const sequence of sequences) {
      if (loaded.some(({ name }) => name === sequence.column)) await advance(session, table, sequence);
    }
  };
}

async function sequencesOf(session: DriverSession, table: Table): Promise<Sequence[]> {
  const rows = await allRows(
    session,
    bound`select json_build_object('column', attname, 'name', seqrelid::regclass::text, 'ascends', seqincrement > 0,
        'min', seqmin::text, 'max', seqmax::text, 'mayMove', has_sequence_privilege(seqrelid, 'update'),
        'mayRead', has_sequence_privilege(seqrelid, 'select, usage'),
        'mayReadColumn', has_column_privilege(attrelid, attnum, 'select'))::text
      from pg_attribute
      left join pg_attrdef on adrelid = attrelid and adnum = attnum
      join pg_sequence on seqrelid = case when attidentity <> ''
        then pg_get_serial_sequence(${table.sqlName}, attname)::regclass::oid
        else (select min(refobjid) from pg_depend where classid = 'pg_attrdef'::regclass and objid = pg_attrdef.oid
          and pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', refobjid::regclass)) end
      where attrelid = ${table.sqlName}::regclass and attnum > 0 and not attisdropped
        and atttypid in ('int2'::regtype, 'int4'::regtype, 'int8'::regtype, 'numeric'::regtype)`,
  );
  return rows.map(([json]) => JSON.parse(String(json)));
}

async function advance(session: DriverSession, table: Table, sequence: Sequence): Promise<void> {
  const { column, name, ascends, mayMove, mayRead, before } = sequence;
  const id = await furthestId(session, table, sequence);
  const isReached = (value: string | null | undefined): boolean =>
    typeof value === "string" && id !== null && (ascends ? BigInt(value) >= BigInt(id) : BigInt(value) <= BigInt(id));
  const last = mayRead ? await firstValue(session, bound`select pg_sequence_last_value(${name}::regclass)`) : before;
  if (id === null || isReached(last)) return;
  if (!mayRead || !mayMove) {
    const fault = `The load gives "${column}" its values, and this account cannot move the sequence ${name} past them`;
    throw new Refusal("forbidden", `${fault}, so later inserts would repeat them. Nothing was loaded.`, {
      fix: `Have its owner grant USAGE and UPDATE on the sequence ${name}.`,
    });
  }
  // A sequence that is unused, or was restarted, has no last value, and may start past the ids.
  if (last === null && isReached(await firstValue(session, bound`select nextval(${name}::regclass)`))) return;
  await session.run(bound`select setval(${name}::regclass, ${id}::bigint)`);
}

function furthestId(
  session: DriverSession,
  table: Table,
  { column, ascends, min, max }: Sequence,
): Promise<string | null> {
  const id = quote(column);
  return firstValue(
    session,
    `select ${ascends ? "max" : "min"}(${id})::bigint from ${table.sqlName} where ${id} between ${min} and ${max}`,
  );
}

async function firstValue(session: DriverSession, statement: Statement | string): Promise<string | null> {
  return (await allRows(session, statement))[0]?.[0] as string | null;
}
