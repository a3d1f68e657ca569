import type { Sql } from "postgres";
import { withDefaultParameter } from "../rules/postgres-url.ts";

/**
 * The URL to use for this connection's server. A pooler such as PgBouncer may give each transaction another backend,
 * which does not know the statements that were prepared on the last. All else that we set ends with its transaction.
 */
export async function urlSuitedToPooler(sql: Sql, databaseUrl: string): Promise<string> {
  const result = await sql`select pg_backend_pid() as pid, version() like '%emscripten%' as embedded`;
  // A pooler reports a made-up process id when a client connects. So does PGlite, which has one backend.
  const isPooled = result[0]?.pid !== result.state.pid && !result[0]?.embedded;
  return isPooled ? withDefaultParameter(databaseUrl, "prepare", "false") : databaseUrl;
}
