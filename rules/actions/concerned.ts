// An action on a period of all a task's partitions takes those that it is meant for, and leaves the others alone.
import type { Run } from "../ledger/records.ts";

export type Concerns = (run: Run | undefined) => boolean;

/** By action: whether it is meant for a partition with this state. Other actions take all. */
export const CONCERNS = {
  retry: (run) => run?.stage === null && (run.status !== "succeeded" || run.stale),
  terminate: (run) => run !== undefined && run.stage !== null,
  decide: (run) => run?.stage === "running" || run?.status === "queued",
  pause: (run) => run === undefined || (run.stage !== null && run.stage !== "running"),
  waive: (run) => run === undefined || run.stage === "inputs" || (run.stage === null && run.startedAt === null),
} satisfies Record<string, Concerns>;
