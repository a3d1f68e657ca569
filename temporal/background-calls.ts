import { setTimeout } from "node:timers/promises";
import { CallLimit } from "./call-limit.ts";

/** Past this, Temporal is down or far behind, and the sweep makes up for what is dropped. */
const MOST_WAITING = 50_000;

export type CallKind =
  "start a run's workflow" | "cancel a run's workflow" | "wake an invoking run" | "wake a group" | "wake a backfill";

interface Line {
  limit: CallLimit;
  calls: Set<Promise<unknown>>;
}

/** Calls to Temporal that nobody waits for. Each kind has a line of its own, so a flood of one holds up no other. */
export class BackgroundCalls {
  readonly #lines = new Map<CallKind, Line>();
  readonly #failed: (kind: CallKind, error: unknown) => void;
  #closed = false;

  constructor(failed: (kind: CallKind, error: unknown) => void) {
    this.#failed = failed;
  }

  add(kind: CallKind, call: () => Promise<unknown>): void {
    const { limit, calls } = this.#lineOf(kind);
    if (this.#closed || calls.size >= MOST_WAITING) return;
    const pending = limit
      .run(call)
      .catch((error) => this.#closed || this.#failed(kind, error))
      .finally(() => calls.delete(pending));
    calls.add(pending);
  }

  /** How many have not ended. */
  backlog(kind: CallKind): number {
    return this.#lineOf(kind).calls.size;
  }

  /** Waits for the calls that have been added so far, but no longer than `mostMs`. */
  async ended(mostMs: number, kinds: Iterable<CallKind> = this.#lines.keys()): Promise<void> {
    const calls = [...kinds].flatMap((kind) => [...this.#lineOf(kind).calls]);
    if (calls.length > 0) await Promise.race([Promise.all(calls), setTimeout(mostMs, undefined, { ref: false })]);
  }

  close(): void {
    this.#closed = true;
    for (const { limit } of this.#lines.values()) limit.clear();
  }

  #lineOf(kind: CallKind): Line {
    const line = this.#lines.get(kind) ?? { limit: new CallLimit(), calls: new Set() };
    this.#lines.set(kind, line);
    return line;
  }
}
