import type { Sql } from "postgres";
import type { AuditEntry } from "../rules/ledger/records.ts";
import { appendAudit } from "./audit.ts";
import { prepared, Shape } from "./columns.ts";

export interface StoredGrant {
  id: string;
  /** Just one of `person` and `group` is set. */
  person: string | null;
  group: string | null;
  role: string;
  project: string | null;
  folder: string | null;
  plan: string | null;
  task: string | null;
  createdBy: string;
  createdAt: number;
}

const GRANTS = new Shape<StoredGrant>("grants", {
  id: "text",
  person: "text",
  group: "text",
  role: "text",
  project: "text",
  folder: "text",
  plan: "text",
  task: "text",
  createdBy: "text",
  createdAt: "time",
});
const SELECT = `select ${GRANTS.selection()} from tidegate.grants`;

export function allGrants(sql: Sql): Promise<StoredGrant[]> {
  return prepared<StoredGrant>(sql, SELECT);
}

export function grantsTo(sql: Sql, person: string, groups: readonly string[]): Promise<StoredGrant[]> {
  const theirs = `person = $1 or "group" = any(array(select jsonb_array_elements_text($2::text::jsonb)))`;
  return prepared<StoredGrant>(sql, `${SELECT} where ${theirs} order by id`, person, JSON.stringify(groups));
}

/** Gives the grant with that id, whether this call stored it or an earlier one did. */
export function insertGrant(sql: Sql, grant: StoredGrant, entry: AuditEntry): Promise<StoredGrant> {
  return sql.begin(async (tx) => {
    const { count } = await prepared(tx, `${GRANTS.insertion()} on conflict do nothing`, GRANTS.encode([grant]));
    if (count > 0) await appendAudit(tx, entry);
    return (await prepared<StoredGrant>(tx, `${SELECT} where id = $1`, grant.id))[0] ?? grant;
  });
}

export function deleteGrant(
  sql: Sql,
  id: string,
  entryFor: (grant: StoredGrant) => AuditEntry,
): Promise<StoredGrant | undefined> {
  return sql.begin(async (tx) => {
    const text = `delete from tidegate.grants where id = $1 returning ${GRANTS.selection()}`;
    const [grant] = await prepared<StoredGrant>(tx, text, id);
    if (grant) await appendAudit(tx, entryFor(grant));
    return grant;
  });
}
