import {
  fingerprintOf,
  type Grain,
  grainOf,
  type NodeCall,
  type NodeJob,
  type Period,
  partFailed,
  payloadFor,
  periodAt,
  periodOfKey,
  periodsIn,
  Refusal,
  referenceTo,
  runPeriod,
} from "../../../extend.ts";
import type { PollSettings } from "./declare.ts";
import { MAX_POLLED_PERIODS } from "./limits.ts";

/** Sends whatever is found, every time: the key makes one occurrence of each finding, so a poll keeps no state. */
export async function run(call: NodeCall<PollSettings>): Promise<{ found: string[] }> {
  const { settings, job, context } = call;
  const { cycle } = settings.spec;
  const found: string[] = [];
  let failure: Error | undefined;
  for (const period of cycle ? periodsToCheck(cycle, settings, job) : [job.period]) {
    context.signal.throwIfAborted();
    try {
      if (await checkPeriod(call, period)) found.push(period.key);
    } catch (cause) {
      // One bad period must not hold back the others.
      failure ??= partFailed(`The check for ${period.key} failed`, cause);
    }
  }
  if (failure) throw failure;
  return { found };
}

async function checkPeriod(call: NodeCall<PollSettings>, period: Period): Promise<boolean> {
  const { settings, job, services, directory } = call;
  const { partition, log, signal, secret } = call.context;
  const { cycle, timeZone } = settings.spec;
  const zone = cycle ? timeZone : job.timeZone;
  const result = await settings.check({ period: runPeriod(period, zone), partition, log, signal, secret, directory });
  if (result === undefined || result === null || result === false) return false;
  const findings = !cycle && Array.isArray(result) ? result : [result];
  const event = referenceTo(settings.event, job);
  const sentFor = cycle ? period.key : undefined;
  for (const finding of findings) {
    const payload = await payloadFor(settings.event, finding === true ? null : finding);
    const key = `poll:${fingerprintOf([event.name, sentFor ?? null, payload])}`;
    await services.sendEvent(event, { period: sentFor, payload, key });
  }
  return findings.length > 0;
}

function periodsToCheck(cycle: Grain, { spec, lookBackMs }: PollSettings, job: NodeJob): Period[] {
  // Day keys match by date, whatever the zones.
  const sameDate = (instant: number): Period => periodOfKey(periodAt(instant, "day", job.timeZone).key, spec.timeZone);
  const own =
    grainOf(job.period.key) === "day"
      ? { start: sameDate(job.period.start).start, end: sameDate(job.period.end - 1).end }
      : job.period;
  const { start } = periodAt(own.start - lookBackMs, cycle, spec.timeZone);
  const periods = periodsIn({ start, end: own.end }, cycle, spec.timeZone);
  if (periods.length <= MAX_POLLED_PERIODS) return periods;
  throw new Refusal("too-large", `The poll would check ${periods.length} periods, over ${MAX_POLLED_PERIODS}.`, {
    fix: "Shorten lookBack, or poll more often.",
  });
}
