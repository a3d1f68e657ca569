// Which installation a database is, and whether `tidegate dev` may use it.
import type { Sql } from "postgres";
import { Refusal } from "../rules/refusal.ts";
import { migrate, schemaVersion } from "./migrate.ts";
import { KIND_BY_DEPLOYS } from "./migrations/002-installation.ts";

export type InstallationKind = "dev" | "production";

export interface Installation {
  id: string;
  kind: InstallationKind;
  /** Tells a restored or cloned database from its original, which has the same `id`. */
  copy: string;
}

/**
 * Who opens the database. `dev` refuses a production installation, and `adopting dev` makes it its own. A `server`
 * (`worker` or `serve`) makes it production. A `command` leaves the kind alone, unless there is none yet.
 */
export type Opener = "dev" | "adopting dev" | "server" | "command";

/** What a database of any schema says of itself. It changes nothing. */
export async function findInstallation(sql: Sql): Promise<{ schema: number; id?: string; kind?: InstallationKind }> {
  const schema = await schemaVersion(sql);
  if (schema === 0) return { schema };
  const [found] = await sql.unsafe(
    schema === 1 ? `select ${KIND_BY_DEPLOYS} as kind` : "select id, kind from tidegate.installation",
  );
  return { schema, id: found?.id, kind: found?.kind ?? undefined };
}

/** Migrates the database, and settles its kind. */
export async function openInstallation(sql: Sql, opener: Opener): Promise<Installation> {
  // This comes first, because a migration alone would stop production's older processes.
  if (opener === "dev" && (await findInstallation(sql)).kind === "production") throw notForDev(sql);
  await migrate(sql);
  const kind = opener === "dev" || opener === "adopting dev" ? "dev" : "production";
  const overrides = opener === "server" || opener === "adopting dev";
  await sql`update tidegate.installation set kind = ${kind} where kind is null or (${overrides} and kind <> ${kind})`;
  const [installation] = await sql<[Installation]>`
    select id, kind, (select oid from pg_database where datname = current_database()) || '.' || tableoid as copy
    from tidegate.installation`;
  if (opener === "dev" && installation.kind !== "dev") throw notForDev(sql);
  return installation;
}

/** The server and database of a connection, without its user or password. */
export function databaseAddress({ options: { host, port, database } }: Sql): string {
  return `${host.map((name, index) => `${name}:${port[index]}`).join(",")}/${database}`;
}

function notForDev(sql: Sql): Refusal {
  const address = databaseAddress(sql);
  return new Refusal(
    "conflict",
    `DATABASE_URL names ${address}, a production installation. \`tidegate dev\` would deploy over it and run its work.`,
    {
      fix: `Unset DATABASE_URL, or name an empty database. If this one is a copy for development, add --adopt ${address}.`,
    },
  );
}
