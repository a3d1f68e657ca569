import type { NodeJob, NodeServices } from "../activities/nodes/contract.ts";

/** Bound to the `:name` placeholders of SQL, as a SQL node's `values` are. */
export type SqlValues = Record<string, string | number | boolean | bigint | object | null | undefined>;

/** Runs SQL. Of several statements, the last gives the result. */
export interface SqlRunner {
  /** Gives the rows, of which there may be 100,000. Big integers, decimals and times are text. `Row` is not checked. */
  query<Row = Record<string, unknown>>(sql: string, values?: SqlValues): Promise<Row[]>;
  /** Gives the number of rows changed. */
  execute(sql: string, values?: SqlValues): Promise<number>;
}

/** What `context.db(connection)` gives. Outside `transaction`, each call commits by itself. */
export interface DatabaseClient extends SqlRunner {
  /** Commits if `use` returns. Rolls back if it throws, if a statement in it fails, or if the node is stopped. */
  transaction<Result>(use: (transaction: SqlRunner) => Promise<Result>): Promise<Result>;
}

/** The method through which `context.db` gets a client, so that the core need not know any database. */
export const OPEN_CLIENT: unique symbol = Symbol.for("tidegate.openClient");

/** What `context.db` takes. `connection()` makes one. */
export interface ClientSource {
  name: string;
  /** Called once for each attempt at a node. */
  [OPEN_CLIENT]?(attempt: { job: NodeJob; services: NodeServices }): DatabaseClient;
}
