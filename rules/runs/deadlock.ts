// A run keeps its slot while it waits for a run that it invoked, so runs can come to wait for each other in a circle.
// Each of those holds a slot that it cannot use, so one lends its slot to a queued run, and the circle opens.
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { holdersOf, ownPoolOf, slotsOf } from "./pools.ts";
import { runAheadInTask } from "./task-order.ts";
import { borrowersOf, lendSlot, runsSharingSlot, takeTurn } from "./turns.ts";

interface Pool {
  holders: Run[];
  slots: number;
}

/** What a run must have before it can end. */
interface Needs {
  /** Every one of these must end first. */
  runs: Run[];
  /** A slot of its task's `concurrency`. */
  ownPool?: Pool | undefined;
  /** A slot of its declared pool, or the one that it has borrowed. Only this can be lent. */
  pool?: Pool | undefined;
}

type Stuck = Map<Run, Needs>;

/** For a pool that may be full. It reads nothing more unless all of the pool's runs can invoke. */
export function breakDeadlockIn(ledger: Ledger, project: string, pool: string): void {
  const holders = holdersOf(ledger, project, pool);
  const [first] = holders;
  if (first && holders.every((run) => ledger.taskOf(run).spec.nodes.some(({ invokes }) => invokes)))
    breakDeadlock(ledger, first);
}

/** Lends slots until nothing that `start` waits for is in a circle. */
export function breakDeadlock(ledger: Ledger, start: Run): void {
  const helped = new Set<Run>();
  for (;;) {
    const stuck = stuckRuns(ledger, start);
    if (!stuck.has(start)) return;
    // A slot is of no use to a run that is also behind one that is stuck.
    const found = [...stuck].find(([run, needs]) => !helped.has(run) && !isBehindStuckRun(needs, stuck));
    if (!found) return;
    const [run, { pool }] = found;
    const waiting = (pool as Pool).holders
      .filter((holder) => stuck.has(holder))
      .map((holder) => userOfSlot(ledger, holder));
    lendSlot(ledger, waiting.find((user) => stuck.has(user)) ?? (waiting[0] as Run), run);
    ledger.runs.update(run, { pool: null });
    takeTurn(ledger, run);
    helped.add(run);
  }
}

/** Of the runs that `start` waits for, directly or not, those that can never end. */
function stuckRuns(ledger: Ledger, start: Run): Stuck {
  const stuck = new Map([[start, needsOf(ledger, start)]]);
  for (const { runs, ownPool, pool } of stuck.values())
    for (const run of [...runs, ...(ownPool?.holders ?? []), ...(pool?.holders ?? [])])
      if (!stuck.has(run)) stuck.set(run, needsOf(ledger, run));
  for (let before = 0; before !== stuck.size; ) {
    before = stuck.size;
    for (const [run, needs] of [...stuck].reverse())
      if (!isBehindStuckRun(needs, stuck) && !hasNoSlot(needs.pool, stuck)) stuck.delete(run);
  }
  return stuck;
}

function isBehindStuckRun({ runs, ownPool }: Needs, stuck: Stuck): boolean {
  return runs.some((run) => stuck.has(run)) || hasNoSlot(ownPool, stuck);
}

function hasNoSlot(pool: Pool | undefined, stuck: Stuck): boolean {
  return pool !== undefined && pool.holders.filter((holder) => stuck.has(holder)).length >= pool.slots;
}

function needsOf(ledger: Ledger, run: Run): Needs {
  if (run.status === "running") {
    const nodes = ledger.nodes.by.unfinished.list(runId(run));
    return { runs: nodes.flatMap(({ invoked }) => (invoked === null ? [] : (ledger.run(invoked) ?? []))) };
  }
  if (run.status !== "queued") return { runs: [] };
  const ahead = runAheadInTask(ledger, run);
  const runs = ahead ? [ahead] : [];
  if (run.details.lender)
    return {
      runs,
      pool: { holders: runsSharingSlot(ledger, run).filter(({ stage }) => stage === "running"), slots: 1 },
    };
  const task = ledger.taskOf(run);
  const hasOwnSlot = run.pool !== null && run.pool === task.spec.pool;
  const ownPool = hasOwnSlot ? undefined : fullPool(ledger, run, ownPoolOf(task));
  return { runs, ownPool, pool: fullPool(ledger, run, task.spec.pool) };
}

function fullPool(ledger: Ledger, { project }: Run, name: string | null): Pool | undefined {
  if (name === null) return undefined;
  const pool = { holders: holdersOf(ledger, project, name), slots: slotsOf(ledger, project, name) };
  return pool.holders.length < pool.slots ? undefined : pool;
}

/** The holder of a slot, or the run to which it has lent it. */
function userOfSlot(ledger: Ledger, holder: Run): Run {
  const user = borrowersOf(ledger, holder).find(({ stage }) => stage === "running");
  return user ? userOfSlot(ledger, user) : holder;
}
