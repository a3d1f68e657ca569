// Limits that hold for a whole worker, whichever of its processes a node runs in.
import pLimit, { type LimitFunction } from "p-limit";

const limits = new Map<string, LimitFunction>();

/** Gives the function that frees the slot. */
export function takeSlot(key: string, limit: number): Promise<() => void> {
  const inTurn = limits.get(key) ?? pLimit(limit);
  limits.set(key, inTurn);
  // `dev` may have deployed another limit.
  inTurn.concurrency = limit;
  return new Promise((granted) => inTurn(() => new Promise<void>(granted)));
}
