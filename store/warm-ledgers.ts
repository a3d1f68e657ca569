// A process keeps what it has loaded under a lock, for as long as nobody else writes under that lock.
// `tidegate.writers` names the ledger that wrote last, so a ledger that finds its own name there is current.
import { randomUUID } from "node:crypto";
import type { PendingQuery, Row } from "postgres";
import type { Catalog } from "../rules/catalog.ts";
import type { Queryable } from "./columns.ts";
import { dropUnread } from "./ledger-io.ts";
import { emptyLedger, type PartialLedger } from "./play.ts";

/** These bound its memory, and how long it can miss a row that was changed by hand. */
const LONGEST_LIFE_MS = 5000;
const MOST_ROWS = 50_000;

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
    if (kept?.name === writer && kept.ledger.catalog === catalog && kept.rows < MOST_ROWS) return kept;
    this.drop(lock);
    const fresh: WarmLedger = { ...emptyLedger(catalog), name: randomUUID(), claimed: false };
    // The timer holds no transaction up: one that is under way goes on with the ledger that it has.
    fresh.expiry = setTimeout(() => this.drop(lock), LONGEST_LIFE_MS).unref();
    this.#byLock.set(lock, fresh);
    return fresh;
  }

  /** Every transaction that writes commits these too, which outdates the ledgers of all other processes. */
  claiming(sql: Queryable, lock: string | null, warm: WarmLedger): PendingQuery<Row[]>[] {
    if (lock === null) return [sql`delete from tidegate.writers`];
    if (warm.claimed) return [];
    warm.claimed = true;
    return [
      sql`insert into tidegate.writers (lock, writer) values (${lock}, ${warm.name})
        on conflict (lock) do update set writer = excluded.writer`,
    ];
  }

  /** After a commit: it is as if its changes had been loaded. */
  settle(warm: WarmLedger): void {
    const { ledger, journal } = warm;
    dropUnread(journal.changes);
    warm.rows += journal.changes.length;
    journal.changes = [];
    ledger.effects = [];
    for (const records of Object.values(ledger.appended)) records.length = 0;
  }

  /** For when it may no longer be what is stored. */
  drop(lock: string | null): void {
    clearTimeout(this.#byLock.get(lock)?.expiry);
    this.#byLock.delete(lock);
  }
}
