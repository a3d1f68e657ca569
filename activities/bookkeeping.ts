import { activityInfo } from "@temporalio/activity";
import { type BackfillProgress, cancelBackfillFromTemporal, continueBackfill } from "../operations/engine/backfills.ts";
import { type Judged, judge } from "../operations/engine/judge.ts";
import { endStoppedRun, nodesToRun } from "../operations/engine/runs.ts";
import { takeTick } from "../operations/engine/ticks.ts";
import type { Services } from "../operations/runtime/services.ts";
import type { RunKey, Step } from "../rules/nodes/dispatch.ts";
import type { BackfillInput, GroupInput, TickInput } from "../workflows/inputs.ts";

export interface Bookkeeping {
  takeTick(input: TickInput): Promise<{ againInMs: number | null }>;
  judge(input: GroupInput): Promise<Judged>;
  readyNodes(run: RunKey, active: string[]): Promise<Step>;
  closeRun(run: RunKey, reason: string): Promise<NonNullable<Step["end"]>>;
  advanceBackfill(input: BackfillInput): Promise<BackfillProgress>;
  cancelBackfill(input: BackfillInput): Promise<void>;
}

export function bookkeeping(services: Services): Bookkeeping {
  return {
    takeTick: ({ project, schedule }) => takeTick(services, project, schedule),
    judge: ({ project, trigger }) => judge(services, project, trigger),
    readyNodes: (run, active) => nodesToRun(services, run, active),
    closeRun: (run, reason) =>
      endStoppedRun(services, run, { id: activityInfo().workflowExecution?.workflowId as string, reason }),
    advanceBackfill: ({ project, backfill }) => continueBackfill(services, project, backfill),
    cancelBackfill: ({ project, backfill }) => cancelBackfillFromTemporal(services, project, backfill),
  };
}
