import postgres, { type Sql } from "postgres";
import type { Catalog } from "../rules/catalog.ts";
import type { Manifest } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import { type Clock, CommitQueue, opening, type Work } from "./commit-queue.ts";
import { CatalogCache, manifestAt } from "./declarations.ts";
import { migrate } from "./migrate.ts";
import { asOutage } from "./outage.ts";
import { play, type Transition } from "./play.ts";

export interface StoreOptions {
  databaseUrl: string;
  poolSize: number;
  /** In place of PostgreSQL's clock, which all processes otherwise share. */
  clock?: Clock | undefined;
}

export class Store {
  readonly sql: Sql;
  readonly #cache = new CatalogCache();
  readonly #queue: CommitQueue;
  readonly #clock: Clock | undefined;

  private constructor(sql: Sql, clock: Clock | undefined) {
    this.sql = sql;
    this.#clock = clock;
    this.#queue = new CommitQueue(sql, this.#cache, clock);
  }

  /** Connects, and brings the schema up to date. */
  static async open({ databaseUrl, poolSize, clock }: StoreOptions): Promise<Store> {
    if (!/^postgres(ql)?:\/\//.test(databaseUrl)) {
      throw new Refusal("invalid", "DATABASE_URL is not a PostgreSQL URL.", {
        fix: "Write it as postgres://user:password@host:5432/database.",
      });
    }
    const sql = postgres(databaseUrl, {
      max: poolSize,
      connect_timeout: 5,
      // The driver's own pause between reconnections grows to 20 s, and every request would wait it out.
      backoff: () => 0.2,
      onnotice: () => {},
      connection: { application_name: "tidegate" },
    });
    try {
      await migrate(sql);
    } catch (error) {
      await sql.end({ timeout: 0 });
      const refused = error instanceof postgres.PostgresError && asOutage(error) === error;
      throw refused
        ? new Refusal("unavailable", `PostgreSQL refused Tidegate: ${error.message}`, {
            fix: "Check the user, password and database in DATABASE_URL.",
          })
        : asOutage(error);
    }
    return new Store(sql, clock);
  }

  /** The newest deploy that this process has seen. */
  get revision(): number {
    return this.#cache.revision;
  }

  /** The catalog as this process last saw it. */
  get knownCatalog(): Catalog {
    return this.#cache.catalog;
  }

  async catalog(): Promise<Catalog> {
    try {
      const [newest] = await this.sql`select coalesce(max(id), 0) as revision from tidegate.deploys`;
      await this.#cache.advanceTo(this.sql, newest?.revision);
      return this.#cache.catalog;
    } catch (error) {
      throw asOutage(error);
    }
  }

  manifestAt(project: string, deploy: number): Promise<Manifest | undefined> {
    return manifestAt(this.sql, project, deploy);
  }

  commit<Result>(work: Work<Result>): Promise<Result> {
    return this.#queue.submit(work);
  }

  /** Runs a transition on a snapshot. It takes no lock and writes nothing. */
  async inspect<Result>(transition: Transition<Result>): Promise<Result> {
    const { outcomes } = await this.sql
      .begin("isolation level repeatable read read only", async (sql) => {
        const [state] = await opening(sql);
        const { now, revision } = state as { now: number; revision: number };
        await this.#cache.advanceTo(sql, revision);
        return play(sql, this.#cache.catalog, this.#clock?.() ?? now, [transition]);
      })
      .catch((error) => Promise.reject(asOutage(error)));
    const [outcome] = outcomes as [PromiseSettledResult<Result>];
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  close(): Promise<void> {
    return this.sql.end({ timeout: 5 });
  }
}
