import { EventEmitter } from "node:events";
import { Store, type StoreOptions } from "../../store/store.ts";
import { BackgroundCalls } from "../../temporal/background-calls.ts";
import type { TemporalSettings } from "../../temporal/connection.ts";
import { Temporal } from "../../temporal/temporal.ts";
import { claim } from "./claim.ts";
import { causeOf, type Log, logToStderr } from "./log.ts";

const CLOSE_WAIT_MS = 3000;

export interface ServiceOptions extends StoreOptions {
  temporal: TemporalSettings;
  /** Nothing else uses the Temporal server, so projects' names need no claim in it. */
  temporalIsEmbedded?: boolean | undefined;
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
  /** A call that fails is logged, and left to the sweep. */
  background: BackgroundCalls;
  close(): Promise<void>;
}

export async function openServices(options: ServiceOptions): Promise<Services> {
  const { publicUrl, heartbeatTimeoutMs = 30_000, log = logToStderr } = options;
  const store = await Store.open(options);
  const temporal = new Temporal(
    options.temporal,
    options.temporalIsEmbedded ? undefined : (own, project) => claim(store, own, project),
  );
  let lastWarning = 0;
  const background = new BackgroundCalls((kind, error) => {
    // An outage fails every call in the same way.
    if (Date.now() - lastWarning < 5000) return;
    lastWarning = Date.now();
    log("warn", `Could not ${kind}. The sweep will try again.`, { error: causeOf(error) });
  });

  return {
    store,
    temporal,
    publicUrl: publicUrl?.replace(/\/$/, ""),
    heartbeatTimeoutMs,
    log,
    alarms: new EventEmitter(),
    background,
    async close() {
      await background.close(CLOSE_WAIT_MS);
      await Promise.all([store.close(), temporal.close()]);
    },
  };
}
