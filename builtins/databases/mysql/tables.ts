import { allRows, bound, type DriverSession } from "../../../extend.ts";
import { HASH_COLUMN, HASHED_COLUMNS_INDEX } from "./key.ts";
import { limitsOfType } from "./limits.ts";
import { kindOfType } from "./types.ts";

export function quote(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

export async function findTable(session: DriverSession, path: string[]): ReturnType<DriverSession["findTable"]> {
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
  const hashed: string[] = [];
  for (const [, notUnique, index, , column] of await allRows(session, `show index from ${sqlName}`)) {
    if (index === HASHED_COLUMNS_INDEX) hashed.push(String(column));
    if (Number(notUnique) === 0) keys.set(index, [...(keys.get(index) ?? []), String(column)]);
  }
  if (keys.has(HASH_COLUMN) && hashed.length > 0) keys.set(HASH_COLUMN, hashed);
  // MariaDB lists JSON columns as LONGTEXT, and tells them apart only in a result.
  const result = await session.select({ parts: [`select * from ${sqlName} limit 0`], values: [] });
  for await (const _ of result.rows);
  const columns = (await allRows(session, `show columns from ${sqlName}`)).map(
    ([name, type, nullable, , initial, extra]) => ({
      name: String(name),
      type: String(type),
      kind: result.columns.some((c) => c.name === name && c.kind === "json") ? "json" : kindOfType(String(type)),
      hasDefault: initial !== null || /auto_increment/i.test(String(extra)),
      differsFromDefault: isConstant(initial, extra)
        ? `${quote(String(name))} <> default(${quote(String(name))})`
        : undefined,
      isGenerated: /(virtual|stored) generated/i.test(String(extra)),
      // MySQL adds my_row_id to a table without a primary key.
      isInvisible:
        /invisible/i.test(String(extra)) && !/(virtual|stored) generated/i.test(String(extra)) && name !== "my_row_id",
      isRequired: nullable === "NO",
      ...limitsOfType(String(type)),
    }),
  );
  const engineWithoutTransactions = transactions === "NO" ? engine : undefined;
  return { sqlName, sqlSchema: quote(schema), columns, keys: [...keys.values()], engineWithoutTransactions };
}

/** MySQL marks a default that is an expression. MariaDB only shows its text. */
function isConstant(initial: unknown, extra: unknown): boolean {
  return (
    initial !== null && !/default_generated/i.test(String(extra)) && !/[(`]|current_timestamp/i.test(String(initial))
  );
}
