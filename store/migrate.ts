import type { Sql } from "postgres";
import { Refusal } from "../rules/refusal.ts";
import type { Queryable } from "./columns.ts";
import { LOCKING_ISOLATION, locking } from "./locks.ts";
import { initial } from "./migrations/001-initial.ts";
import { installation } from "./migrations/002-installation.ts";

/** Migration n is at index n - 1. A released one never changes. */
export const MIGRATIONS: readonly string[] = [initial, installation];

/** 0 for an empty database. */
export async function schemaVersion(sql: Queryable): Promise<number> {
  const [ours] = await sql`
    select exists(select from pg_tables where schemaname = 'tidegate' and tablename = 'migrations') as present`;
  if (!ours?.present) return 0;
  const [applied] = await sql`select coalesce(max(version), 0) as version from tidegate.migrations`;
  return applied?.version;
}

/** It is `unavailable`, so that senders try again and reach a process that has been upgraded. */
export function newerSchema(version: number, known = MIGRATIONS.length): Refusal {
  return new Refusal(
    "unavailable",
    `The database has schema ${version}, and this Tidegate knows only up to ${known}.`,
    {
      fix: "Upgrade Tidegate.",
    },
  );
}

/** Brings the schema up to date in one transaction. Processes that start together take turns. */
export async function migrate(sql: Sql, migrations = MIGRATIONS): Promise<void> {
  if ((await schemaVersion(sql)) === migrations.length) return;
  await sql.begin(LOCKING_ISOLATION, async (tx) => {
    // Under the lock of all projects, so that no older process commits while the tables change, or afterwards.
    await locking(tx, null);
    const version = await schemaVersion(tx);
    if (version > migrations.length) throw newerSchema(version, migrations.length);
    if (version === 0) {
      await tx`
        create schema if not exists tidegate;
        create table tidegate.migrations (version int primary key, applied_at timestamptz not null default now())
      `.simple();
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < version) continue;
      await tx.unsafe(migration).simple();
      await tx`insert into tidegate.migrations (version) values (${index + 1})`;
    }
  });
}
