import { allRows, type DriverSession, type Reference, type Statement, type Table } from "../../../extend.ts";

const ACTIONS: Record<string, string> = { c: "CASCADE", n: "SET NULL", d: "SET DEFAULT" };

const SQL_NAME = `relnamespace::regnamespace::text || '."' || replace(relname, '"', '""') || '"'`;

/** A delete also reaches a table's partitions and heirs, and the tables under a view. `rest` reads them from `reached`. */
function withReached(sqlName: string, rest: string): Statement {
  const after = `::regclass::oid, false
    union
    select below.id, is_under_view or below.is_view from reached, lateral (
      select inhrelid, false from pg_inherits where inhparent = reached.id
      union all
      select refobjid, true from pg_rewrite
        join pg_depend on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid
        where ev_class = reached.id and refclassid = 'pg_class'::regclass and refobjid <> reached.id
    ) as below (id, is_view)
  ), ${rest}`;
  return { parts: ["with recursive reached (id, is_under_view) as (select ", after], values: [sqlName] };
}

/** Each tree of partitions or heirs is named by its root, since it may have thousands of tables. */
export async function baseTables(session: DriverSession, sqlName: string): Promise<string[]> {
  const roots = `above (id) as (select id from reached union select inhparent from pg_inherits join above on inhrelid = id)
    select ${SQL_NAME} from above join pg_class on oid = id where id not in (select inhrelid from pg_inherits)`;
  const names = (await allRows(session, withReached(sqlName, roots))).map(String);
  return names.filter((name) => name !== sqlName);
}

export async function findReferences(session: DriverSession, table: Table): Promise<Reference[]> {
  const rows = (await allRows(
    session,
    withReached(
      table.sqlName,
      `acting as (
        select pg_constraint.*, is_under_view from pg_constraint join reached on confrelid = id
        where contype = 'f' and confdeltype in ('c', 'n', 'd')
      )
      select conname, ${SQL_NAME}, confdeltype,
        is_under_view,
        not has_schema_privilege(relnamespace, 'usage') or not has_table_privilege(conrelid, 'select')
          or row_security_active(conrelid),
        (select json_agg(attname order by array_position(conkey, attnum))::text from pg_attribute
          where attrelid = conrelid and attnum = any (conkey)),
        (select json_agg(attname order by array_position(confkey, attnum))::text from pg_attribute
          where attrelid = confrelid and attnum = any (confkey))
      from acting join pg_class on pg_class.oid = conrelid
      where conparentid not in (select oid from acting) order by 2, 1`,
    ),
  )) as [string, string, string, boolean, boolean, string, string][];
  return rows.map(([name, sqlName, action, isUnderView, isHidden, columns, referenced]) => {
    const names: string[] = JSON.parse(referenced);
    const areOwn = !isUnderView && names.every((each) => table.columns.some((column) => column.name === each));
    const referencedColumns = areOwn ? names : undefined;
    return { name, sqlName, action: ACTIONS[action], isHidden, columns: JSON.parse(columns), referencedColumns };
  });
}
