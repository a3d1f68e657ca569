// Runs transitions on a partly loaded ledger. If they read rows that are missing, it undoes them, loads the rows and
// runs them again, until none is missing.
import type { Catalog } from "../rules/catalog/catalog.ts";
import { type Appended, Ledger, Overloaded } from "../rules/ledger/ledger.ts";
import { assertUnderLock } from "../rules/ledger/ownership.ts";
import type { Change, Journal } from "../rules/ledger/table.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Queryable } from "./columns.ts";
import { loadMissing } from "./ledger-io.ts";

/** Each round runs the whole batch again, under its lock. Usual work takes under ten. */
export const MAX_ROUNDS = 1000;

/**
 * It may be run several times, so it must do nothing but read and write the ledger. `changes` lists its writes so far.
 * A long one may wait, only to give way to other requests. Nothing else uses its ledger meanwhile.
 */
export type Transition<Result> = (ledger: Ledger, changes: () => Change[]) => Result | Promise<Result>;

export interface PartialLedger {
  ledger: Ledger;
  journal: Journal;
  /** About how many it holds. */
  rows: number;
  /** How many times its last batch loaded rows and was run again. */
  rounds: number;
}

export function emptyLedger(catalog: Catalog): PartialLedger {
  const journal: Journal = { gaps: new Map(), changes: [] };
  return { ledger: new Ledger(catalog, 0, journal), journal, rows: 0, rounds: 0 };
}

/**
 * Gives each transition's outcome, and leaves their changes in the journal. One that threw has changed nothing.
 * They may change only the rows under `lock`. With `null`, any: all locks are held, or nothing will be written.
 */
export async function runTransitions(
  sql: Queryable,
  partial: PartialLedger,
  now: number,
  transitions: Transition<unknown>[],
  lock: string | null = null,
): Promise<PromiseSettledResult<unknown>[]> {
  const { ledger, journal } = partial;
  ledger.now = now;
  for (partial.rounds = 0; ; partial.rounds++) {
    const undoAll = checkpoint(partial);
    const run = partial.rounds < MAX_ROUNDS ? runOnce : runWithoutLoading;
    const outcomes: PromiseSettledResult<unknown>[] = [];
    for (const transition of transitions) outcomes.push(await run(partial, transition, lock));
    if (journal.gaps.size === 0) return outcomes;
    undoAll();
    await fillGaps(sql, partial);
  }
}

/** As `runTransitions`, for one whose changes will not be written. */
export async function runInspection<Result>(
  sql: Queryable,
  catalog: Catalog,
  now: number,
  inspection: Transition<Result>,
): Promise<PromiseSettledResult<Result>> {
  const partial = emptyLedger(catalog);
  const { ledger, journal } = partial;
  ledger.now = now;
  const undo = checkpoint(partial);
  const attempt = async (): Promise<Result> => inspection(ledger, () => journal.changes.slice());
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const [outcome] = await Promise.allSettled([attempt()]);
    if (!ledger.isIncomplete || (outcome.status === "rejected" && outcome.reason instanceof Overloaded)) return outcome;
    undo();
    await fillGaps(sql, partial);
  }
  return { status: "rejected", reason: tooManyRounds() };
}

async function fillGaps(sql: Queryable, partial: PartialLedger): Promise<void> {
  const gaps = [...partial.journal.gaps.values()];
  partial.journal.gaps.clear();
  partial.rows += await loadMissing(sql, partial.ledger, gaps);
}

async function runOnce(
  partial: PartialLedger,
  transition: Transition<unknown>,
  lock: string | null,
): Promise<PromiseSettledResult<unknown>> {
  const { ledger, journal } = partial;
  const undo = checkpoint(partial);
  const [firstChange, gapsBefore] = [journal.changes.length, journal.gaps.size];
  const changes = (): Change[] => journal.changes.slice(firstChange);
  try {
    const value = await transition(ledger, changes);
    if (lock !== null && !ledger.isIncomplete) assertUnderLock(ledger.catalog, lock, changes());
    return { status: "fulfilled", value };
  } catch (reason) {
    undo();
    // Any other refusal may have been caused by rows that are not loaded yet.
    if (reason instanceof Overloaded) journal.gaps = new Map([...journal.gaps].slice(0, gapsBefore));
    return { status: "rejected", reason };
  }
}

/** Once the rounds are used up, a transition that still lacks rows is refused, and the rest of its batch goes on. */
const runWithoutLoading: typeof runOnce = async (partial, transition, lock) => {
  const undo = checkpoint(partial);
  const outcome = await runOnce(partial, transition, lock);
  if (!partial.ledger.isIncomplete) return outcome;
  undo();
  partial.journal.gaps.clear();
  return { status: "rejected", reason: tooManyRounds() };
};

function tooManyRounds(): Refusal {
  return new Refusal("too-large", `That would take over ${MAX_ROUNDS} rounds of reading the database.`, {
    fix: "Act on fewer periods, or on one group of tasks, at a time.",
  });
}

/** Returns a function that puts the ledger back as it is now. */
function checkpoint({ ledger, journal }: PartialLedger): () => void {
  const { catalog } = ledger;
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
}
