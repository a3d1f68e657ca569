import { EventEmitter } from "node:events";
import { Store, type StoreOptions } from "../store/store.ts";
import { CallLimit } from "../temporal/call-limit.ts";
import type { TemporalSettings } from "../temporal/connection.ts";
import { Temporal } from "../temporal/temporal.ts";
import { causeOf, type Log, logToStderr } from "./log.ts";

/** Past this, Temporal is down or far behind, and the sweep makes up for what is dropped. */
const MOST_CALLS_WAITING = 50_000;
const CLOSE_WAIT_MS = 3000;

export interface ServiceOptions extends StoreOptions {
  temporal: TemporalSettings;
  /** Where people reach the console, for links in notices and in the Temporal UI. */
  publicUrl?: string | undefined;
  /** A worker that is silent for this long counts as lost. */
  heartbeatTimeoutMs?: number | undefined;
  log?: Log | undefined;
}

export interface Services {
  store: Store;
  temporal: Temporal;
  publicUrl: string | undefined;
  heartbeatTimeoutMs: number;
  log: Log;
  /** Tells this process's worker, if it has one, not to wait for its next sweep. */
  alarms: EventEmitter<{ notices: [project: string] }>;
  /** Calls Temporal without waiting for it. A failure is logged, and left to the sweep. */
  background(what: string, call: () => Promise<unknown>): void;
  /** How many background calls have not ended. */
  backlog(): number;
  close(): Promise<void>;
}

export async function openServices(options: ServiceOptions): Promise<Services> {
  const { publicUrl, heartbeatTimeoutMs = 30_000, log = logToStderr } = options;
  const store = await Store.open(options);
  const temporal = new Temporal(options.temporal);
  const limit = new CallLimit();
  const calls = new Set<Promise<unknown>>();
  let closed = false;
  let lastWarning = 0;

  return {
    store,
    temporal,
    publicUrl: publicUrl?.replace(/\/$/, ""),
    heartbeatTimeoutMs,
    log,
    alarms: new EventEmitter(),
    background(what, call) {
      if (closed || calls.size >= MOST_CALLS_WAITING) return;
      const pending = limit
        .run(call)
        .catch((error) => {
          // An outage fails every call in the same way.
          if (closed || Date.now() - lastWarning < 5000) return;
          lastWarning = Date.now();
          log("warn", `Could not ${what}. The sweep will try again.`, { error: causeOf(error) });
        })
        .finally(() => calls.delete(pending));
      calls.add(pending);
    },
    backlog: () => calls.size,
    async close() {
      await Promise.race([Promise.all(calls), new Promise((resolve) => setTimeout(resolve, CLOSE_WAIT_MS).unref())]);
      closed = true;
      limit.clear();
      await Promise.all([store.close(), temporal.close()]);
    },
  };
}
