import { condition, continueAsNew, setCurrentDetails, setHandler, workflowInfo } from "@temporalio/workflow";
import { bookkeeping, wake } from "./bookkeeping.ts";
import type { GroupInput } from "./inputs.ts";

/** Judges one trigger whenever it is woken. Its state is in PostgreSQL, so it can be terminated and lose nothing. */
export async function group(input: GroupInput): Promise<void> {
  // Judge once at the start, in case a signal came while the previous execution was continuing as new.
  let woken = true;
  setHandler(wake, () => {
    woken = true;
  });
  while (!workflowInfo().continueAsNewSuggested) {
    await condition(() => woken);
    woken = false;
    const { more, waitingFor } = await bookkeeping.judge(input);
    if (waitingFor === null && !woken) return;
    setCurrentDetails(waitingFor ?? "");
    woken ||= more;
  }
  await continueAsNew<typeof group>(input);
}
