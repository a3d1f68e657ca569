import postgres, { type Sql } from "postgres";
import { preferringTls } from "../rules/postgres-url.ts";
import { Refusal } from "../rules/refusal.ts";
import { asOutage } from "./outage.ts";

export function connect(databaseUrl: string, limits: { max: number; query_timeout?: number; prepare?: false }): Sql {
  if (!/^postgres(ql)?:\/\//.test(databaseUrl)) {
    throw new Refusal("invalid", "DATABASE_URL is not a PostgreSQL URL.", {
      fix: "Write it as postgres://user:password@host:5432/database.",
    });
  }
  return postgres(preferringTls(databaseUrl, process.env), {
    ...limits,
    connect_timeout: 5,
    // After a network has gone silent, each dead connection that is still in the pool costs one query its timeout.
    idle_timeout: 30,
    // The driver's own pause between reconnections grows to 20 s, and every request would wait it out.
    backoff: () => 0.2,
    onnotice: () => {},
    connection: { application_name: "tidegate" },
  });
}

/** Uses one connection, with no limit on how long a query takes, and says what to check if it fails. */
export async function withDatabase<Result>(databaseUrl: string, use: (sql: Sql) => Promise<Result>): Promise<Result> {
  const sql = connect(databaseUrl, { max: 1, prepare: false });
  try {
    return await use(sql);
  } catch (caught) {
    const error = asOutage(caught);
    if (error instanceof Refusal) throw error;
    throw new Refusal("unavailable", `PostgreSQL refused Tidegate: ${(error as Error).message}`, {
      fix: "Check the user, password, database and sslmode in DATABASE_URL.",
    });
  } finally {
    await sql.end({ timeout: 1 });
  }
}
