import { kindOfType } from "./postgres-types.ts";
import { allRows, bound, type Cell, type Session, type Statement, type Table, type TableColumn } from "./session.ts";

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function columnList(columns: TableColumn[]): string {
  return columns.map(({ name }) => quote(name)).join(", ");
}

export async function findTable(session: Session, path: string[]): ReturnType<Session["findTable"]> {
  const exact = path.map(quote).join(".");
  const [found] = await allRows(
    session,
    bound`select oid, relnamespace::regnamespace::text, relname, not exists (
        select from pg_trigger where not tgisinternal
          and (tgrelid = pg_class.oid or tgrelid in (select relid from pg_partition_tree(pg_class.oid)))
      ) from pg_class
      where oid = coalesce(to_regclass(${exact}), to_regclass(${exact.toLowerCase()}))`,
  );
  if (!found) return undefined;
  const [oid, sqlSchema, name, hasNoTriggers] = found as [string, string, string, boolean];
  const columns = (await allRows(
    session,
    bound`select attname, format_type(atttypid, -1), coalesce(nullif(typbasetype, 0), atttypid), typcategory = 'A',
        atthasdef or attidentity <> '' or typdefault is not null, attgenerated <> ''
      from pg_attribute join pg_type on pg_type.oid = atttypid
      where attrelid = ${oid} and attnum > 0 and not attisdropped order by attnum`,
  )) as [string, string, string, boolean, boolean, boolean][];
  const keys = await allRows(
    session,
    bound`select json_agg(attname)::text from pg_index
      join pg_attribute on attrelid = indrelid and attnum = any (indkey[0:indnkeyatts - 1])
      where indrelid = ${oid} and indisunique and indpred is null and indexprs is null group by indexrelid`,
  );
  return {
    sqlName: `${sqlSchema}.${quote(name)}`,
    sqlSchema,
    hasNoTriggers,
    columns: columns.map(([name, type, baseType, isArray, hasDefault, isGenerated]) => {
      return { name, type, kind: isArray ? "array" : kindOfType(Number(baseType)), hasDefault, isGenerated };
    }),
    keys: keys.map(([names]) => JSON.parse(String(names))),
  };
}

/** For what COPY cannot do. All the rows are one bound value, and are parsed as COPY would parse them. */
export function insertStatement(table: Table, columns: TableColumn[], rows: Cell[][], key?: string[]): Statement {
  const cells = columns.map(({ type }, index) => `(cells->>${index})::${type}`).join(", ");
  const updates = columns.filter(({ name }) => !key?.includes(name)).map(({ name }) => quote(name));
  const action = updates.length ? `update set ${updates.map((name) => `${name} = excluded.${name}`)}` : "nothing";
  return {
    parts: [
      `insert into ${table.sqlName} (${columnList(columns)}) overriding system value
        select ${cells} from jsonb_array_elements(`,
      `::jsonb) as given (cells) ${key ? `on conflict (${key.map(quote)}) do ${action}` : ""}`,
    ],
    values: [JSON.stringify(rows)],
  };
}
