// Transitions of one project take turns under one lock, and those that wait together share a transaction.
import type { PendingQuery, ReservedSql, Row, Sql } from "postgres";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { lockOf, OutsideLock } from "../rules/ledger/ownership.ts";
import { Refusal } from "../rules/refusal.ts";
import { prepared, type Queryable } from "./columns.ts";
import { type CatalogCache, VERSIONS, type Versions } from "./declarations.ts";
import { writing } from "./ledger-io.ts";
import { LOCKING_ISOLATION, locking } from "./locks.ts";
import { recordingRounds } from "./metrics.ts";
import { asOutage } from "./outage.ts";
import { runTransitions, type Transition } from "./run-transitions.ts";
import { WarmLedgers } from "./warm-ledgers.ts";

const MAX_BATCH_SIZE = 500;
const MAX_WAITING = 5000;

export interface Work<Result> {
  /** The project whose rows it changes. With `null` it may change any, so it locks all projects. */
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
  /** The id of the cached ledger that last wrote under this lock. */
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
    if ((this.#queues.get(this.#lockOf(work))?.length ?? 0) >= MAX_WAITING) {
      return Promise.reject(
        new Refusal("busy", `More than ${MAX_WAITING} requests are waiting for the database.`, {
          fix: "Try again shortly.",
        }),
      );
    }
    const { project, transition, alsoWrite, committed } = work;
    return new Promise((resolve, reject) =>
      this.#enqueue({ project, transition, alsoWrite, committed, resolve, reject } as Waiting),
    );
  }

  #lockOf({ project }: Pick<Work<unknown>, "project">): string | null {
    return project === null ? null : lockOf(this.#cache.catalog, project);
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
    while (queue.length > 0) await this.#commit(lock, () => queue.splice(0, lock === null ? 1 : MAX_BATCH_SIZE));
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
      // The batch is taken only now, so that all work that arrived while waiting for the lock shares this transaction.
      const taken = take();
      batch = taken.filter((waiting) => this.#lockOf(waiting) === lock);
      for (const relinked of taken.filter((waiting) => this.#lockOf(waiting) !== lock)) this.#enqueue(relinked);

      const warm = this.#warm.open(lock, writer, this.#cache.catalog);
      const transitions = batch.map(({ transition }) => transition);
      const outcomes = await runTransitions(sql, warm, this.#clock?.() ?? now, transitions, lock);
      const extra = alsoWriting(sql, batch, outcomes, revision);
      const queries = [...extra, ...writing(sql, warm.journal.changes, warm.ledger.appended)];
      if (queries.length > 0) queries.push(...this.#warm.claiming(sql, lock, warm));
      await sql.batch([...queries, ...recordingRounds(sql, lock, warm.rounds), sql`commit`]);
      sql.release();

      batch[0]?.committed(warm.ledger);
      // Extra statements may have changed rows that the cached ledger holds.
      if (warm.claimed && extra.length === 0) this.#warm.settle(warm);
      else this.#warm.drop(lock);
      for (const [index, outcome] of outcomes.entries()) this.#answer(batch[index] as Waiting, outcome);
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

  #answer(waiting: Waiting, outcome: PromiseSettledResult<unknown>): void {
    if (outcome.status === "fulfilled") waiting.resolve(outcome.value);
    // Old runs can still reach a project that a deploy has since unlinked. Such work needs the locks of all projects.
    else if (outcome.reason instanceof OutsideLock) this.#enqueue({ ...waiting, project: null });
    else waiting.reject(outcome.reason);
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
