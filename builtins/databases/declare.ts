import { type DatabaseClient, OPEN_CLIENT } from "../../extend.ts";
import type { Connection, ConnectionOptions } from "./connection.ts";

const DEFAULT_CONCURRENCY = 8;

/** Names a database. It is checked with each node that uses it, and opened only on a worker. */
export function connection(name: string, options: ConnectionOptions): Connection {
  return {
    name,
    ...options,
    concurrency: options?.concurrency ?? DEFAULT_CONCURRENCY,
    [OPEN_CLIENT](attempt): DatabaseClient {
      let opening: Promise<DatabaseClient> | undefined;
      const client = (): Promise<DatabaseClient> => {
        opening ??= import("./client.ts").then(({ openClient }) => openClient(this, attempt));
        return opening;
      };
      return {
        query: async (sql, values) => (await client()).query(sql, values),
        execute: async (sql, values) => (await client()).execute(sql, values),
        transaction: async (use) => (await client()).transaction(use),
      };
    },
  };
}
