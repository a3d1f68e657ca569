import { inspect } from "node:util";
import { compute, type NodeCall, NodeFailure, type Waiting, waitFor } from "../../../extend.ts";
import type { SleepSettings } from "./declare.ts";
import { instantOf, untilSchema } from "./instant.ts";

export async function run(call: NodeCall<SleepSettings>): Promise<Waiting | undefined> {
  if (call.job.wait) return undefined;
  const delayMs = call.settings.for ?? (await endOf(call)) - Date.now();
  if (delayMs <= 0) return undefined;
  return waitFor("the end of its sleep", { delayMs, repeatable: true, skippable: true });
}

async function endOf({ settings, context, job }: NodeCall<SleepSettings>): Promise<number> {
  const given = await compute(settings.until, context);
  const { data } = untilSchema.safeParse(given);
  if (data !== undefined) return instantOf(data, job);
  throw new NodeFailure(`until gave ${inspect(given)}, which is not an instant or a time of day.`, {
    fix: 'Give "06:00", a Date, or text with an offset, such as "2027-03-01T06:00:00Z".',
    retry: false,
  });
}
