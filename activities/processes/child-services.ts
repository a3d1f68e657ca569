// In a node process: the services of a node, each of which asks the worker.
import type { NodeServices } from "../nodes/contract.ts";
import { CALLS, type Call, fromSent, type ToChild, type ToWorker } from "./messages.ts";

const unanswered = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
let lastCallId = 0;
let lastSlotId = 0;

export function remoteServices(id: number, signal: AbortSignal, send: (message: ToWorker) => void): NodeServices {
  const call = (name: Call, ...args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      lastCallId += 1;
      send({ type: "call", id, callId: lastCallId, name, args });
      unanswered.set(lastCallId, { resolve, reject });
    });
  const calls = Object.fromEntries(CALLS.map((name) => [name, (...args: unknown[]) => call(name, ...args)]));
  return {
    ...(calls as Pick<NodeServices, (typeof CALLS)[number]>),
    signal,
    log: (level, message, item) => send({ type: "log", id, level, message, item }),
    report: (statistics) => send({ type: "report", id, statistics }),
    async takeSlot(key, limit) {
      lastSlotId += 1;
      const slotId = lastSlotId;
      await call("takeSlot", slotId, key, limit);
      // The worker also frees a node's slots when it ends.
      return () => void call("freeSlot", slotId).catch(() => {});
    },
  };
}

export function receiveAnswer({ callId, value, error }: Extract<ToChild, { type: "answer" }>): void {
  const waiting = unanswered.get(callId);
  unanswered.delete(callId);
  if (error) waiting?.reject(fromSent(error));
  else waiting?.resolve(value);
}
