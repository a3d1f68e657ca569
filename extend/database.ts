import { type Dialect, STANDARD_SQL } from "./dialect.ts";
import { loadWithPeers, missingPeers, type Peers } from "./peers.ts";
import type { DriverSession } from "./session.ts";

/** The module that a database's `load` imports. */
export interface DatabaseDriver {
  /** Connects. The URL is a secret, which Tidegate redacts from whatever is thrown or logged. */
  open(url: string): Promise<DriverSession>;
}

/** What `defineDatabase` takes. */
export interface DatabaseDefinition {
  /** Shown in `diff`, in the console and in errors. */
  name: string;
  /** What its URLs start with, such as `postgres://`. A worker refuses any other before it loads the driver. */
  urlPrefixes: string[];
  /** Shown when a URL is refused, such as `postgres://USER:PASSWORD@HOST:PORT/DATABASE`. */
  urlExample: string;
  /** Where its SQL differs from the standard. */
  dialect?: Partial<Dialect>;
  /** Packages that users install themselves. `check` names any that is missing. */
  peers?: Peers;
  /** Imports the driver. Only a worker that runs a node calls it. */
  load(): Promise<DatabaseDriver>;
}

/** A kind of database, to give as the `kind` of a `connection`. */
export interface Database extends DatabaseDefinition {
  dialect: Dialect;
  /** Which of its `peers` are not installed, and the fix. */
  missingPeers?(): string | undefined;
}

/**
 * Defines a kind of database, which SQL nodes can run scripts in and syncs can read and load.
 *
 * @example
 * ```ts
 * export const sqlite = defineDatabase({
 *   name: "sqlite",
 *   urlPrefixes: ["sqlite:"],
 *   urlExample: "sqlite:PATH",
 *   load: () => import("./driver.ts"),
 * });
 * const shop = connection("shop", { kind: sqlite, urlFrom: "SHOP_URL" });
 * ```
 */
export function defineDatabase(definition: DatabaseDefinition): Database {
  const missing = (): string | undefined => missingPeers(`database "${definition.name}"`, definition.peers);
  return {
    ...definition,
    dialect: { ...STANDARD_SQL, ...definition.dialect },
    missingPeers: missing,
    load: loadWithPeers(missing, async () => definition.load()),
  };
}
