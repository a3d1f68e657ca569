import { allRows, bound, type DriverSession, type Reference, type Statement, type Table } from "../../../extend.ts";
import { quote } from "./tables.ts";

const TABLE_ACCESS_DENIED = 1142;
const QUOTED_NAME = /`((?:[^`]|``)+)`/g;
/** A table follows FROM or JOIN. Elsewhere such a pair may be an alias and a column. */
const TABLE_IN_VIEW = /(?:from|join) \(*(`(?:[^`]|``)+`\.`(?:[^`]|``)+`)/g;

/**
 * The server shows a key's action only to some of those who see the key. Such a key is listed too: if it has no
 * action, it forbids deleting the rows that are referred to.
 */
export async function findReferences(session: DriverSession, table: Table): Promise<Reference[]> {
  const reached = await tablesUnder(session, table.sqlName);
  const rows = await allRows(
    session,
    `select referenced_table_schema, referenced_table_name, table_schema, table_name, constraint_name,
        column_name, referenced_column_name
      from information_schema.key_column_usage where referenced_table_name is not null order by ordinal_position`,
  );
  const references = new Map<string, Reference>();
  for (const row of rows) {
    const referenced = sqlNameOf(row[0], row[1]);
    const [schema = "", child = "", name = "", column = "", referencedColumn = ""] = row.slice(2).map(String);
    if (!reached.has(referenced)) continue;
    const sqlName = sqlNameOf(schema, child);
    const id = `${sqlName}.${name}`;
    const reference = references.get(id) ?? {
      name,
      sqlName,
      action: await actionOf(session, schema, child, name),
      columns: [],
      referencedColumns: referenced === table.sqlName ? [] : undefined,
    };
    reference.columns.push(column);
    reference.referencedColumns?.push(referencedColumn);
    references.set(id, reference);
  }
  return [...references.values()].filter(({ action }) => action !== "RESTRICT" && action !== "NO ACTION");
}

/** The server lists only the keys of tables on which the account has a privilege. */
export async function hiddenReferences(
  session: DriverSession,
  table: Table,
): Promise<{ cause: string; fix: string } | undefined> {
  for (const [sqlName, definition] of await tablesUnder(session, table.sqlName)) {
    if (definition === "") {
      return { cause: `this account cannot see what is under ${sqlName}`, fix: `Grant it SHOW VIEW on ${sqlName}.` };
    }
    const [schema = ""] = sqlName.match(QUOTED_NAME) ?? [];
    if (await readsEveryTable(session, schema)) continue;
    if (sqlName === table.sqlName && definition === undefined && !(await hasIndex(session, sqlName))) continue;
    return { cause: `this account cannot see all the tables of ${schema}`, fix: `Grant it SELECT on ${schema}.*.` };
  }
  return undefined;
}

/**
 * A key in another database may be hidden too, and most accounts may not see every database. So the rows are deleted
 * twice: on trial, for a key that forbids it to say so, and then for good with no key acting.
 */
export async function deleteRows(session: DriverSession, table: Table, statement: Statement): Promise<number> {
  const mayBeReferred = Boolean(table.baseTables?.length) || (await hasIndex(session, table.sqlName));
  if (!mayBeReferred || (await readsEveryTable(session, "tidegate_no_such_database"))) return session.run(statement);
  await session.run("savepoint trial");
  if ((await session.run(statement)) === 0) return 0;
  await session.run("rollback to savepoint trial");
  await session.run("set @tidegate_checks = @@foreign_key_checks, foreign_key_checks = 0");
  // If this fails, so does the load, and the session is reset or closed.
  const deleted = await session.run(statement);
  await session.run("set foreign_key_checks = @tidegate_checks");
  return deleted;
}

/** A key can only refer to an index. */
async function hasIndex(session: DriverSession, sqlName: string): Promise<boolean> {
  return (await allRows(session, `show index from ${sqlName}`)).length > 0;
}

export async function baseTables(session: DriverSession, sqlName: string): Promise<string[]> {
  return [...(await tablesUnder(session, sqlName)).keys()].slice(1);
}

/** Only such an account is told that a table does not exist. Unlike the lists of grants, this takes roles into account. */
function readsEveryTable(session: DriverSession, schema: string): Promise<boolean> {
  return session.run(`select 1 from ${schema}.tidegate_no_such_table limit 0`).then(
    () => true,
    (error: { errno?: number }) => error.errno !== TABLE_ACCESS_DENIED,
  );
}

async function actionOf(
  session: DriverSession,
  schema: string,
  table: string,
  name: string,
): Promise<string | undefined> {
  const [found] = await allRows(
    session,
    bound`select delete_rule from information_schema.referential_constraints
      where constraint_schema = ${schema} and table_name = ${table} and constraint_name = ${name}`,
  );
  return found && String(found[0]);
}

/** The table itself and, if it is a view, all that its definition names. Each view has its definition, or "" if hidden. */
async function tablesUnder(session: DriverSession, sqlName: string): Promise<Map<string, string | undefined>> {
  const reached = new Map<string, string | undefined>([[sqlName, undefined]]);
  for (const name of reached.keys()) {
    const [schema, table] = [...name.matchAll(QUOTED_NAME)].map(([, part = ""]) => part.replaceAll("``", "`"));
    const [[definition] = []] = await allRows(
      session,
      bound`select view_definition from information_schema.views where table_schema = ${schema} and table_name = ${table}`,
    );
    if (definition === undefined) continue;
    reached.set(name, String(definition));
    for (const [, under = ""] of String(definition).matchAll(TABLE_IN_VIEW)) {
      if (!reached.has(under)) reached.set(under, undefined);
    }
  }
  return reached;
}

function sqlNameOf(schema: unknown, table: unknown): string {
  return `${quote(String(schema))}.${quote(String(table))}`;
}
