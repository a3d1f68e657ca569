import { z } from "zod";
import { type ClientSource, type Database, envNameSchema } from "../../extend.ts";
import { mysqlDatabase } from "./mysql/database.ts";
import { postgresDatabase } from "./postgres/database.ts";

/** What `connection` takes. */
export interface ConnectionOptions {
  /** `"mysql"` is also MariaDB. Any other kind is a value made by `defineDatabase`. */
  kind: "postgres" | "mysql" | Database;
  /** The worker's variable that holds the URL. */
  urlFrom: string;
  /** How many nodes of one worker may use the database at once. Default 8. */
  concurrency?: number;
}

/** A declared database, for SQL and sync nodes and `context.db` to use. */
export interface Connection extends Required<ConnectionOptions>, ClientSource {
  name: string;
}

const BUILT_IN = { postgres: postgresDatabase, mysql: mysqlDatabase };

export function databaseOf({ kind }: Connection): Database {
  return typeof kind === "string" ? BUILT_IN[kind] : kind;
}

function isKind(kind: unknown): boolean {
  if (typeof kind === "string") return Object.hasOwn(BUILT_IN, kind);
  const { load, dialect, urlPrefixes } = Object(kind);
  return typeof load === "function" && dialect?.quoted instanceof RegExp && Array.isArray(urlPrefixes);
}

/** For a kind of node: the schema of an option that is a connection. Use that with `withTransaction`. */
export const connectionSchema: z.ZodType<Connection, Connection> = z.strictObject(
  {
    name: z.string().min(1).max(60),
    kind: z
      .custom<Connection["kind"]>(
        isKind,
        'is not "postgres", "mysql" (which is also MariaDB) or a database made by defineDatabase().',
      )
      .superRefine((kind, context) => {
        const missing = typeof kind === "string" ? undefined : kind.missingPeers?.();
        if (missing) context.addIssue(`cannot be used: ${missing}`);
      }),
    urlFrom: envNameSchema,
    concurrency: z.int().min(1).max(1000),
  },
  {
    error: ({ code }) => (code === "invalid_type" ? "is not a connection. Declare one with connection()." : undefined),
  },
);

/** For a kind of node: a connection as its `source` shows it, such as `dw (postgres, from DW_URL)`. */
export function connectionInWords(connection: Connection): string {
  return `${connection.name} (${databaseOf(connection).name}, from ${connection.urlFrom})`;
}
