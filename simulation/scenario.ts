// The scenario file: what it may say, and reading it.

import { z } from "zod";
import { readWhole } from "../definitions/options/read-options.ts";
import { didYouMean } from "../definitions/options/suggest.ts";
import { MAX_CONCURRENCY } from "../rules/actions/backfill.ts";
import { DOWNSTREAMS } from "../rules/ledger/records.ts";
import { delaySchema } from "../rules/manifest/duration.ts";
import { dateSchema, memberSchema } from "../rules/manifest/values.ts";
import { Refusal } from "../rules/refusal.ts";
import { readInstant } from "../rules/time/instant.ts";

const FAULTS_SHOWN = 20;

const instant = z.string().transform((text, context): number => {
  const ms = readInstant(text);
  if (ms === undefined) context.addIssue('is not an instant. Write one like "2027-03-01T08:00:00Z".');
  return ms ?? Number.NaN;
});
const name = z.string().trim();
// People write 20270301 without quotes.
const period = z.preprocess((value) => (Number.isInteger(value) ? String(value) : value), z.string().trim());
const partition = z.record(z.string(), z.union([z.string(), z.int()])).optional();
const downstream = z.enum(DOWNSTREAMS).optional();

/** Each step has exactly one of these keys. */
const ACTIONS = {
  event: z.strictObject({ event: name, partition, period: period.optional(), payload: z.json().optional() }),
  run: z.strictObject({
    run: name,
    partition,
    period,
    downstream,
    checkInputs: z.boolean().optional(),
    aside: z.boolean().optional(),
  }),
  retry: z.strictObject({ retry: name, partition, period, downstream, force: z.boolean().optional() }),
  backfill: z.strictObject({
    backfill: name,
    partition,
    from: period,
    through: period,
    downstream,
    concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional(),
    order: z.enum(["oldest", "newest"]).optional(),
    force: z.boolean().optional(),
  }),
  pause: z.strictObject({ pause: name, partition, period: period.optional() }),
  resume: z.strictObject({
    resume: name,
    partition,
    period: period.optional(),
    held: z.enum(["none", "latest", "all"]).optional(),
  }),
  terminate: z.strictObject({ terminate: name, partition, period }),
  "mark-success": z.strictObject({ "mark-success": name, partition, period, downstream }),
  members: z.strictObject({
    members: name,
    value: memberSchema.optional(),
    from: dateSchema.nullish(),
    through: dateSchema.nullish(),
    /** In place of `value`: all that the dimension's list finds. */
    list: z.array(memberSchema).optional(),
  }),
  worker: z.strictObject({ worker: z.enum(["stop", "start"]) }),
};
const STEPS = new Map<string, z.ZodType>(
  Object.entries(ACTIONS).map(([key, action]) => [key, (action as z.ZodObject).extend({ at: instant })]),
);

export type Action = z.output<(typeof ACTIONS)[keyof typeof ACTIONS]>;

const behaviourSchema = z.strictObject({
  task: name,
  partition,
  period: period.optional(),
  number: z.int().min(1).optional(),
  takes: delaySchema.optional(),
  fails: z.boolean().optional(),
});

const scenarioSchema = z.strictObject({
  description: z.string().optional(),
  from: instant,
  to: instant,
  runs: z.array(behaviourSchema).default([]),
  steps: z.array(z.looseObject({})).default([]),
});

export type Scenario = Omit<z.output<typeof scenarioSchema>, "steps"> & { steps: (Action & { at: number })[] };

/** A scenario as it is written. */
export type ScenarioFile = Omit<z.input<typeof scenarioSchema>, "steps"> & { steps?: (Action & { at: string })[] };

/** Reports all faults at once. `source` names the file in them. */
export function readScenario(raw: unknown, source = "The scenario"): Scenario {
  if (typeof raw !== "object" || raw === null || Array.isArray(raw))
    throw new Refusal("invalid", `${source} must be an object with "from" and "to".`);
  const faults: string[] = [];
  const scenario = readWhole(scenarioSchema, raw, (fault) => faults.push(fault));
  const given: unknown = Reflect.get(raw, "steps");
  const steps = (Array.isArray(given) ? given : []).flatMap((step, index) => {
    const report = (fault: string): number => faults.push(`in steps[${index}], ${fault}`);
    const read = typeof step === "object" && step !== null ? readStep(step, report) : undefined;
    if (read && scenario && read.at < scenario.from) report('at is before "from", when the project is first deployed.');
    return read ?? [];
  });
  if (scenario && scenario.to <= scenario.from) faults.push('"to" must be later than "from".');
  if (scenario && faults.length === 0) return { ...scenario, steps };
  const more = faults.length > FAULTS_SHOWN ? [`and ${faults.length - FAULTS_SHOWN} more faults.`] : [];
  const lines = [...faults.slice(0, FAULTS_SHOWN), ...more].map((fault) => `${source}: ${fault}`);
  throw new Refusal("invalid", lines.join("\n"));
}

function readStep(step: object, report: (fault: string) => void): Scenario["steps"][number] | undefined {
  const keys = Object.keys(step);
  const [schema, ...others] = keys.flatMap((key) => STEPS.get(key) ?? []);
  if (schema && others.length === 0) return readWhole(schema, step, report) as Scenario["steps"][number] | undefined;
  const hint = schema ? "" : keys.map((key) => didYouMean(key, STEPS.keys())).find(Boolean);
  report(`there must be exactly one of ${[...STEPS.keys()].join(", ")}.${hint ?? ""}`);
  return undefined;
}
