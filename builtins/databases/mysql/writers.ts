import { allRows, type DriverSession } from "../../../extend.ts";

const NEEDS_PRIVILEGE = 1227;

/** InnoDB does not say which tables they write to, and shows them only to an account with PROCESS. */
export async function openWriters(session: DriverSession): Promise<string[]> {
  try {
    const rows = await allRows(session, "select trx_id from information_schema.innodb_trx where trx_rows_modified > 0");
    return rows.map(([id]) => String(id));
  } catch (error) {
    if ((error as { errno?: number }).errno === NEEDS_PRIVILEGE) return [];
    throw error;
  }
}
