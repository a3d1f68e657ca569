import { sleep } from "@temporalio/workflow";
import { bookkeeping } from "./bookkeeping.ts";
import type { TickInput } from "./inputs.ts";

/** Started by a Schedule. Makes the runs of whatever has fallen due since the schedule's cursor. */
export async function tick(input: TickInput): Promise<void> {
  for (;;) {
    const { againInMs } = await bookkeeping.takeTick(input);
    if (againInMs === null) return;
    if (againInMs > 0) await sleep(againInMs);
  }
}
