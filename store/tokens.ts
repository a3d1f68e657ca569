import type { Sql } from "postgres";
import type { AuditEntry } from "../rules/ledger/records.ts";
import { appendAudit } from "./audit.ts";
import { prepared, Shape } from "./columns.ts";

export interface StoredToken {
  /** The hash of the token's secret. The secret itself is not stored. */
  hash: string;
  name: string;
  role: string;
  owner: string;
  projects: string[] | null;
  folders: string[] | null;
  events: string[] | null;
  expiresAt: number | null;
  createdBy: string;
  createdAt: number;
  revokedAt: number | null;
}

const TOKENS = new Shape<StoredToken>("tokens", {
  hash: "text",
  name: "text",
  role: "text",
  owner: "text",
  projects: "json",
  folders: "json",
  events: "json",
  expiresAt: "time",
  createdBy: "text",
  createdAt: "time",
  revokedAt: "time",
});
const SELECT = `select ${TOKENS.selection()} from tidegate.tokens`;

export async function tokenWithHash(sql: Sql, hash: string): Promise<StoredToken | undefined> {
  return (await prepared<StoredToken>(sql, `${SELECT} where hash = $1`, hash))[0];
}

export function allTokens(sql: Sql): Promise<StoredToken[]> {
  return prepared<StoredToken>(sql, SELECT);
}

/** `false` if a token that is not revoked has its name. */
export function insertToken(sql: Sql, token: StoredToken, entry: AuditEntry): Promise<boolean> {
  return sql.begin(async (tx) => {
    const { count } = await prepared(tx, `${TOKENS.insertion()} on conflict do nothing`, TOKENS.encode([token]));
    if (count > 0) await appendAudit(tx, entry);
    return count > 0;
  });
}

/** Gives the newest token of that name, whether this call revoked it or an earlier one did. */
export function markRevoked(sql: Sql, name: string, entry: AuditEntry): Promise<StoredToken | undefined> {
  return sql.begin(async (tx) => {
    const { count } = await tx`
      update tidegate.tokens set revoked_at = date_trunc('milliseconds', now()) where name = ${name} and revoked_at is null`;
    if (count > 0) await appendAudit(tx, entry);
    return (await prepared<StoredToken>(tx, `${SELECT} where name = $1 order by created_at desc limit 1`, name))[0];
  });
}
