// Runs transitions on a ledger that starts empty, loading what they turn out to read, until they read nothing more.
import type { Catalog } from "../rules/catalog.ts";
import { type Appended, Ledger } from "../rules/ledger/ledger.ts";
import type { Change, Journal } from "../rules/ledger/table.ts";
import type { Queryable } from "./columns.ts";
import { loading } from "./ledger-io.ts";

/** It may be run several times, so it must do nothing but read and write the ledger. `changes` lists its writes so far. */
export type Transition<Result> = (ledger: Ledger, changes: () => Change[]) => Result;

export interface Played {
  ledger: Ledger;
  changes: Change[];
  /** One for each transition. One that threw has changed nothing. */
  outcomes: PromiseSettledResult<unknown>[];
}

export async function play(
  sql: Queryable,
  catalog: Catalog,
  now: number,
  transitions: Transition<unknown>[],
): Promise<Played> {
  const journal: Journal = { gaps: new Map(), changes: [] };
  const ledger = new Ledger(catalog, now, journal);

  const checkpoint = (): (() => void) => {
    const lists = [ledger.effects, ...Object.values(ledger.appended as Record<keyof Appended, unknown[]>)];
    const lengths = lists.map(({ length }) => length);
    const changes = journal.changes.length;
    return () => {
      while (journal.changes.length > changes) journal.changes.pop()?.undo();
      lists.forEach((list, index) => {
        list.length = lengths[index] as number;
      });
      ledger.turns.clear();
      ledger.poolTurns.clear();
      ledger.catalog = catalog;
    };
  };

  for (;;) {
    const undoAll = checkpoint();
    const outcomes = transitions.map((transition): PromiseSettledResult<unknown> => {
      const undo = checkpoint();
      const first = journal.changes.length;
      try {
        return { status: "fulfilled", value: transition(ledger, () => journal.changes.slice(first)) };
      } catch (reason) {
        undo();
        return { status: "rejected", reason };
      }
    });
    if (journal.gaps.size === 0) return { ledger, changes: journal.changes, outcomes };
    undoAll();
    const { queries, fill } = loading(sql, journal.gaps.values());
    journal.gaps.clear();
    fill(ledger, await sql.batch(queries));
  }
}
