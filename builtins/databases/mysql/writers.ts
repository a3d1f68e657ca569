import { setTimeout as sleep } from "node:timers/promises";
import { allRows, type DriverSession } from "../../../extend.ts";

const NEEDS_PRIVILEGE = 1227;
/** InnoDB gives its last list again until nobody has asked for a tenth of a second. */
const CACHE_MS = 110;

/** InnoDB does not say which tables they write to, and shows them only to an account with PROCESS. */
export async function openWriters(session: DriverSession): Promise<string[]> {
  await sleep(CACHE_MS);
  try {
    const rows = await allRows(session, "select trx_id from information_schema.innodb_trx where trx_rows_modified > 0");
    return rows.map(([id]) => String(id));
  } catch (error) {
    if ((error as { errno?: number }).errno === NEEDS_PRIVILEGE) return [];
    throw error;
  }
}
