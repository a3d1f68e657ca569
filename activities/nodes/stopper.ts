import { StopReason, stopReasonOf } from "../../rules/nodes/stop-reason.ts";

/** `setTimeout` fires at once if its delay is longer than this. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Tells a node to stop when its run is terminated or its time is up, and gives it a while to do so. */
export class Stopper {
  timedOut = false;
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #abandonment = new AbortController();
  readonly #unfinished: Promise<unknown>[] = [];
  readonly #outer: AbortSignal;
  readonly #endsAt: number;
  readonly #graceMs: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(outer: AbortSignal, timeLeftMs: number | null, graceMs: number) {
    this.#outer = outer;
    this.#endsAt = performance.now() + (timeLeftMs ?? Number.POSITIVE_INFINITY);
    this.#graceMs = graceMs;
    outer.addEventListener("abort", this.#terminate);
    if (outer.aborted) this.#terminate();
    this.#watchClock();
  }

  readonly protectFromAbandon = <Result>(work: Promise<Result>): Promise<Result> => {
    this.#unfinished.push(work);
    return work;
  };

  /** The work's result, or `undefined` if it had to be abandoned. */
  async waitFor<Result>(work: Promise<Result>): Promise<Result | undefined> {
    const abandoned = new Promise<undefined>((resolve) => {
      this.#abandonment.signal.onabort = () => resolve(undefined);
    });
    try {
      const result = await Promise.race([work, abandoned]);
      // Code that blocks the event loop can finish after its timeout, before the timer has fired.
      this.#watchClock();
      return result;
    } finally {
      clearTimeout(this.#timer);
      this.#outer.removeEventListener("abort", this.#terminate);
    }
  }

  readonly #terminate = (): void => this.#stop(stopReasonOf(this.#outer));

  readonly #watchClock = (): void => {
    if (this.signal.aborted) return;
    clearTimeout(this.#timer);
    const leftMs = this.#endsAt - performance.now();
    this.timedOut = leftMs <= 0;
    if (this.timedOut) this.#stop(new StopReason("timeout"));
    else this.#timer = setTimeout(this.#watchClock, Math.min(leftMs, MAX_TIMER_MS));
  };

  #stop(reason: Error): void {
    if (this.signal.aborted) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      await Promise.allSettled(this.#unfinished);
      // Wait one more turn of the event loop, so that a node whose protected work just ended can return its result.
      setImmediate(() => this.#abandonment.abort());
    }, this.#graceMs);
    this.#controller.abort(reason);
  }
}
