import { setTimeout } from "node:timers/promises";
import { CallLimit } from "./call-limit.ts";

/** Past this, Temporal is down or far behind, and the sweep makes up for what is dropped. */
const MOST_WAITING = 50_000;
/** More calls than this are a burst, in which no one step is worth waiting for. */
const FEW = 4;
const LONGEST_GIVING_WAY_MS = 400;

export type CallKind =
  "start a run's workflow" | "cancel a run's workflow" | "wake an invoking run" | "wake a group" | "wake a backfill";

interface Line {
  limit: CallLimit;
  /** Those that have not ended, each with the id of the workflow that it is for. */
  calls: Map<Promise<unknown>, string>;
}

/** Calls to Temporal that nobody waits for. Each kind has a line of its own, so a flood of one holds up no other. */
export class BackgroundCalls {
  readonly #lines = new Map<CallKind, Line>();
  readonly #failed: (kind: CallKind, error: unknown) => void;
  #closed = false;

  constructor(failed: (kind: CallKind, error: unknown) => void) {
    this.#failed = failed;
  }

  add(kind: CallKind, workflowId: string, call: () => Promise<unknown>): void {
    const { limit, calls } = this.#lineOf(kind);
    if (this.#closed || calls.size >= MOST_WAITING) return;
    const pending = limit
      .run(call)
      .catch((error) => this.#closed || this.#failed(kind, error))
      .finally(() => calls.delete(pending));
    calls.set(pending, workflowId);
  }

  /** The ids of the workflows for which such a call has not ended. */
  pending(kind: CallKind): Set<string> {
    return new Set(this.#lineOf(kind).calls.values());
  }

  /**
   * Waits for a few calls that are under way, and then for about as long as Temporal takes over the `steps` that follow
   * each. The caller's own answer to Temporal can wait, and a busy server would otherwise take it first.
   */
  async giveWay(kind: CallKind, steps: number): Promise<void> {
    const { calls } = this.#lineOf(kind);
    if (calls.size === 0 || calls.size > FEW) return;
    const start = performance.now();
    await endOf([...calls.keys()], LONGEST_GIVING_WAY_MS);
    const took = performance.now() - start;
    await setTimeout(Math.max(0, Math.min(took * steps, LONGEST_GIVING_WAY_MS - took)));
  }

  /** Drops the calls that have not ended within `waitMs`, and all later ones. */
  async close(waitMs: number): Promise<void> {
    const all = [...this.#lines.values()].flatMap(({ calls }) => [...calls.keys()]);
    await endOf(all, waitMs);
    this.#closed = true;
    for (const { limit } of this.#lines.values()) limit.clear();
  }

  #lineOf(kind: CallKind): Line {
    const line = this.#lines.get(kind) ?? { limit: new CallLimit(), calls: new Map() };
    this.#lines.set(kind, line);
    return line;
  }
}

function endOf(calls: Promise<unknown>[], mostMs: number): Promise<unknown> {
  return Promise.race([Promise.all(calls), setTimeout(mostMs, undefined, { ref: false })]);
}
