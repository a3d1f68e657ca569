import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import type { NodeKey } from "../operations/engine/attempts.ts";
import { causeOf } from "../operations/runtime/log.ts";
import type { Services } from "../operations/runtime/services.ts";
import type { Step } from "../rules/nodes/dispatch.ts";
import { deleteFullWorker, saveFullWorker, type WorkerQueue } from "../store/full-workers.ts";

const REPORT_MS = 1000;

type NodeActivity = (key: NodeKey) => Promise<Step>;

/** Counts the slots that a worker uses in one resource group, and records what takes them while all are taken. */
export class SlotWatch {
  readonly #slots: number;
  readonly #running = new Set<NodeKey>();
  /**
   * The runs that last filled all slots. A slot is free for a moment between two nodes, and a sample taken then would
   * wrongly show spare room.
   */
  #filledBy: string[] | undefined;

  constructor(slots: number) {
    this.#slots = slots;
  }

  counting(activity: NodeActivity): NodeActivity {
    return async (key) => {
      // A quick node takes no slot.
      if (Context.current().info.isLocal) return activity(key);
      this.#running.add(key);
      this.#filledBy = this.#runsIfFull() ?? this.#filledBy;
      try {
        return await activity(key);
      } finally {
        this.#running.delete(key);
      }
    };
  }

  /** Reports until `signal` aborts. A worker with room makes no query. */
  async report({ store, log }: Services, queue: Omit<WorkerQueue, "id">, signal: AbortSignal): Promise<void> {
    const worker = { id: randomUUID(), ...queue };
    let isSaved = false;
    while (!signal.aborted) {
      await setTimeout(REPORT_MS, undefined, { signal }).catch(() => {});
      const runIds = signal.aborted ? undefined : (this.#runsIfFull() ?? this.#filledBy);
      this.#filledBy = undefined;
      try {
        if (runIds) await saveFullWorker(store.sql, worker, runIds);
        else if (isSaved) await deleteFullWorker(store.sql, worker);
        isSaved = runIds !== undefined;
      } catch (error) {
        log("warn", "The use of this worker's slots could not be recorded.", { error: causeOf(error) });
      }
    }
  }

  #runsIfFull(): string[] | undefined {
    return this.#running.size < this.#slots ? undefined : [...this.#running].map(({ runId }) => runId);
  }
}
