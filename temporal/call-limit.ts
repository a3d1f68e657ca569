import pLimit from "p-limit";

const FEWEST = 2;
const MOST = 16;
/** Longer than a distant server takes to answer, so a call that takes this long has queued. */
const SLOW_MS = 200;

/**
 * Bounds how many starts and signals are under way, and lowers the bound while Temporal is slow. A server that is
 * given new workflows faster than it can finish them times out their tasks, which makes it slower still.
 */
export class CallLimit {
  readonly #limit = pLimit(FEWEST * 2);

  get atOnce(): number {
    return this.#limit.concurrency;
  }

  run(call: () => Promise<unknown>): Promise<unknown> {
    return this.#limit(async () => {
      const start = performance.now();
      await call();
      if (performance.now() - start > SLOW_MS) this.#limit.concurrency = Math.max(FEWEST, this.atOnce >> 1);
      else if (this.#limit.pendingCount > 0) this.#limit.concurrency = Math.min(MOST, this.atOnce + 1);
    });
  }

  clear(): void {
    this.#limit.clearQueue();
  }
}
