import PQueue from "p-queue";

const AT_FIRST = 4;
const MOST = 16;
/** A call has queued if it takes twice as long as the quickest did, kept within these. */
const SLOW_MS = { least: 100, most: 200 };

/**
 * Bounds how many starts and signals are under way, and lowers the bound while Temporal is slow. A server that is
 * given new workflows faster than it can finish them times out their tasks, which makes it slower still.
 */
export class CallLimit {
  readonly #queue = new PQueue({ concurrency: AT_FIRST });
  /** How long the last call took. */
  lastMs = 0;
  #quickestMs = Number.POSITIVE_INFINITY;

  get atOnce(): number {
    return this.#queue.concurrency;
  }

  /** Calls go by priority, from 1 to 5, and then in order of arrival. */
  run(call: () => Promise<unknown>, priority = 1): Promise<unknown> {
    const timed = async (): Promise<void> => {
      const start = performance.now();
      await call();
      this.#adapt(performance.now() - start);
    };
    return this.#queue.add(timed, { priority: -priority });
  }

  clear(): void {
    this.#queue.clear();
  }

  #adapt(tookMs: number): void {
    this.lastMs = tookMs;
    this.#quickestMs = Math.min(this.#quickestMs, tookMs);
    const slowMs = Math.min(SLOW_MS.most, Math.max(SLOW_MS.least, 2 * this.#quickestMs));
    // A server that never answers quickly may only be far away, and would idle between single calls.
    const fewest = this.#quickestMs > SLOW_MS.least ? 2 : 1;
    if (tookMs > slowMs) this.#queue.concurrency = Math.max(fewest, this.atOnce >> 1);
    else if (this.#queue.size > 0) this.#queue.concurrency = Math.min(MOST, this.atOnce + 1);
  }
}
