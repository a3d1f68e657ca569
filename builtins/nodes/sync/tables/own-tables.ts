// Tables that Tidegate keeps beside a target, so that one transaction changes both.
import { Refusal, type Session, type Table } from "../../../../extend.ts";

/** `target` is only a name if the table is still to be created. */
export function ownTableName(session: Session, name: string, target: Table | string): string {
  if (typeof target !== "string") return `${target.sqlSchema}.${name}`;
  const schema = target.split(".").at(-2);
  return schema === undefined ? name : `${session.quote(schema)}.${name}`;
}

/** Call it outside a transaction: in MySQL, creating a table commits. */
export async function createOwnTable(
  session: Session,
  name: string,
  { columns, purpose, privileges }: { columns: string; purpose: string; privileges: string },
): Promise<void> {
  const exists = (): Promise<boolean> =>
    session.run(`select 1 from ${name} where false`).then(
      () => true,
      () => false,
    );
  // Asking first spares users who may not create tables; asking again forgives a race with another load.
  if (await exists()) return;
  const create = `create table if not exists ${name} (${columns}) ${session.dialect.tableOptions}`.trim();
  await session.run(create).catch(async (error: Error) => {
    if (await exists()) return;
    throw new Refusal("forbidden", `${purpose} in ${name}, which cannot be used: ${error.message}.`, {
      fix: `Have its owner grant ${privileges} on it, after running: ${create}`,
    });
  });
}
