import { inspect } from "node:util";
import { compute, type NodeCall, NodeFailure, type Waiting, waitFor } from "../../../extend.ts";
import type { SleepSettings } from "./declare.ts";
import { instantSchema } from "./instant.ts";

export async function run({ settings, context, job }: NodeCall<SleepSettings>): Promise<Waiting | undefined> {
  if (job.wait) return undefined;
  const until = settings.for === undefined ? instantOf(await compute(settings.until, context)) : undefined;
  const delayMs = settings.for ?? (until as number) - Date.now();
  if (delayMs <= 0) return undefined;
  return waitFor("the end of its sleep", { delayMs, repeatable: true, skippable: true });
}

function instantOf(given: unknown): number {
  const { data } = instantSchema.safeParse(given);
  if (data !== undefined) return new Date(data).getTime();
  throw new NodeFailure(`until gave ${inspect(given)}, which is not an instant.`, {
    fix: 'Give a Date, or text with an offset, such as "2027-03-01T06:00:00Z".',
    retry: false,
  });
}
