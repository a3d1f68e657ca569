import { setTimeout } from "node:timers/promises";
import PQueue from "p-queue";

/** For each kind of call. If Temporal is given workflows faster than it can finish them, their tasks time out. */
export const MAX_CONCURRENT_CALLS = 4;
/** Past this, Temporal is down or far behind, and the sweep makes up for what is dropped. */
const MAX_WAITING = 50_000;

export type CallKind =
  | "start a run's workflow"
  | "cancel a run's workflow"
  | "wake an invoking run"
  | "wake a waiting node"
  | "wake a group"
  | "wake a backfill";

interface CallQueue {
  queue: PQueue;
  /** The calls that have not ended, each with the id of the workflow that it is for. */
  calls: Map<Promise<unknown>, string>;
}

/** Calls to Temporal that nobody waits for. Each kind has its own queue, so a flood of one holds up no other. */
export class BackgroundCalls {
  readonly #queues = new Map<CallKind, CallQueue>();
  readonly #failed: (kind: CallKind, error: unknown) => void;
  #closed = false;

  constructor(failed: (kind: CallKind, error: unknown) => void) {
    this.#failed = failed;
  }

  /** Calls go by priority, from 1 to 5, and then in order of arrival. */
  add(kind: CallKind, workflowId: string, call: () => Promise<unknown>, priority = 1): void {
    const { queue, calls } = this.#queueOf(kind);
    if (this.#closed || calls.size >= MAX_WAITING) return;
    const pending = queue
      .add(call, { priority: -priority })
      .catch((error) => {
        if (!this.#closed) this.#failed(kind, error);
      })
      .finally(() => calls.delete(pending));
    calls.set(pending, workflowId);
  }

  /** The ids of the workflows for which such a call has not ended. */
  pending(kind: CallKind): Set<string> {
    return new Set(this.#queueOf(kind).calls.values());
  }

  /** Drops the calls that have not ended within `waitMs`, and all later ones. */
  async close(waitMs: number): Promise<void> {
    const calls = [...this.#queues.values()].flatMap(({ calls }) => [...calls.keys()]);
    await Promise.race([Promise.all(calls), setTimeout(waitMs, undefined, { ref: false })]);
    this.#closed = true;
    for (const { queue } of this.#queues.values()) queue.clear();
  }

  #queueOf(kind: CallKind): CallQueue {
    const known = this.#queues.get(kind);
    if (known) return known;
    const made: CallQueue = { queue: new PQueue({ concurrency: MAX_CONCURRENT_CALLS }), calls: new Map() };
    this.#queues.set(kind, made);
    return made;
  }
}
