// What `worker`, `serve` and a direct `deploy` share: their settings, and how they are told to stop.

import { checkBeforeCreating } from "../operations/runtime/claim.ts";
import { logToStderr } from "../operations/runtime/log.ts";
import { openServices, type ServiceOptions, type Services } from "../operations/runtime/services.ts";
import { durationSchema } from "../rules/manifest/duration.ts";
import { Refusal } from "../rules/refusal.ts";
import { temporalSettings } from "../temporal/connection.ts";
import { firstSignal } from "./signals.ts";

const POOL_SIZE = 10;

/** With a `project`, it makes no new installation if another has that project in Temporal. */
export async function servicesFromEnvironment(opener: ServiceOptions["opener"], project?: string): Promise<Services> {
  const { DATABASE_URL, TIDEGATE_PUBLIC_URL, TIDEGATE_HEARTBEAT_TIMEOUT } = process.env;
  if (!DATABASE_URL)
    throw new Refusal("invalid", "DATABASE_URL is not set.", {
      fix: "Name a PostgreSQL database in it, or use `tidegate dev`.",
    });
  const heartbeat = durationSchema.optional().safeParse(TIDEGATE_HEARTBEAT_TIMEOUT || undefined);
  if (heartbeat.error) throw new Refusal("invalid", `TIDEGATE_HEARTBEAT_TIMEOUT ${heartbeat.error.issues[0]?.message}`);
  const temporal = temporalSettings(process.env);
  if (project !== undefined) await checkBeforeCreating(DATABASE_URL, temporal, project);
  return openServices({
    databaseUrl: DATABASE_URL,
    poolSize: POOL_SIZE,
    opener,
    temporal,
    publicUrl: TIDEGATE_PUBLIC_URL || undefined,
    heartbeatTimeoutMs: heartbeat.data,
  });
}

/** Resolves at the first SIGTERM or SIGINT. A second one ends the process at once. */
export function untilSignalled(): Promise<void> {
  return firstSignal(["SIGINT", "SIGTERM"], (signal) => {
    logToStderr("warn", "Stopping at once.", { signal });
    process.exit(1);
  });
}
