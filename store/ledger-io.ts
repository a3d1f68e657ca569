// Filling a ledger's gaps, and writing its changes: one round trip each, with one statement per index or table.
import type { PendingQuery, Row } from "postgres";
import type { Appended, Ledger, TableName } from "../rules/ledger/ledger.ts";
import type { Change, MissingRange } from "../rules/ledger/table.ts";
import { prepared, type Queryable, type Shape } from "./columns.ts";
import { type ChainLink, findingChains, rangesOf } from "./ledger-chains.ts";
import { APPENDED, type StoredTable, TABLES } from "./ledger-tables.ts";

type AnyRow = Record<string, unknown>;
type AnyTable = StoredTable<AnyRow>;

const STATEMENTS = new Map(
  Object.entries(TABLES).map(([name, table]) => [name, statementsOf(table as unknown as AnyTable)]),
);

interface Statements {
  table: AnyTable;
  load: Record<string, string>;
  insert: string;
  upsert: string;
  remove: string;
}

function statementsOf(table: AnyTable): Statements {
  const { shape, identity, unread = [], touch, churns, indexes } = table;
  const read = shape.fields.filter((field) => !unread.includes(field));
  const keys = shape.columns(shape.fields.filter((field) => identity.includes(field)));
  const updates = shape
    .columns(read.filter((field) => !identity.includes(field)))
    .map((column) => `${column} = excluded.${column}`);
  const load = Object.entries(indexes).map(([name, [where, order]]) => [
    name,
    `select (
       select json_agg(record) from (
         select ${shape.selection(read)} from (
           select * from ${shape.table} where ${where} ${order ? `order by ${order}` : ""} limit gap.most
         ) stored
       ) record
     ) as records
     from rows from (json_to_recordset($1::text::json) as (key text, subkey text, most int)) with ordinality gap (key, subkey, most, position)
     order by gap.position`,
  ]);
  return {
    table,
    load: Object.fromEntries(load),
    insert: shape.insertion(),
    upsert: `${shape.insertion()} on conflict (${keys}) do ${updates.length > 0 ? `update set ${[...updates, touch ?? []].flat()}` : "nothing"}`,
    // A planner that takes the table for empty would read all of it to join it.
    remove: churns
      ? `delete from ${shape.table} where ctid = any(array(
           select (select ctid from ${shape.table} where (${keys}) = (${keys.map((key) => `given.${key}`)}))
           from (${shape.given(identity)}) given))`
      : `delete from ${shape.table} where (${keys}) in (${shape.given(identity)})`,
  };
}

/** Loads the gaps, and the chains that start in them. Returns about how many rows that took. */
export async function loadMissing(sql: Queryable, ledger: Ledger, gaps: MissingRange[]): Promise<number> {
  const missing = loading(sql, gaps);
  const chains = findingChains(sql, gaps);
  const results: Row[][] = await sql.batch(chains ? [...missing.queries, chains] : missing.queries);
  const rows = missing.fill(ledger, results);
  const links = chains ? (results.at(-1) as ChainLink[]) : [];
  if (links.length === 0) return rows;
  const chained = loading(sql, rangesOf(links));
  return rows + chained.fill(ledger, await sql.batch(chained.queries));
}

interface Loading {
  queries: PendingQuery<Row[]>[];
  /** Returns how many rows it took, counting one more for each gap. */
  fill(ledger: Ledger, results: Row[][]): number;
}

function loading(sql: Queryable, gaps: Iterable<MissingRange>): Loading {
  const byStatement = new Map<string, MissingRange[]>();
  for (const gap of gaps) {
    const statement = STATEMENTS.get(gap.table)?.load[gap.index] as string;
    const same = byStatement.get(statement);
    if (same) same.push(gap);
    else byStatement.set(statement, [gap]);
  }
  const wanted = ({ key, subkey, limit }: MissingRange): object => ({
    key,
    subkey,
    most: Number.isFinite(limit) ? limit : null,
  });
  return {
    queries: [...byStatement].map(([statement, same]) => prepared(sql, statement, JSON.stringify(same.map(wanted)))),
    fill(ledger, results) {
      let rows = 0;
      [...byStatement.values()].forEach((same, query) => {
        same.forEach((gap, position) => {
          const records = results[query]?.[position]?.records ?? [];
          ledger[gap.table as TableName].fill(gap, records);
          rows += records.length + 1;
        });
      });
      return rows;
    },
  };
}

export function writing(sql: Queryable, changes: Change[], appended: Appended): PendingQuery<Row[]>[] {
  const queries: PendingQuery<Row[]>[] = [];
  for (const [name, rows] of netChanges(changes)) {
    const { table, insert, upsert, remove } = STATEMENTS.get(name) as Statements;
    const write = (statement: string, kinds: Change["kind"][], fields?: string[]): void => {
      const some = [...rows.keys()].filter((row) => kinds.includes(rows.get(row) as Change["kind"]));
      if (some.length > 0) queries.push(prepared(sql, statement, table.shape.encode(some as AnyRow[], fields)));
    };
    write(remove, ["delete"], table.identity);
    // Updates go first, since an old run may give up a firing that a new one takes.
    write(upsert, table.numbered ? ["update"] : ["update", "insert"]);
    if (table.numbered) write(insert, ["insert"]);
  }
  for (const [name, records] of Object.entries(appended)) {
    const shape = APPENDED[name as keyof Appended] as unknown as Shape<object>;
    if (records.length > 0) queries.push(prepared(sql, shape.insertion(), shape.encode(records)));
  }
  return queries;
}

/** By table, what became of each row in the end. A row that was inserted and then updated is still new. */
function netChanges(changes: Change[]): Map<string, Map<object, Change["kind"]>> {
  const tables = new Map<string, Map<object, Change["kind"]>>();
  for (const { table, row, kind } of changes) {
    const rows = tables.get(table) ?? new Map<object, Change["kind"]>();
    tables.set(table, rows);
    if (kind !== "update" || !rows.has(row)) rows.set(row, kind);
  }
  return tables;
}

/** Lets go of the large values that are written once and never loaded. */
export function dropUnread(changes: Change[]): void {
  for (const { table, row } of changes)
    for (const field of STATEMENTS.get(table)?.table.unread ?? []) Reflect.set(row, field, undefined);
}
