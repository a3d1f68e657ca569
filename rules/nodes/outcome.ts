// How a run ends, before and after its clean-up.
import type { Run, RunOutcome } from "../ledger/records.ts";

/** Whether the run's nodes must stop. Its clean-up is never told to. */
export function isStopping({ details }: Run): boolean {
  return details.stop !== undefined && details.cleanUp === undefined;
}

/** How the run's work went. `closedBecause` is given if its workflow closed before all of its nodes had ended. */
export function outcomeOf({ details: { stop, failure } }: Run, closedBecause?: string): RunOutcome {
  if (stop) return { status: stop.status, reason: stop.reason, timedOut: stop.status === "failed" };
  if (closedBecause !== undefined) return { status: "terminated", reason: closedBecause, timedOut: false };
  return { status: failure ? "failed" : "succeeded", reason: failure?.reason ?? null, timedOut: !!failure?.timedOut };
}

/** How the run ends. A failed clean-up fails a run that had succeeded. Otherwise it follows the first reason. */
export function endingOf(run: Run): Pick<RunOutcome, "status" | "reason"> {
  const { cleanUp, stop } = run.details;
  if (!cleanUp) return outcomeOf(run);
  const { outcome, failure } = cleanUp;
  const { status, reason } = outcome.status === "succeeded" && stop ? stop : outcome;
  if (failure === undefined) return { status, reason };
  if (status === "succeeded") return { status: "failed", reason: failure };
  return { status, reason: `${reason}\nIts clean-up did not succeed either. ${failure}` };
}
