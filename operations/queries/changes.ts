// Follows the database for all of a process's listeners with one set of queries a second, and none without listeners.
import type { Catalog, Event } from "../../rules/catalog/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Run } from "../../rules/ledger/records.ts";
import { newestAuditEntry } from "../../store/queries/history.ts";
import { runsChangedWithin } from "../../store/queries/runs.ts";
import type { Services } from "../runtime/services.ts";
import { EventChanges } from "./event-changes.ts";

const EVERY_MS = 1000;
/** A row shows only when its transaction commits, which is some time after its `changed_at`. */
const OVERLAP_MS = 10_000;
const MAX_RUNS = 500;

export interface Changed {
  catalog: Catalog;
  runs: Run[];
  moreRuns: boolean;
  events: Event[];
  audit: boolean;
  deploy: boolean;
}

interface Seen {
  at: number;
  runs: Map<string, number>;
  audit: string;
  revision: number;
}

export class ChangeFeed {
  readonly #services: Services;
  readonly #events = new EventChanges();
  #seen: Seen | undefined;
  #next: Promise<Changed> | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Whatever changes after this has resolved is reported by `next`. */
  async start(): Promise<void> {
    if (!this.#next) this.#next = this.#read();
    else if (this.#seen) return;
    await this.#next;
  }

  /** What changed in the coming second. */
  next(): Promise<Changed> {
    this.#next ??= new Promise((resolve) => setTimeout(resolve, EVERY_MS).unref()).then(() => this.#read());
    return this.#next;
  }

  async #read(): Promise<Changed> {
    const { store } = this.#services;
    const [before, at] = [this.#seen, performance.now()];
    try {
      const [catalog, audit, rows] = await Promise.all([
        store.catalog(),
        newestAuditEntry(store.sql),
        runsChangedWithin(store.sql, OVERLAP_MS + at - (before?.at ?? at), MAX_RUNS),
      ]);
      const events = await this.#events.read(store.sql, catalog);
      const { revision } = store;
      this.#seen = { at, audit, revision, runs: new Map(rows.map((run) => [runId(run), run.changedAt])) };
      const runs = rows.filter((run) => before?.runs.get(runId(run)) !== run.changedAt);
      const moreRuns = runs.length === MAX_RUNS;
      return { catalog, runs, moreRuns, events, audit: audit !== before?.audit, deploy: revision !== before?.revision };
    } finally {
      this.#next = undefined;
    }
  }
}
