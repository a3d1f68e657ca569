// Temporal's cancellation of an activity does not say whether the run timed out or was terminated. This finds out.
import { setTimeout } from "node:timers/promises";
import type { Context } from "@temporalio/activity";
import type { Services } from "../operations/runtime/services.ts";
import { inspect } from "../operations/runtime/transact.ts";
import { StopReason, stopReasonFor } from "../rules/nodes/stop-reason.ts";

/** A server that does not answer may keep a node from stopping for only this long. */
const MAX_LOOKUP_MS = 2000;

/** A signal that is aborted, with a `StopReason`, when the activity is cancelled. */
export function stopSignal(services: Services, context: Context, runId: string): AbortSignal {
  const stop = new AbortController();
  const explain = async (): Promise<void> => {
    const { workerShutdown, cancelRequested } = context.cancellationDetails ?? {};
    if (workerShutdown) return stop.abort(new StopReason("shutdown"));
    const likely = new StopReason(cancelRequested ? "termination" : "reassignment");
    const found = lookUp(services, context, runId).catch(() => undefined);
    stop.abort((await Promise.race([found, setTimeout(MAX_LOOKUP_MS, undefined, { ref: false })])) ?? likely);
  };
  if (context.cancellationSignal.aborted) void explain();
  else context.cancellationSignal.addEventListener("abort", explain);
  return stop.signal;
}

async function lookUp(services: Services, context: Context, runId: string): Promise<StopReason | undefined> {
  const run = await inspect(services, (ledger) => ledger.run(runId));
  if (run?.details.stop && !run.details.cleanUp) return stopReasonFor(run);
  if (context.cancellationDetails?.cancelRequested) return undefined;
  // Temporal no longer knows the activity: either its workflow has closed, or its heartbeats came too late.
  const state = await services.temporal.stateOf(context.info.workflowExecution?.workflowId as string);
  return state === "running" ? undefined : new StopReason("termination");
}
