// Filling a ledger's gaps, and writing its changes: one round trip each, with one statement per index or table.
import type { PendingQuery, Row } from "postgres";
import type { Appended, Ledger } from "../rules/ledger/ledger.ts";
import type { Change, Gap } from "../rules/ledger/table.ts";
import { prepared, type Queryable, type Shape } from "./columns.ts";
import { APPENDED, type StoredTable, TABLES, type TableName } from "./ledger-tables.ts";

type AnyTable = StoredTable<Record<string, unknown>>;

const STATEMENTS = new Map(
  Object.entries(TABLES).map(([name, table]) => [name, statementsOf(table as unknown as AnyTable)]),
);

interface Statements {
  table: AnyTable;
  load: Record<string, string>;
  put: string;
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
    put: `${shape.insertion()} on conflict (${keys}) do ${updates.length > 0 ? `update set ${[...updates, touch ?? []].flat()}` : "nothing"}`,
    // A planner that takes the table for empty would read all of it to join it.
    remove: churns
      ? `delete from ${shape.table} where ctid = any(array(
           select (select ctid from ${shape.table} where (${keys}) = (${keys.map((key) => `given.${key}`)}))
           from (${shape.given(identity)}) given))`
      : `delete from ${shape.table} where (${keys}) in (${shape.given(identity)})`,
  };
}

export interface Loading {
  queries: PendingQuery<Row[]>[];
  /** Returns how many rows it took, counting one more for each gap. */
  fill(ledger: Ledger, results: Row[][]): number;
}

export function loading(sql: Queryable, gaps: Iterable<Gap>): Loading {
  const byStatement = new Map<string, Gap[]>();
  for (const gap of gaps) {
    const statement = STATEMENTS.get(gap.table)?.load[gap.index] as string;
    const same = byStatement.get(statement);
    if (same) same.push(gap);
    else byStatement.set(statement, [gap]);
  }
  const wanted = ({ key, subkey, limit }: Gap): object => ({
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
  const kept = new Map<string, Map<object, boolean>>();
  for (const { table, row, kind } of changes) {
    if (!kept.has(table)) kept.set(table, new Map());
    kept.get(table)?.set(row, kind !== "delete");
  }
  const queries: PendingQuery<Row[]>[] = [];
  for (const [name, rows] of kept) {
    const { table, put, remove } = STATEMENTS.get(name) as Statements;
    const which = (stays: boolean): Record<string, unknown>[] =>
      [...rows.keys()].filter((row) => rows.get(row) === stays) as Record<string, unknown>[];
    const [removed, stored] = [which(false), which(true)];
    if (removed.length > 0) queries.push(prepared(sql, remove, table.shape.encode(removed, table.identity)));
    if (stored.length > 0) queries.push(prepared(sql, put, table.shape.encode(stored)));
  }
  for (const [name, records] of Object.entries(appended)) {
    const shape = APPENDED[name as keyof Appended] as unknown as Shape<object>;
    if (records.length > 0) queries.push(prepared(sql, shape.insertion(), shape.encode(records)));
  }
  return queries;
}

/** Lets go of the large values that are written once and never loaded. */
export function dropUnread(changes: Change[]): void {
  for (const { table, row } of changes)
    for (const field of STATEMENTS.get(table)?.table.unread ?? []) Reflect.set(row, field, undefined);
}
