import {
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { bookkeeping, wake } from "./bookkeeping.ts";
import type { BackfillInput } from "./inputs.ts";

/** Keeps a backfill going, and shows how far it is. Cancelling it cancels the backfill. */
export async function backfill(input: BackfillInput): Promise<string> {
  let woken = true;
  setHandler(wake, () => {
    woken = true;
  });
  try {
    while (!workflowInfo().continueAsNewSuggested) {
      await condition(() => woken);
      woken = false;
      const { more, ended, progress } = await bookkeeping.advanceBackfill(input);
      setCurrentDetails(progress);
      if (ended) return progress;
      woken ||= more;
    }
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => bookkeeping.cancelBackfill(input));
    throw error;
  }
  return continueAsNew<typeof backfill>(input);
}
