import type { NodeServices } from "../nodes/contract.ts";
import type { Call, Done } from "./messages.ts";
import type { Death } from "./spawn.ts";

/** How an attempt ended: its process sent a result, or died. */
export type Ending = ({ done: Done } | { death: Death }) & Pick<RunningNode, "sharedProcess" | "hasBlocked">;

/** On the worker's side: one node that is running in a node process. */
export class RunningNode {
  /** Other nodes' code has run in the process too, so a crash or a stall may not be this node's fault. */
  sharedProcess = false;
  /** While it was the only node, it kept the process from answering for seconds. */
  hasBlocked = false;
  readonly services: NodeServices;
  readonly #endsAt: number;
  readonly #settle: (ending: Ending) => void;
  readonly #slots = new Map<unknown, Promise<() => void>>();

  constructor(services: NodeServices, timeLeftMs: number | null, settle: (ending: Ending) => void) {
    this.services = services;
    this.#endsAt = performance.now() + (timeLeftMs ?? Number.POSITIVE_INFINITY);
    this.#settle = settle;
  }

  get isTimedOut(): boolean {
    return performance.now() >= this.#endsAt;
  }

  get mustStop(): boolean {
    return this.isTimedOut || this.services.signal.aborted;
  }

  async answer(name: Call, args: unknown[]): Promise<unknown> {
    if (name === "takeSlot") {
      const [slotId, key, limit] = args as [number, string, number];
      const slot = this.services.takeSlot(key, limit);
      this.#slots.set(slotId, slot);
      await slot;
    } else if (name === "freeSlot") {
      (await this.#slots.get(args[0]))?.();
    } else {
      return (this.services[name] as (...given: unknown[]) => unknown)(...args);
    }
    return undefined;
  }

  end(how: { done: Done } | { death: Death }): void {
    for (const slot of this.#slots.values()) void slot.then((free) => free());
    this.#settle({ ...how, sharedProcess: this.sharedProcess, hasBlocked: this.hasBlocked });
  }
}
