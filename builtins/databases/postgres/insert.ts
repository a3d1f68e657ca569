// For what COPY cannot do. All the rows are one bound value, and are parsed as COPY would parse them.
import {
  allRows,
  type Cell,
  type DriverSession,
  type Statement,
  type Table,
  type TableColumn,
} from "../../../extend.ts";
import { columnList, quote } from "./tables.ts";

/** SQL cannot raise an error, so a statement casts this text to a boolean. `rowFault` knows it. */
export const IDENTITY_DIFFERS =
  "the row with this key has another value in an identity column, which cannot be updated";

/** Gives the number of rows that the table took. */
export async function insertRows(
  session: DriverSession,
  table: Table,
  columns: TableColumn[],
  rows: Cell[][],
  key: string[] | undefined,
): Promise<number> {
  const cells = columns.map(({ type }, index) => `(cells->>${index})::${type}`).join(", ");
  const insert = `insert into ${table.sqlName} as stored (${columnList(columns)}) overriding system value`;
  const withRows = (before: string, after: string): Statement => ({
    parts: [`${before} jsonb_array_elements(`, `::jsonb) with ordinality as sent (cells, place) ${after}`],
    values: [JSON.stringify(rows)],
  });
  if (!key) return session.run(withRows(`${insert} select ${cells} from`, ""));

  const keyList = key.map(quote);
  const others = columns.filter(({ name }) => !key.includes(name));
  const updates = others.filter(({ isFixed }) => !isFixed).map(({ name }) => quote(name));
  const assignments = (from: string): string => updates.map((name) => `${name} = ${from}.${name}`).join(", ");
  const action = updates.length > 0 ? `update set ${assignments("excluded")}` : "nothing";
  const onConflict = `on conflict (${keyList}) do ${action}`;
  const isWhole = table.columns.every((column) => column.isGenerated || columns.includes(column));
  if (isWhole && updates.length > 0 && updates.length === others.length) {
    const count = await session.run(withRows(`${insert} select ${cells} from`, onConflict));
    return table.hasNoTriggers ? rows.length : count;
  }

  // ON CONFLICT checks the new row's constraints before it looks for the old row, so rows that exist are updated first.
  const sameKey = (alias: string): string => keyList.map((name) => `${alias}.${name} = given.${name}`).join(" and ");
  const returned = [...keyList.map((name) => `given.${name}`), ...identityGuards(others)];
  const matching =
    updates.length > 0
      ? `update ${table.sqlName} as stored set ${assignments("given")} from given where ${sameKey("stored")} returning ${returned}`
      : `select ${returned} from ${table.sqlName} as stored join given on ${sameKey("stored")}`;
  const keyCells = columns.flatMap(({ name, type }, index) =>
    key.includes(name) ? [`(cells->>${index})::${type}`] : [],
  );
  // A trigger may skip an update, and that row is not new.
  const known = table.hasNoTriggers ? "matched" : table.sqlName;
  const [[count] = []] = await allRows(
    session,
    withRows(
      `with given (${columnList(columns)}, tidegate_place) as (select distinct on (${keyCells}) ${cells}, place from`,
      `order by ${keyCells}, place desc),
      matched as materialized (${matching}),
      added as (${insert} select ${columnList(columns)} from given
        where not exists (select from ${known} as known where ${sameKey("known")})
        order by tidegate_place ${onConflict} returning 1)
      select (select count(matched) from matched) + (select count(*) from added)`,
    ),
  );
  return table.hasNoTriggers ? rows.length : Number(count);
}

function identityGuards(columns: TableColumn[]): string[] {
  return columns
    .filter(({ isFixed }) => isFixed)
    .map(
      ({ name }) =>
        `(case when stored.${quote(name)} = given.${quote(name)} then 't' else '${IDENTITY_DIFFERS}' end)::boolean`,
    );
}
