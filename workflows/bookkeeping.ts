import { defineSignal, proxyLocalActivities } from "@temporalio/workflow";
import type { Bookkeeping } from "../activities/bookkeeping.ts";
import { WAKE } from "./inputs.ts";

export const wake = defineSignal<[node?: string]>(WAKE);

/** Each is idempotent, and is tried until PostgreSQL answers. */
export const bookkeeping = proxyLocalActivities<Bookkeeping>({
  startToCloseTimeout: "2m",
  retry: { initialInterval: "200ms", maximumInterval: "5s" },
  localRetryThreshold: "1m",
});
