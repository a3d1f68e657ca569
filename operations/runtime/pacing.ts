// One thread answers every request, so long work gives way to the others as it goes.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** Gives a function to await between small pieces of work. It gives way once a slice of time is used up. */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    since = performance.now();
  };
}

/** Work that yields wherever it can be paused. */
export type Pausable<Result> = Generator<void, Result>;

export function finishAtOnce<Result>(work: Pausable<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

export async function finishInSlices<Result>(work: Pausable<Result>): Promise<Result> {
  const giveWay = pacer();
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    await giveWay();
  }
}
