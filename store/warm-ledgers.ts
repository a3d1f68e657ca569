// A process keeps what it has loaded under a lock, for as long as nobody else writes under that lock.
// `tidegate.writers` names the ledger that wrote last, so a ledger that finds its own name there is current.
import { randomUUID } from "node:crypto";
import type { PendingQuery, Row } from "postgres";
import type { Catalog } from "../rules/catalog/catalog.ts";
import type { Queryable } from "./columns.ts";
import { dropUnread } from "./ledger-io.ts";
import { emptyLedger, type PartialLedger } from "./run-transitions.ts";

/** These limit a cached ledger's memory, and how long it can overlook a row that was changed by hand. */
const MAX_AGE_MS = 5000;
const MAX_ROWS = 50_000;

export interface WarmLedger extends PartialLedger {
  name: string;
  /** `tidegate.writers` names it, or will once the transaction commits. */
  claimed: boolean;
  expiry?: NodeJS.Timeout;
}

export class WarmLedgers {
  readonly #byLock = new Map<string | null, WarmLedger>();

  /** The ledger for a transaction that holds `lock`, and found `writer` named for it. */
  open(lock: string | null, writer: string | null, catalog: Catalog): WarmLedger {
    const kept = this.#byLock.get(lock);
    if (kept?.name === writer && kept.ledger.catalog === catalog && kept.rows < MAX_ROWS) return kept;
    this.drop(lock);
    const fresh: WarmLedger = { ...emptyLedger(catalog), name: randomUUID(), claimed: false };
    // Expiry does not affect a transaction that is under way: it goes on with the ledger that it has.
    fresh.expiry = setTimeout(() => this.drop(lock), MAX_AGE_MS).unref();
    this.#byLock.set(lock, fresh);
    return fresh;
  }

  /** Statements for every transaction that writes. They invalidate the cached ledgers of all other processes. */
  claiming(sql: Queryable, lock: string | null, warm: WarmLedger): PendingQuery<Row[]>[] {
    if (lock === null) return [sql`delete from tidegate.writers`];
    if (warm.claimed) return [];
    warm.claimed = true;
    return [
      sql`insert into tidegate.writers (lock, writer) values (${lock}, ${warm.name})
        on conflict (lock) do update set writer = excluded.writer`,
    ];
  }

  /** Call it after a commit. The ledger's changes then count as rows that were loaded. */
  settle(warm: WarmLedger): void {
    const { ledger, journal } = warm;
    dropUnread(journal.changes);
    warm.rows += journal.changes.length;
    journal.changes = [];
    ledger.effects = [];
    for (const records of Object.values(ledger.appended)) records.length = 0;
  }

  /** Call it when the ledger may no longer match the database. */
  drop(lock: string | null): void {
    clearTimeout(this.#byLock.get(lock)?.expiry);
    this.#byLock.delete(lock);
  }
}
