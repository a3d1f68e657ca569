import type { Sql } from "postgres";
import { schemaVersion } from "./migrate.ts";

export interface DatabaseHealth {
  version: string;
  schema: number;
  /** The settings that are off, and let a crash lose what was committed. */
  unsafe: string[];
}

export async function databaseHealth(sql: Sql): Promise<DatabaseHealth> {
  const [server] = await sql<[Omit<DatabaseHealth, "schema">]>`
    select split_part(current_setting('server_version'), ' ', 1) as version,
      array(select name from pg_settings where name in ('fsync', 'synchronous_commit') and setting = 'off') as unsafe`;
  return { ...server, schema: await schemaVersion(sql) };
}
