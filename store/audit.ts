import type { AuditEntry } from "../rules/ledger/records.ts";
import { prepared, type Queryable } from "./columns.ts";
import { APPENDED } from "./ledger-tables.ts";

/** For a change that is made outside the ledger. */
export async function appendAudit(sql: Queryable, entry: AuditEntry): Promise<void> {
  await prepared(sql, APPENDED.audit.insertion(), APPENDED.audit.encode([entry]));
}
