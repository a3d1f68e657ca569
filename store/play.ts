// Runs transitions on a ledger that holds only some rows, loading what they turn out to read, until they read nothing more.
import type { Catalog } from "../rules/catalog.ts";
import { type Appended, Ledger, Overloaded } from "../rules/ledger/ledger.ts";
import type { Change, Journal } from "../rules/ledger/table.ts";
import type { Queryable } from "./columns.ts";
import { loading } from "./ledger-io.ts";

/** It may be run several times, so it must do nothing but read and write the ledger. `changes` lists its writes so far. */
export type Transition<Result> = (ledger: Ledger, changes: () => Change[]) => Result;

export interface PartialLedger {
  ledger: Ledger;
  journal: Journal;
  /** About how many it holds. */
  rows: number;
}

export function emptyLedger(catalog: Catalog): PartialLedger {
  const journal: Journal = { gaps: new Map(), changes: [] };
  return { ledger: new Ledger(catalog, 0, journal), journal, rows: 0 };
}

/** Gives each transition's outcome, and leaves their changes in the journal. One that threw has changed nothing. */
export async function play(
  sql: Queryable,
  partial: PartialLedger,
  now: number,
  transitions: Transition<unknown>[],
): Promise<PromiseSettledResult<unknown>[]> {
  const { ledger, journal } = partial;
  const { catalog } = ledger;
  ledger.now = now;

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
      const [first, gaps] = [journal.changes.length, journal.gaps.size];
      try {
        return { status: "fulfilled", value: transition(ledger, () => journal.changes.slice(first)) };
      } catch (reason) {
        undo();
        // Any other refusal may only be for want of rows.
        if (reason instanceof Overloaded) journal.gaps = new Map([...journal.gaps].slice(0, gaps));
        return { status: "rejected", reason };
      }
    });
    if (journal.gaps.size === 0) return outcomes;
    undoAll();
    const { queries, fill } = loading(sql, journal.gaps.values());
    journal.gaps.clear();
    partial.rows += fill(ledger, await sql.batch(queries));
  }
}
