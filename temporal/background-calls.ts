import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { CallLimit } from "./call-limit.ts";

/** Past this, Temporal is down or far behind, and the sweep makes up for what is dropped. */
const MOST_WAITING = 50_000;
/** More calls than this are a burst, in which no one start is worth waiting for. */
const FEW = 4;
/** After a wake come the group's workflow task, a run's start and its first node. */
const STEPS_OF_HAND_OVER = 3;
const LONGEST_PAUSE_MS = 400;
/** With no more starts than this to go, a rush is near its end, and what waits for it is about to be released. */
const LAST_STARTS = 16;
/** After this share of its time, a call that is held back stops waiting for a rush that is far from its end. */
const PATIENCE = 2 / 3;

export type CallKind =
  | "start a run's workflow"
  | "cancel a run's workflow"
  | "close a run's workflow"
  | "wake an invoking run"
  | "wake a group"
  | "wake a backfill";

/** What nodes that are due wait for. */
const PRESSING: CallKind[] = ["start a run's workflow", "wake a group"];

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
  #pressingAdded = 0;
  /** It is aborted when the rush is over. */
  #rush: AbortController | undefined;

  constructor(failed: (kind: CallKind, error: unknown) => void) {
    this.#failed = failed;
  }

  /** Whether runs are being started, or are about to be. */
  get isRushed(): boolean {
    return this.#rush !== undefined;
  }

  add(kind: CallKind, workflowId: string, call: () => Promise<unknown>, priority?: number): void {
    this.#keep(kind, workflowId, (limit) => limit.run(call, priority));
    if (!PRESSING.includes(kind)) return;
    this.#pressingAdded++;
    if (!this.#rush) void this.#rushUntilQuiet();
  }

  /** Holds a call back until the rush is over, but no longer than `mostMs`. */
  addAfterRush(kind: CallKind, workflowId: string, mostMs: number, call: () => Promise<unknown>): void {
    const [rush, since] = [this.#rush?.signal, performance.now()];
    const holdUntil = async (ms: number): Promise<void> => {
      const leftMs = since + ms - performance.now();
      if (rush && leftMs > 0) await setTimeout(leftMs, undefined, { signal: rush, ref: false }).catch(() => {});
    };
    this.#keep(kind, workflowId, async (limit) => {
      await holdUntil(mostMs * PATIENCE);
      await limit.run(async () => {
        if (this.#lineOf("start a run's workflow").calls.size <= LAST_STARTS) await holdUntil(mostMs);
        await call();
      });
    });
  }

  /** The ids of the workflows for which such a call has not ended. */
  pending(kind: CallKind): Set<string> {
    return new Set(this.#lineOf(kind).calls.values());
  }

  /** Waits for a few starts that are under way, and then as long again, while Temporal hands out their first nodes. */
  async giveWayToStarts(): Promise<void> {
    const { calls, limit } = this.#lineOf("start a run's workflow");
    if (calls.size === 0 || calls.size > FEW) return;
    await endOf([...calls.keys()], LONGEST_PAUSE_MS);
    await setTimeout(Math.min(limit.lastMs, LONGEST_PAUSE_MS));
  }

  /** Drops the calls that have not ended within `waitMs`, and all later ones. */
  async close(waitMs: number): Promise<void> {
    await endOf(this.#callsOf([...this.#lines.keys()]), waitMs);
    this.#closed = true;
    for (const { limit } of this.#lines.values()) limit.clear();
  }

  #keep(kind: CallKind, workflowId: string, run: (limit: CallLimit) => Promise<unknown>): void {
    const { limit, calls } = this.#lineOf(kind);
    if (this.#closed || calls.size >= MOST_WAITING) return;
    const pending = run(limit)
      .catch((error) => this.#closed || this.#failed(kind, error))
      .finally(() => calls.delete(pending));
    calls.set(pending, workflowId);
  }

  async #rushUntilQuiet(): Promise<void> {
    this.#rush = new AbortController();
    setMaxListeners(MOST_WAITING, this.#rush.signal);
    let seen: number;
    do {
      await Promise.all(this.#callsOf(PRESSING));
      seen = this.#pressingAdded;
      const stepMs = Math.max(...PRESSING.map((kind) => this.#lineOf(kind).limit.lastMs));
      await setTimeout(Math.min(stepMs * STEPS_OF_HAND_OVER, LONGEST_PAUSE_MS));
    } while (seen !== this.#pressingAdded || this.#callsOf(PRESSING).length > 0);
    this.#rush.abort();
    this.#rush = undefined;
  }

  #callsOf(kinds: CallKind[]): Promise<unknown>[] {
    return kinds.flatMap((kind) => [...this.#lineOf(kind).calls.keys()]);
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
