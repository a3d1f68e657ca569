import { inspect } from "node:util";
import { z } from "zod";
import {
  type JsonObject,
  MAX_SAMPLE_ROWS,
  type NodeCall,
  NodeFailure,
  plainJson,
  stringifyJson,
} from "../../../extend.ts";
import type { CheckOutput, CheckSettings } from "./declare.ts";
import { hasLimits, judge, type Measurement } from "./judge.ts";
import { measureInDatabase } from "./measure.ts";

const findingSchema = z.union([
  z.boolean().transform((passed) => ({ passed })),
  z.number().transform((value) => ({ value })),
  z.strictObject({
    passed: z.boolean().optional(),
    value: z.number().optional(),
    rows: z.array(z.custom<object>((row) => typeof row === "object" && row !== null)).optional(),
    message: z.string().optional(),
  }),
]);

export async function run(call: NodeCall<CheckSettings>): Promise<CheckOutput> {
  const { settings, services, context } = call;
  const measurement = settings.run
    ? measurementOf(await settings.run(context), settings)
    : await measureInDatabase(call);
  const recent = settings.nearRecent ? await services.recentCheckValues(settings.nearRecent.periods) : [];
  const verdict = judge(measurement, settings, recent);
  const status = verdict.status === "failed" && settings.onFail === "warn" ? "warned" : verdict.status;
  const { summary } = verdict;
  const { value, rows = [] } = measurement;

  services.signal.throwIfAborted();
  const sample = rows.slice(0, MAX_SAMPLE_ROWS).map((row) => plainJson(stringifyJson(row)) as JsonObject);
  await services.recordCheck({ status, value, summary, rows: sample });
  if (status === "failed") throw new NodeFailure(summary);
  services.log(status === "passed" ? "info" : "warn", summary);
  return { status, value };
}

/** A function that says nothing, or a number that nothing limits, must not pass for a check that passed. */
function measurementOf(returned: unknown, settings: CheckSettings): Measurement {
  const refuse = (fix: string): never => {
    throw new NodeFailure(`The check's function returned ${inspect(returned, { depth: 0 })}.`, { fix, retry: false });
  };
  const { data } = findingSchema.safeParse(returned);
  if (!data) return refuse("Return true, false, a finite number, or { passed, value, rows, message }.");
  const { passed, value, rows, message } = data as Partial<Measurement & { message: string }>;
  if (passed === undefined && !hasLimits(settings))
    refuse("Return passed too, or give the check min, max or nearRecent.");
  if (passed !== false && value === undefined && hasLimits(settings)) refuse("Return a value for its limits to judge.");
  const found = value === undefined ? `The check ${passed ? "passed" : "did not pass"}` : `The value is ${value}`;
  return { passed, value: value ?? null, rows, found: message || found };
}
