import type { Sql } from "postgres";
import type { Catalog } from "../rules/catalog.ts";
import type { Manifest } from "../rules/manifest.ts";
import type { Refusal } from "../rules/refusal.ts";
import { type Clock, CommitQueue, type Opened, opening, type Work } from "./commit-queue.ts";
import { connect, withDatabase } from "./connect.ts";
import { CatalogCache, manifestAt, VERSIONS, type Versions } from "./declarations.ts";
import { migrate } from "./migrate.ts";
import { asOutage } from "./outage.ts";
import { emptyLedger, play, type Transition } from "./play.ts";

/** A network that goes silent would otherwise hold a query, and its project's queue, until TCP gives up. */
const LONGEST_QUERY_SECONDS = 90;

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
    await withDatabase(databaseUrl, migrate);
    return new Store(connect(databaseUrl, { max: poolSize, query_timeout: LONGEST_QUERY_SECONDS }), clock);
  }

  /** Resolves once a newer Tidegate has migrated the database. From then on this process can do nothing. */
  get outdated(): Promise<Refusal> {
    return this.#cache.outdated;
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
      const [versions] = await this.sql<[Versions]>`select ${this.sql.unsafe(VERSIONS)}`;
      await this.#cache.follow(this.sql, versions);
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
    const outcomes = await this.sql
      .begin("isolation level repeatable read read only", async (sql) => {
        const [state] = await opening(sql, null);
        const { now } = state as Opened;
        await this.#cache.follow(sql, state as Opened);
        return play(sql, emptyLedger(this.#cache.catalog), this.#clock?.() ?? now, [transition]);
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
