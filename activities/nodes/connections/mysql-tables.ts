import { kindOfType } from "./mysql-types.ts";
import {
  allRows,
  bound,
  bytesOf,
  type Cell,
  type Session,
  type Statement,
  type Table,
  type TableColumn,
} from "./session.ts";

const MAX_PLACEHOLDERS = 65_535;
// Few sizes of statement, so each is prepared once; and far below the smallest default max_allowed_packet, 4 MiB.
const STATEMENT_ROWS = 500;
const STATEMENT_CHARACTERS = 512 * 1024;

export function quote(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

export async function findTable(session: Session, path: string[]): ReturnType<Session["findTable"]> {
  const [found] = await allRows(
    session,
    bound`select table_schema, table_name, engine, transactions
      from information_schema.tables left join information_schema.engines using (engine)
      where table_schema = coalesce(${path.at(-2) ?? null}, database()) and table_name = ${path.at(-1)}`,
  );
  if (!found) return undefined;
  const [schema, name, engine, transactions] = found.map(String) as [string, string, string, string];
  const sqlName = `${quote(schema)}.${quote(name)}`;
  const keys = new Map<unknown, string[]>();
  for (const [, notUnique, index, , column] of await allRows(session, `show index from ${sqlName}`)) {
    if (Number(notUnique) === 0) keys.set(index, [...(keys.get(index) ?? []), String(column)]);
  }
  // MariaDB lists JSON columns as LONGTEXT, and tells them apart only in a result.
  const result = await session.select({ parts: [`select * from ${sqlName} limit 0`], values: [] });
  for await (const _ of result.rows);
  const columns = (await allRows(session, `show columns from ${sqlName}`)).map(([name, type, , , initial, extra]) => ({
    name: String(name),
    type: String(type),
    kind: result.columns.some((c) => c.name === name && c.kind === "json") ? "json" : kindOfType(String(type)),
    hasDefault: initial !== null || /auto_increment/i.test(String(extra)),
    isGenerated: /(virtual|stored) generated/i.test(String(extra)),
  }));
  const engineWithoutTransactions = transactions === "NO" ? engine : undefined;
  return { sqlName, sqlSchema: quote(schema), columns, keys: [...keys.values()], engineWithoutTransactions };
}

export function* insertStatements(
  table: Table,
  columns: TableColumn[],
  rows: Cell[][],
  key: string[] | undefined,
): Generator<Statement> {
  const names = columns.map(({ name }) => quote(name));
  const head = `insert into ${table.sqlName} (${names}) values (`;
  const tail = key ? `) on duplicate key update ${updates(names, key.map(quote))}` : ")";
  const mostRows = Math.min(STATEMENT_ROWS, Math.floor(MAX_PLACEHOLDERS / columns.length));
  const takesBytes = columns.map(({ kind }) => kind === "binary" || kind === "bits");
  let values: unknown[] = [];
  let characters = 0;
  for (const [rowIndex, cells] of rows.entries()) {
    for (const [index, cell] of cells.entries()) {
      values.push(cell !== null && takesBytes[index] ? bytesOf(cell) : cell);
      characters += cell?.length ?? 0;
    }
    const isFull = values.length === mostRows * columns.length || characters > STATEMENT_CHARACTERS;
    if (!isFull && rowIndex < rows.length - 1) continue;
    const parts = values.map((_, index): string => (index === 0 ? head : index % columns.length === 0 ? "),(" : ","));
    yield { parts: [...parts, tail], values };
    values = [];
    characters = 0;
  }
}

// MySQL updates whichever row any unique index collides with. If that row has another key, the subquery fails.
function updates(names: string[], key: string[]): string {
  const isSameRow = key.map((name) => `${name} <=> values(${name})`).join(" and ");
  const guard = `${key[0]} = if(${isSameRow}, ${key[0]}, (select 1 union all select 2))`;
  return [guard, ...names.filter((name) => !key.includes(name)).map((name) => `${name} = values(${name})`)].join(", ");
}
