// DuckDB has no savepoints, and any error ends its transaction. So rows wait in a temporary table, from which those
// that the target would refuse are taken out first.
import type { DuckDBConnection } from "@duckdb/node-api";
import { allRows, type Cell, type DriverSession, type RowFault, type TableColumn } from "../../../extend.ts";
import { type DuckTable, quote } from "./tables.ts";

const TEXT_ROWS = "tidegate_text_rows";
const TYPED_ROWS = "temp.tidegate_typed_rows";
/** The row's place in its batch, and the first of its columns that cannot be cast. */
const [PLACE, UNFIT] = ['"tidegate place"', '"tidegate unfit"'];

export interface Batch {
  table: DuckTable;
  columns: TableColumn[];
  rows: Cell[][];
  key: string[] | undefined;
}

interface Rule {
  /** Holds for the rows that break it. */
  condition: string;
  reason: string;
}

export async function insertAccepted(
  session: DriverSession,
  connection: DuckDBConnection,
  batch: Batch,
): Promise<Map<number, RowFault>> {
  const { table, columns, rows, key } = batch;
  await stage(session, connection, batch);
  const refused = new Map<number, RowFault>();
  const takeOut = async (condition: string): Promise<[number, number][]> =>
    (await allRows(
      session,
      `delete from ${TYPED_ROWS} as new where ${condition} returning ${PLACE}, ${UNFIT}`,
    )) as never;
  for (const [place, at] of await takeOut(`${UNFIT} is not null`)) {
    const { name, type } = columns[at] as TableColumn;
    const value = JSON.stringify(rows[place]?.[at]?.slice(0, 80));
    refused.set(place, { category: `${name}: does not fit ${type}`, reason: `${name}: ${value} does not fit ${type}` });
  }
  for (const { condition, reason } of rulesOf(batch)) {
    for (const [place] of await takeOut(condition)) refused.set(place, { category: reason, reason });
  }
  const names = columns.map(({ name }) => quote(name));
  const updates = names.filter((name) => !key?.map(quote).includes(name)).map((name) => `${name} = excluded.${name}`);
  const action = updates.length > 0 ? `update set ${updates}` : "nothing";
  const onConflict = key ? `on conflict (${key.map(quote)}) do ${action}` : "";
  await session.run(
    `insert into ${table.sqlName} (${names}) select ${names} from ${TYPED_ROWS} order by ${PLACE} ${onConflict}`,
  );
  return refused;
}

async function stage(session: DriverSession, connection: DuckDBConnection, { columns, rows }: Batch): Promise<void> {
  await session.run(
    `create or replace temp table ${TEXT_ROWS} (place integer, ${columns.map((_, at) => `c${at} varchar`)})`,
  );
  const appender = await connection.createAppender(TEXT_ROWS, "main", "temp");
  try {
    for (const [place, cells] of rows.entries()) {
      appender.appendInteger(place);
      for (const cell of cells) {
        if (cell === null) appender.appendNull();
        else appender.appendVarchar(cell);
      }
      appender.endRow();
    }
    appender.flushSync();
  } finally {
    appender.closeSync();
  }
  // Unlike try_cast, this does not turn a list's unfit element into NULL.
  const casts = columns.map((column, at) => `try(${castOf(`c${at}`, column)}) as v${at}`);
  const unfit = columns.map((_, at) => `when c${at} is not null and v${at} is null then ${at}`).join(" ");
  await session.run(`create or replace temp table ${TYPED_ROWS} as
    select place as ${PLACE}, case ${unfit} end as ${UNFIT}, ${columns.map(({ name }, at) => `v${at} as ${quote(name)}`)}
    from (select *, ${casts} from temp.${TEXT_ROWS})`);
}

function castOf(text: string, { kind, type }: TableColumn): string {
  if (kind === "binary") return `unhex(${text}[3:])`;
  if (kind === "json") return `${text}::json::${type}`;
  if (kind !== "date" && kind !== "timestamp" && kind !== "instant") return `${text}::${type}`;
  return `regexp_replace(${text}, '^([0-9-]+)T?(.*) BC$', '\\1 (BC) \\2')::${type}`;
}

function rulesOf({ table, columns, key }: Batch): Rule[] {
  const areGiven = (names: string[]): boolean => names.every((name) => columns.some((column) => column.name === name));
  const required = columns
    .filter(({ isRequired }) => isRequired)
    .map(({ name }) => ({
      condition: `${quote(name)} is null`,
      reason: `${name}: has no value, and the column is NOT NULL`,
    }));
  const checks = table.checks
    .filter((check) => areGiven(check.columns))
    .map(({ condition }) => ({ condition: `not (${condition})`, reason: `it fails the check ${condition}` }));
  const upserted = key?.map((name) => `old.${quote(name)} = new.${quote(name)}`).join(" and ");
  const isUpserted = (names: string[]): boolean =>
    names.length === key?.length && names.every((name) => key.includes(name));
  const unique = table.keys
    .filter((names) => areGiven(names) && !isUpserted(names))
    .flatMap((names) => {
      const isSame = names.map((name) => `old.${quote(name)} = new.${quote(name)}`).join(" and ");
      const reason = `another row has the same ${names.join(", ")}`;
      const inTable = `exists (from ${table.sqlName} as old where ${isSame}${upserted ? ` and not (${upserted})` : ""})`;
      const inBatch = `exists (from ${TYPED_ROWS} as old where ${isSame} and old.${PLACE} < new.${PLACE})`;
      return [inTable, inBatch].map((condition) => ({ condition, reason }));
    });
  return [...required, ...checks, ...unique];
}
