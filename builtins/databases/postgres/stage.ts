// COPY cannot update, so an upsert copies into a temporary table, and merges that.
import { allRows, bound, type DriverSession, type Table } from "../../../extend.ts";
import { columnList, quote } from "./tables.ts";

const STAGE = "pg_temp.tidegate_sent";

export async function stageUpsert(
  session: DriverSession,
  table: Table,
  key: string[],
): ReturnType<NonNullable<DriverSession["stageUpsert"]>> {
  const columns = table.columns.filter(({ isGenerated }) => !isGenerated);
  const others = columns.filter(({ name }) => !key.includes(name));
  if (!table.hasNoTriggers || others.length === 0 || others.some(({ isFixed }) => isFixed)) return undefined;
  if (others.length + key.length !== columns.length) return undefined;
  const [[isAllowed] = []] = await allRows(
    session,
    bound`select has_database_privilege(current_database(), 'temp') and has_table_privilege(${table.sqlName}::text, 'select')`,
  );
  if (!isAllowed) return undefined;
  const names = columnList(columns);
  await session.run(`create temp table ${STAGE} on commit drop as select ${names} from ${table.sqlName} with no data`);
  // NULL equals nothing, so such a row must be refused even where the table would take it.
  await session.run(`alter table ${STAGE} ${key.map((name) => `alter ${quote(name)} set not null`)}`);
  const updates = others.map(({ name }) => `${quote(name)} = excluded.${quote(name)}`);
  return {
    table: { ...table, sqlName: STAGE },
    async merge() {
      await session.run(`insert into ${table.sqlName} (${names}) overriding system value select ${names} from ${STAGE}
        on conflict (${key.map(quote)}) do update set ${updates}`);
      await session.run(`truncate ${STAGE}`);
    },
  };
}
