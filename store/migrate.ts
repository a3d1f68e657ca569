import type { Sql } from "postgres";
import { Refusal } from "../rules/refusal.ts";
import { LOCKS } from "./locks.ts";
import { initial } from "./migrations/001-initial.ts";

/** Migration n is at index n - 1. A released one never changes. */
export const MIGRATIONS: readonly string[] = [initial];

/** Brings the schema up to date in one transaction. Processes that start together take turns. */
export async function migrate(sql: Sql, migrations = MIGRATIONS): Promise<void> {
  await sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(${LOCKS.migrations}::int, 0)`;
    const [ours] = await tx`select to_regclass('tidegate.migrations') is not null as present`;
    if (!ours?.present) {
      await tx`
        create schema if not exists tidegate;
        create table tidegate.migrations (version int primary key, applied_at timestamptz not null default now())
      `.simple();
    }
    const [applied] = await tx`select coalesce(max(version), 0) as version from tidegate.migrations`;
    const version: number = applied?.version;
    if (version > migrations.length) {
      throw new Refusal(
        "conflict",
        `The database has schema ${version}, and this Tidegate knows only up to ${migrations.length}.`,
        {
          fix: "Upgrade Tidegate.",
        },
      );
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < version) continue;
      await tx.unsafe(migration).simple();
      await tx`insert into tidegate.migrations (version) values (${index + 1})`;
    }
  });
}
