import { allRows, bound, type DriverSession, type Table, type TableColumn } from "../../../extend.ts";

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export interface DuckTable extends Omit<Table, "name"> {
  /** Its CHECK constraints, and the columns that each reads. */
  checks: { condition: string; columns: string[] }[];
}

/** Names are found in any case, as DuckDB's SQL finds them. */
export async function findTable(session: DriverSession, path: string[]): Promise<DuckTable | undefined> {
  const [name, schema = null] = path.toReversed();
  const found = (await allRows(
    session,
    bound`select database_name, schema_name, table_name, table_oid, data_type, column_default, is_nullable, is_generated
      from duckdb_columns()
      where database_name = current_database() and lower(table_name) = lower(${name})
        and lower(schema_name) = lower(coalesce(${schema}::varchar, current_schema()))
      order by column_index`,
  )) as [string, string, string, string, string, string | null, boolean, boolean][];
  if (!found[0]) return undefined;
  const [database, schemaName, tableName, oid] = found[0];
  const sqlSchema = `${quote(database)}.${quote(schemaName)}`;
  const sqlName = `${sqlSchema}.${quote(tableName)}`;
  const empty = await session.select({ parts: [`select * from ${sqlName} limit 0`], values: [] });
  for await (const _batch of empty.rows);
  const columns = found.map(([, , , , type, fallback, isNullable, isGenerated], at): TableColumn => {
    const column = empty.columns[at] as TableColumn;
    const isConstant = !isGenerated && /^(-?[\d.]+|'([^']|'')*'|CAST\('[tf]' AS BOOLEAN\))$/.test(fallback ?? "");
    const differsFromDefault = isConstant ? `${quote(column.name)} is distinct from (${fallback})::${type}` : undefined;
    return { ...column, type, hasDefault: fallback !== null, differsFromDefault, isGenerated, isRequired: !isNullable };
  });

  const constraints = (await allRows(
    session,
    bound`select constraint_type, expression, to_json(constraint_column_names)::varchar from duckdb_constraints()
      where database_name = ${database} and table_oid = ${oid}`,
  )) as [string, string, string][];
  const indexes = (await allRows(
    session,
    bound`select expressions from duckdb_indexes() where is_unique and database_name = ${database} and table_oid = ${oid}`,
  )) as [string][];
  const names = columns.map((column) => column.name);
  const keys = [
    ...constraints.filter(([type]) => /PRIMARY KEY|UNIQUE/.test(type)).map(([, , list]) => JSON.parse(list)),
    ...indexes.map(([list]) => indexedColumns(list)).filter((key) => key.every((part) => names.includes(part))),
  ];
  const checks = constraints
    .filter(([type]) => type === "CHECK")
    .map(([, condition, list]) => ({ condition, columns: JSON.parse(list) }));
  return { sqlName, sqlSchema, columns, keys, checks, hasNoTriggers: true };
}

/** From text such as `[id, '"Order Day"']`. An expression gives what is no column's name. */
function indexedColumns(list: string): string[] {
  return list
    .slice(1, -1)
    .split(", ")
    .map((part) => part.replace(/^'(.*)'$/, "$1").replace(/^"(.*)"$/, "$1"));
}
