// Transitions of one project take turns under one lock, and those that wait together share a transaction.
import type { PendingQuery, ReservedSql, Row, Sql } from "postgres";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { Refusal } from "../rules/refusal.ts";
import { prepared, type Queryable } from "./columns.ts";
import { type CatalogCache, VERSIONS, type Versions } from "./declarations.ts";
import { writing } from "./ledger-io.ts";
import { LOCKING_ISOLATION, locking } from "./locks.ts";
import { asOutage } from "./outage.ts";
import { play, type Transition } from "./play.ts";
import { WarmLedgers } from "./warm-ledgers.ts";

const LARGEST_BATCH = 500;
const MOST_WAITING = 5000;

export interface Work<Result> {
  /** The project whose facts it changes, or `null` for any. That waits for, and holds up, all other work. */
  project: string | null;
  transition: Transition<Result>;
  /** Further statements to commit with it. */
  alsoWrite?(sql: Queryable, result: Result, revision: number): PendingQuery<Row[]>[];
  /** Called for the first work of each transaction, once that is committed. */
  committed(ledger: Ledger): void;
}

interface Waiting extends Work<unknown> {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export type Clock = () => number;

export interface Opened extends Versions {
  now: number;
  /** The ledger that last wrote under the lock. */
  writer: string | null;
}

/** Sets the transaction up for the ledger's queries, which all have an index, and reads the time and the versions. */
export function opening(sql: Queryable, lock: string | null): PendingQuery<Opened[]> {
  return sql`
    select
      floor(extract(epoch from clock_timestamp()) * 1000)::float8 as now,
      ${sql.unsafe(VERSIONS)},
      (select writer from tidegate.writers where lock = ${lock}) as writer,
      set_config('enable_seqscan', 'off', true),
      set_config('enable_bitmapscan', 'off', true),
      set_config('jit', 'off', true),
      set_config('plan_cache_mode', 'force_generic_plan', true)`;
}

export class CommitQueue {
  readonly #sql: Sql;
  readonly #cache: CatalogCache;
  readonly #clock: Clock | undefined;
  /** By lock. A lock has an entry while its queue is being worked through. */
  readonly #queues = new Map<string | null, Waiting[]>();
  readonly #warm = new WarmLedgers();

  constructor(sql: Sql, cache: CatalogCache, clock: Clock | undefined) {
    this.#sql = sql;
    this.#cache = cache;
    this.#clock = clock;
  }

  submit<Result>(work: Work<Result>): Promise<Result> {
    if ((this.#queues.get(this.#lockOf(work))?.length ?? 0) >= MOST_WAITING) {
      return Promise.reject(
        new Refusal("busy", `More than ${MOST_WAITING} requests are waiting for the database.`, {
          fix: "Try again shortly.",
        }),
      );
    }
    const { project, transition, alsoWrite, committed } = work;
    return new Promise((resolve, reject) =>
      this.#enqueue({ project, transition, alsoWrite, committed, resolve, reject } as Waiting),
    );
  }

  /** Projects that wait for each other share a lock, so each sees the other's facts whole. */
  #lockOf({ project }: Pick<Work<unknown>, "project">): string | null {
    return project === null ? null : (this.#cache.catalog.projects.get(project)?.linked[0] ?? project);
  }

  #enqueue(waiting: Waiting): void {
    const lock = this.#lockOf(waiting);
    const queue = this.#queues.get(lock);
    if (queue) return void queue.push(waiting);
    this.#queues.set(lock, [waiting]);
    void this.#drain(lock);
  }

  async #drain(lock: string | null): Promise<void> {
    const queue = this.#queues.get(lock) as Waiting[];
    while (queue.length > 0) await this.#commit(lock, () => queue.splice(0, lock === null ? 1 : LARGEST_BATCH));
    this.#queues.delete(lock);
  }

  async #commit(lock: string | null, take: () => Waiting[]): Promise<void> {
    let batch: Waiting[] | undefined;
    let sql: ReservedSql | undefined;
    try {
      // The driver's own transactions spend a round trip each on BEGIN and COMMIT.
      sql = await this.#sql.reserve();
      const begin = prepared(sql, `begin ${LOCKING_ISOLATION}`);
      const [, , [state]] = await sql.batch([begin, locking(sql, lock), opening(sql, lock)]);
      const { now, revision, writer } = state as Opened;
      await this.#cache.follow(sql, state as Opened);
      // Taken only now, so that all that came while the lock was awaited shares this transaction.
      const taken = take();
      batch = taken.filter((waiting) => this.#lockOf(waiting) === lock);
      for (const relinked of taken.filter((waiting) => this.#lockOf(waiting) !== lock)) this.#enqueue(relinked);

      const warm = this.#warm.open(lock, writer, this.#cache.catalog);
      const transitions = batch.map(({ transition }) => transition);
      const outcomes = await play(sql, warm, this.#clock?.() ?? now, transitions);
      const extra = alsoWriting(sql, batch, outcomes, revision);
      const queries = [...extra, ...writing(sql, warm.journal.changes, warm.ledger.appended)];
      if (queries.length > 0) queries.push(...this.#warm.claiming(sql, lock, warm));
      await sql.batch([...queries, sql`commit`]);
      sql.release();

      batch[0]?.committed(warm.ledger);
      // The ledger knows nothing of what further statements did.
      if (warm.claimed && extra.length === 0) this.#warm.settle(warm);
      else this.#warm.drop(lock);
      outcomes.forEach((outcome, index) => {
        if (outcome.status === "fulfilled") batch?.[index]?.resolve(outcome.value);
        else batch?.[index]?.reject(outcome.reason);
      });
    } catch (error) {
      this.#warm.drop(lock);
      // If this fails too, releasing the connection closes it.
      await sql?.unsafe("rollback").catch(() => {});
      sql?.release();
      const failed = batch ?? take();
      const outage = asOutage(error);
      // A value that PostgreSQL refuses must fail only the work that brought it.
      if (!(outage instanceof Refusal) && failed.length > 1)
        for (const waiting of failed) await this.#commit(lock, () => [waiting]);
      else for (const { reject } of failed) reject(outage);
    }
  }
}

function alsoWriting(
  sql: Queryable,
  batch: Waiting[],
  outcomes: PromiseSettledResult<unknown>[],
  revision: number,
): PendingQuery<Row[]>[] {
  return outcomes.flatMap((outcome, index) =>
    outcome.status === "fulfilled" ? (batch[index]?.alsoWrite?.(sql, outcome.value, revision) ?? []) : [],
  );
}
