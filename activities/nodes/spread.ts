import { MAX_SHARES } from "../../rules/nodes/shares.ts";

const SHARES = Symbol.for("tidegate.shares");

/**
 * What a runner returns to spread its attempt over workers. It is then called `count` times side by side, each with a
 * `job.share`, and once more with `job.shareErrors` to give the node's result. All see the same `finishedItems`.
 */
export function spreadOver(count: number): object {
  if (!Number.isInteger(count) || count < 1 || count > MAX_SHARES)
    throw new RangeError(`A node can have from 1 to ${MAX_SHARES} shares, not ${count}.`);
  return { [SHARES]: count };
}

export function sharesAsked(result: unknown): number | undefined {
  return Object(result)[SHARES];
}
