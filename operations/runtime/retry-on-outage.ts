import { setTimeout } from "node:timers/promises";
import { Refusal } from "../../rules/refusal.ts";
import { asOutage } from "../../store/outage.ts";

const PAUSE_MS = 500;

/** Repeats an idempotent call for as long as the database is away, so that an outage costs a node none of its work. */
export async function retryOnOutage<Result>(signal: AbortSignal, call: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (caught) {
      const error = asOutage(caught);
      if (!(error instanceof Refusal) || (error.kind !== "unavailable" && error.kind !== "busy")) throw error;
      await setTimeout(PAUSE_MS, undefined, { signal });
    }
  }
}
