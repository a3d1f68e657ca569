import { allRows, bound, type DriverSession, type Table, type TableColumn } from "tidegate/extend";
import { alteration, kindOf } from "./values.ts";

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export async function findTable(session: DriverSession, path: string[]): ReturnType<DriverSession["findTable"]> {
  const [found] = await allRows(
    session,
    bound`select schema, name from pragma_table_list(${path.at(-1)}) where schema = ${path.at(-2) ?? "main"}`,
  );
  if (!found) return undefined;
  const [schema, name] = found as [string, string];
  const described = (await allRows(
    session,
    bound`select name, type, dflt_value is not null, hidden, pk from pragma_table_xinfo(${name}, ${schema})`,
  )) as [string, string, number, number, number][];
  const indexes = await allRows(
    session,
    bound`select json_group_array(part.name)
      from pragma_index_list(${name}, ${schema}) as list, pragma_index_info(list.name, ${schema}) as part
      where list."unique" and not list.partial group by list.name`,
  );
  const primaryKey = described.filter(([, , , , keyPosition]) => keyPosition > 0).map(([column]) => column);
  const columns = described.map(([column, type, hasDefault, hidden, keyPosition]): TableColumn => {
    const kind = kindOf(type);
    const isRowId = keyPosition > 0 && primaryKey.length === 1 && /^integer$/i.test(type);
    return {
      ...{ name: column, type, kind, hasDefault: hasDefault === 1 || isRowId, isGenerated: hidden > 0 },
      alters: (cell) => alteration(cell, kind),
    };
  });
  return {
    sqlName: `${quote(schema)}.${quote(name)}`,
    sqlSchema: quote(schema),
    columns,
    keys: [primaryKey, ...indexes.map(([names]) => JSON.parse(String(names)))],
  };
}

/** For one row. */
export function insertText(table: Table, columns: TableColumn[], key: string[] | undefined): string {
  const names = columns.map(({ name }) => quote(name));
  const insert = `insert or abort into ${table.sqlName} (${names}) values (${names.map(() => "?")})`;
  if (!key) return insert;
  const updates = names.map((name) => `${name} = excluded.${name}`);
  return `${insert} on conflict (${key.map(quote)}) do update set ${updates}`;
}

export async function findReferences(
  session: DriverSession,
  table: Table,
): ReturnType<NonNullable<DriverSession["findReferences"]>> {
  const keys = (await allRows(
    session,
    bound`select child.schema, child.name, key."table", key.on_delete, json_group_array(key."from")
      from pragma_table_list as child, pragma_foreign_key_list(child.name, child.schema) as key
      where key.on_delete not in ('NO ACTION', 'RESTRICT') group by child.schema, child.name, key.id`,
  )) as [string, string, string, string, string][];
  return keys
    .filter(([schema, , parent]) => `${quote(schema)}.${quote(parent)}`.toLowerCase() === table.sqlName.toLowerCase())
    .map(([schema, child, parent, action, columns]) => {
      const sqlName = `${quote(schema)}.${quote(child)}`;
      return { name: `${child} to ${parent}`, sqlName, action, columns: JSON.parse(columns) };
    });
}
