import type { Status } from "../ledger/records.ts";
import type { PartitionValues } from "../partitions/partition.ts";

export const REASON_CODES = [
  "succeeded",
  "running",
  "failed",
  "terminated",
  "skipped",
  "paused",
  "not-expected",
  "not-due",
  "no-trigger",
  "schedules-off",
  "before-first-deploy",
  "tick-owed",
  "inputs",
  "not-woken",
  "previous",
  "backfill",
  "queued-behind",
  "pool-full",
  "slots-full",
  "no-worker",
  "no-code",
  "retrying",
  "invoking",
  "node-waiting",
  "approval",
  "event-missing",
  "event-expired",
  "event-revoked",
  "input-used",
  "input-absent",
  "no-members",
  "partitions",
] as const;
export type ReasonCode = (typeof REASON_CODES)[number];

/** Why one period of a task or an event stands as it does. */
export interface Reason {
  code: ReasonCode;
  subject: { kind: "task" | "event"; project: string; name: string; partition?: PartitionValues };
  period: string | null;
  runId: string | null;
  status: Status | null;
  /** A sentence that names its subject. */
  summary: string;
  /** A command that would move it on. */
  fix: string | null;
  /** What it waits for, or was stopped by. */
  because: Reason[];
  /** How many more causes there are than `because` shows. */
  omitted: number;
  /** For a running run: the resource groups in which a node waits to be picked up; `null` is the default one. */
  awaitedWorkers?: (string | null)[];
}

/** Why a task's period has or has not run, as `why` gives it. */
export interface Explanation {
  reason: Reason;
  /** The reasons at the far ends of the chain. */
  rootCauses: Reason[];
}
