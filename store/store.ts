import type { Sql } from "postgres";
import type { Catalog } from "../rules/catalog/catalog.ts";
import type { Manifest } from "../rules/manifest.ts";
import type { Refusal } from "../rules/refusal.ts";
import { ZONE_RULES_VERSION } from "../rules/time/zone-rules.ts";
import { ADOPT_ZONE_RULES } from "./adopt-zone-rules.ts";
import { type Clock, CommitQueue, type Opened, opening, type Work } from "./commit-queue.ts";
import { connect, withDatabase } from "./connect.ts";
import { CatalogCache, manifestAt, VERSIONS, type Versions } from "./declarations.ts";
import { type Installation, type Opener, openInstallation } from "./installation.ts";
import { asOutage } from "./outage.ts";
import { urlSuitedToPooler } from "./pooler.ts";
import { runInspection, type Transition } from "./run-transitions.ts";
import { zoneRulesInUse } from "./zone-rules.ts";

/** A network that goes silent would otherwise hold a query, and its project's queue, until TCP gives up. */
const QUERY_TIMEOUT_SECONDS = 90;

export interface StoreOptions {
  databaseUrl: string;
  poolSize: number;
  opener?: Opener | undefined;
  /** In place of PostgreSQL's clock, which all processes otherwise share. */
  clock?: Clock | undefined;
}

export class Store {
  readonly sql: Sql;
  readonly installation: Installation;
  readonly #cache = new CatalogCache();
  readonly #queue: CommitQueue;
  readonly #clock: Clock | undefined;

  private constructor(sql: Sql, installation: Installation, clock: Clock | undefined) {
    this.sql = sql;
    this.installation = installation;
    this.#clock = clock;
    this.#queue = new CommitQueue(sql, this.#cache, clock);
  }

  /** Connects, and brings the schema and the zone rules up to date. */
  static async open({ databaseUrl, poolSize, opener = "command", clock }: StoreOptions): Promise<Store> {
    const { installation, url } = await withDatabase(databaseUrl, async (sql) => ({
      installation: await openInstallation(sql, opener),
      url: await urlSuitedToPooler(sql, databaseUrl),
    }));
    const store = new Store(connect(url, { max: poolSize, query_timeout: QUERY_TIMEOUT_SECONDS }), installation, clock);
    try {
      if ((await zoneRulesInUse(store.sql)) !== ZONE_RULES_VERSION) await store.commit(ADOPT_ZONE_RULES);
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** Resolves once a newer Tidegate has migrated the database, or brought newer zone rules. From then on this process can do nothing. */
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
  async inspect<Result>(inspection: Transition<Result>): Promise<Result> {
    const outcome = await this.sql
      .begin("isolation level repeatable read read only", async (sql) => {
        const [state] = await opening(sql, null);
        const { now } = state as Opened;
        await this.#cache.follow(sql, state as Opened);
        return runInspection(sql, this.#cache.catalog, this.#clock?.() ?? now, inspection);
      })
      .catch((error) => Promise.reject(asOutage(error)));
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  close(): Promise<void> {
    return this.sql.end({ timeout: 5 });
  }
}
