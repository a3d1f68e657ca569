import { z } from "zod";
import { envNameSchema } from "./computed.ts";

export interface ConnectionOptions {
  /** `mysql` is also MariaDB. */
  kind: "postgres" | "mysql";
  /** The worker's variable that holds the URL. */
  urlFrom: string;
  /** How many nodes of one worker may use the database at once. Default 8. */
  concurrency?: number;
}

export interface Connection extends Required<ConnectionOptions> {
  name: string;
}

const DEFAULT_CONCURRENCY = 8;

/** Names a database. It is checked with each node that uses it, and opened only on a worker. */
export function connection(name: string, options: ConnectionOptions): Connection {
  return { name, ...options, concurrency: options?.concurrency ?? DEFAULT_CONCURRENCY };
}

export const connectionSchema: z.ZodType<Connection> = z.strictObject(
  {
    name: z.string().min(1).max(60),
    kind: z.enum(["postgres", "mysql"]),
    urlFrom: envNameSchema,
    concurrency: z.int().min(1).max(1000),
  },
  {
    error: ({ code }) => (code === "invalid_type" ? "is not a connection. Declare one with connection()." : undefined),
  },
);

export function connectionInWords({ name, kind, urlFrom }: Connection): string {
  return `${name} (${kind}, from ${urlFrom})`;
}
