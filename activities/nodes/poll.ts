import { MOST_POLLED_PERIODS, type PollSettings } from "../../definitions/kinds/poll.ts";
import type { Grain } from "../../rules/manifest.ts";
import { Refusal } from "../../rules/refusal.ts";
import { grainOf, type Period, periodAt, periodOfKey, periodsIn } from "../../rules/time/period.ts";
import { runPeriod } from "../../rules/time/run-period.ts";
import { payloadFor, referenceTo } from "./context.ts";
import type { NodeJob } from "./contract.ts";
import { partFailed } from "./failure.ts";
import { fingerprintOf } from "./fingerprint.ts";
import type { NodeCall } from "./runner.ts";

/** Sends whatever is found, every time: the key makes one occurrence of each finding, so a poll keeps no state. */
export async function runPoll(call: NodeCall<PollSettings>): Promise<{ found: string[] }> {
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
  const { log, signal, secret } = call.context;
  const { cycle, timeZone } = settings.spec;
  const zone = cycle ? timeZone : job.timeZone;
  const result = await settings.check({ period: runPeriod(period, zone), log, signal, secret, directory });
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
  const own = grainOf(job.period.key) === "day" ? periodOfKey(job.period.key, spec.timeZone) : job.period;
  const { start } = periodAt(own.start - lookBackMs, cycle, spec.timeZone);
  const periods = periodsIn({ start, end: own.end }, cycle, spec.timeZone);
  if (periods.length <= MOST_POLLED_PERIODS) return periods;
  throw new Refusal("too-large", `The poll would check ${periods.length} periods, over ${MOST_POLLED_PERIODS}.`, {
    fix: "Shorten lookBack, or poll more often.",
  });
}
