// Transitions of one project take turns under one lock, and those that wait together share a transaction.
import type { PendingQuery, Row, Sql, TransactionSql } from "postgres";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { Refusal } from "../rules/refusal.ts";
import type { CatalogCache } from "./declarations.ts";
import { writing } from "./ledger-io.ts";
import { LOCKS } from "./locks.ts";
import { asOutage } from "./outage.ts";
import { type Played, play, type Transition } from "./play.ts";

const LARGEST_BATCH = 500;
const MOST_WAITING = 5000;
/** A frozen process loses its locks after this long. It is far above the time that the largest deploy computes for. */
const LONGEST_IDLE = "30s";

export interface Work<Result> {
  /** The project whose facts it changes, or `null` for any. That waits for, and holds up, all other work. */
  project: string | null;
  transition: Transition<Result>;
  /** Further statements to commit with it. */
  alsoWrite?(sql: TransactionSql, result: Result, revision: number): PendingQuery<Row[]>[];
  /** Called for the first work of each transaction, once that is committed. */
  committed(ledger: Ledger): void;
}

interface Waiting extends Work<unknown> {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export type Clock = () => number;

/** Sets the transaction up for the ledger's queries, which all have an index, and reads the time and the newest deploy. */
export function opening(sql: TransactionSql): PendingQuery<{ now: number; revision: number }[]> {
  return sql`
    select
      floor(extract(epoch from clock_timestamp()) * 1000)::float8 as now,
      (select coalesce(max(id), 0) from tidegate.deploys) as revision,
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
    return new Promise((resolve, reject) => this.#enqueue({ ...work, resolve, reject } as Waiting));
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
    try {
      const played = await this.#sql.begin(async (sql): Promise<Played> => {
        const [, [state]] = await sql.batch([locking(sql, lock), opening(sql)]);
        const { now, revision } = state as { now: number; revision: number };
        await this.#cache.advanceTo(sql, revision);
        // Taken only now, so that all that came while the lock was awaited shares this transaction.
        const taken = take();
        batch = taken.filter((waiting) => this.#lockOf(waiting) === lock);
        for (const relinked of taken.filter((waiting) => this.#lockOf(waiting) !== lock)) this.#enqueue(relinked);

        const played = await play(
          sql,
          this.#cache.catalog,
          this.#clock?.() ?? now,
          batch.map(({ transition }) => transition),
        );
        const extra = played.outcomes.flatMap((outcome, index) =>
          outcome.status === "fulfilled" ? (batch?.[index]?.alsoWrite?.(sql, outcome.value, revision) ?? []) : [],
        );
        const queries = [...extra, ...writing(sql, played.changes, played.ledger.appended)];
        if (queries.length > 0) await sql.batch(queries);
        return played;
      });
      batch?.[0]?.committed(played.ledger);
      played.outcomes.forEach((outcome, index) => {
        if (outcome.status === "fulfilled") batch?.[index]?.resolve(outcome.value);
        else batch?.[index]?.reject(outcome.reason);
      });
    } catch (error) {
      const failed = batch ?? take();
      const outage = asOutage(error);
      // A value that PostgreSQL refuses must fail only the work that brought it.
      if (outage === error && failed.length > 1)
        for (const waiting of failed) await this.#commit(lock, () => [waiting]);
      else for (const { reject } of failed) reject(outage);
    }
  }
}

function locking(sql: TransactionSql, lock: string | null): PendingQuery<Row[]> {
  const limit = sql`set_config('idle_in_transaction_session_timeout', ${LONGEST_IDLE}, true)`;
  if (lock === null) return sql`select ${limit}, pg_advisory_xact_lock(${LOCKS.installation}::int, 0)`;
  return sql`
    select ${limit}, pg_advisory_xact_lock_shared(${LOCKS.installation}::int, 0),
      pg_advisory_xact_lock(${LOCKS.project}::int, hashtext(${lock}))`;
}
