// Creates a load's table, or adds columns to it. This is part of the load's transaction, where the database allows.
import { type Column, type NodeServices, Refusal, type Session, type Table } from "../../../../extend.ts";
import { columnKey } from "../../../formats/csv/read-table.ts";
import type { TypedColumn } from "../column-types.ts";
import type { TableTarget } from "../declare.ts";
import { checkIdentifier, type Named } from "./name.ts";
import { isNewColumn } from "./rows.ts";
import { findTable, tableNamed } from "./source.ts";

/** While ALTER TABLE waits for its lock, every new reader of the table waits behind it. */
const ALTER_WAIT_MS = 60_000;
const MAX_LOGGED_NAMES = 100;

export interface Creation {
  services: NodeServices;
  /** Opens the source, if it is not open yet. The table's `names` help to find a file's header. */
  typedColumns(names?: string[]): Promise<TypedColumn[] | undefined>;
}

/** If another load has created it meanwhile, gives that one. */
export async function createTable(session: Session, to: Named<TableTarget>, load: Creation): Promise<Table> {
  await session.lock(`tidegate define ${to.table}`);
  const found = await findTable(session, to.table);
  if (found) return found;
  const columns = await load.typedColumns();
  if (!columns?.length) {
    throw new Refusal("invalid", `The table "${to.table}" cannot be created, since the rows' columns are not known.`, {
      fix: "End the steps with a schema, as in rows.schema(z.object({ id: z.int() })).",
    });
  }
  const key = (to.mode === "upsert" ? to.key : []).map((name) => keyColumn(name, columns));
  const lines = columns.map((column) => definitionOf(session, column, key.includes(column)));
  if (key.length > 0) lines.push(...session.dialect.keyDefinitions(key as Column[], (name) => session.quote(name)));
  const path = to.table.split(".");
  for (const part of path) checkIdentifier(part);
  const sqlName = path.map((part) => session.quote(part)).join(".");
  await define(session, `create table ${sqlName} (${lines.join(", ")}) ${session.dialect.tableOptions}`.trim(), load);
  return tableNamed(session, to.table);
}

/** Adds those of the rows' columns that the table lacks, to the database and to `table`. It changes no other. */
export async function addColumns(session: Session, table: Table, load: Creation): Promise<void> {
  const typed = await load.typedColumns(table.columns.map(({ name }) => name));
  const wanted = typed?.filter(({ name }) => isNewColumn(table, name)) ?? [];
  if (wanted.length === 0) return;
  await session.lock(`tidegate define ${table.name}`);
  const latest = await tableNamed(session, table.name);
  const lines = wanted
    .filter(({ name }) => isNewColumn(latest, name))
    .map((each) => definitionOf(session, each, false));
  for (const line of lines)
    await inTime(define(session, `alter table ${table.sqlName} add column ${line}`, load), table);
  const { columns } = await tableNamed(session, table.name);
  table.columns.push(...columns.filter(({ name }) => table.columns.every((known) => known.name !== name)));
}

/** Gives a function that takes the names which the table lacks out of a list, if `newColumns` says to ignore them. */
export function columnFilter(table: Table, to: TableTarget, { services }: Creation): (names: string[]) => string[] {
  const ignored = new Set<string>();
  return (names) => {
    if (to.newColumns !== "ignore") return names;
    for (const name of names) {
      if (ignored.size === MAX_LOGGED_NAMES || ignored.has(name) || !isNewColumn(table, name)) continue;
      ignored.add(name);
      services.log("info", `${table.name} has no column "${name}", so its values are left out.`);
    }
    return names.filter((name) => !isNewColumn(table, name));
  };
}

function keyColumn(name: string, columns: TypedColumn[]): TypedColumn {
  const column =
    columns.find((each) => each.name === name) ?? columns.find((each) => columnKey(each.name) === columnKey(name));
  if (column) return column;
  throw new Refusal("invalid", `The key "${name}" is not one of the rows' columns.`, {
    fix: `They have: ${columns.map((each) => each.name).join(", ")}.`,
  });
}

function definitionOf(session: Session, column: TypedColumn, isKey: boolean): string {
  const { name, kind } = column;
  checkIdentifier(name);
  if (!kind) {
    throw new Refusal(
      "invalid",
      `The row schema does not say what type "${name}" has, so no column can be made for it.`,
      {
        fix: "Give the field one type. After a transform, add one, as in .pipe(z.string()).",
      },
    );
  }
  const type = session.dialect.columnType(column as Column, isKey);
  if (type) return `${session.quote(name)} ${type}${isKey ? " not null" : ""}`;
  throw new Refusal("invalid", `The target has no type that holds every value of the ${kind} column "${name}".`, {
    fix: "Create the column yourself with a type that is wide enough, or read it as text.",
  });
}

async function define(session: Session, statement: string, { services }: Creation): Promise<void> {
  await session.run(statement).catch((error: Error) => {
    throw new Refusal("invalid", `The database refused ${statement}: ${error.message}.`, {
      fix: "Check that the schema exists and that the account may change it, or run the statement yourself.",
    });
  });
  services.log("info", `Ran: ${statement}`);
}

/** A node that fails closes its sessions, which cancels the statement. */
function inTime(work: Promise<void>, { name }: Table): Promise<void> {
  return new Promise((resolve, reject) => {
    const refusal = new Refusal("conflict", `A column could not be added to ${name} within a minute.`, {
      fix: "Another session may be using the table, as this sync's own query would. Retry, or add the column yourself.",
    });
    const timer = setTimeout(reject, ALTER_WAIT_MS, refusal);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
