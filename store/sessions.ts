import type { Sql } from "postgres";
import { prepared, Shape } from "./columns.ts";

export interface StoredSession {
  /** The hash of the session's secret. The secret itself is not stored. */
  hash: string;
  name: string;
  groups: string[];
  /** The provider's tokens, encrypted with the session's secret. */
  sealed: string;
  /** When the provider must be asked about the person again. */
  checkAt: number;
  expiresAt: number;
}

const SESSIONS = new Shape<StoredSession>("sessions", {
  hash: "text",
  name: "text",
  groups: "json",
  sealed: "text",
  checkAt: "time",
  expiresAt: "time",
});

export async function sessionWithHash(sql: Sql, hash: string): Promise<StoredSession | undefined> {
  const text = `select ${SESSIONS.selection()} from tidegate.sessions where hash = $1`;
  return (await prepared<StoredSession>(sql, text, hash))[0];
}

/** It also removes those that expired over a day ago. Until then, their holders are told that they expired. */
export async function insertSession(sql: Sql, session: StoredSession): Promise<void> {
  await sql`delete from tidegate.sessions where expires_at < now() - interval '1 day'`;
  await prepared(sql, SESSIONS.insertion(), SESSIONS.encode([session]));
}

export async function deleteSession(sql: Sql, hash: string): Promise<StoredSession | undefined> {
  const text = `delete from tidegate.sessions where hash = $1 returning ${SESSIONS.selection()}`;
  return (await prepared<StoredSession>(sql, text, hash))[0];
}

/** `false` if another request is checking the session, or has changed it since it was read. */
export async function claimCheck(sql: Sql, { hash, sealed }: StoredSession, forMs: number): Promise<boolean> {
  const { count } = await sql`
    update tidegate.sessions set claimed_until = now() + ${forMs}::float8 * interval '1 ms'
    where hash = ${hash} and sealed = ${sealed} and (claimed_until is null or claimed_until < now())`;
  return count > 0;
}

/** Stores what a check found, and ends its claim. A session that was ended meanwhile stays ended. */
export async function finishCheck(sql: Sql, session: StoredSession): Promise<void> {
  const text = `
    update tidegate.sessions s set groups = g.groups, sealed = g.sealed, check_at = g.check_at, claimed_until = null
    from (${SESSIONS.given()}) g where s.hash = g.hash`;
  await prepared(sql, text, SESSIONS.encode([session]));
}
