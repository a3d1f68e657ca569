// What actions take and give. This file imports nothing that a browser lacks.
import { z } from "zod";
import { DOWNSTREAMS } from "../../rules/ledger/records.ts";
import { PRIORITIES } from "../../rules/manifest.ts";
import {
  count,
  givenName,
  givenPeriod,
  givenText,
  json,
  jsonObject,
  MOST_ITEMS,
  MOST_NAMES,
  mode,
  reference,
} from "../queries/shapes/common.ts";
import { runFilter, taskFilter } from "../queries/shapes/filters.ts";
import { backfill, occurrence, run, status } from "../queries/shapes/runs.ts";
import { settings } from "../queries/shapes/tasks.ts";

const names = z.array(givenName).min(1).max(MOST_NAMES);
const downstream = z.enum(DOWNSTREAMS).optional();

export const previewable = z.strictObject({
  preview: z.boolean().optional().describe("Answer with what it would touch, and change nothing."),
});

/** Give `tasks` or `filter`. With both, a task must be in both. */
const tasks = { tasks: names.optional(), filter: taskFilter.optional() };
export type TaskSelection = z.infer<z.ZodObject<typeof tasks>>;

/** Give `runs`, or `tasks` and `period`, or `filter`. The last two take only runs that are their period's state. */
const runs = {
  runs: names.optional(),
  tasks: names.optional(),
  taskFilter: taskFilter.optional().describe("In place of `tasks`, or narrowing them."),
  period: givenPeriod.optional(),
  filter: runFilter.optional(),
};
export type RunSelection = z.infer<z.ZodObject<typeof runs>>;

export const runOptions = previewable.extend({
  period: givenPeriod,
  params: jsonObject.optional(),
  downstream,
  checkInputs: z.boolean().optional().describe("Wait for the task's inputs, as a triggered run does."),
  until: givenName
    .optional()
    .describe("Run only this node and its ancestors. It does not count as the period's state."),
});

export const retryOptions = previewable.extend({
  from: z
    .union([z.literal("failed"), z.strictObject({ node: givenName })], 'must be "failed" or { "node": NAME }')
    .optional()
    .describe("Where to start again. The other nodes keep their outputs."),
  params: jsonObject.optional(),
  downstream,
  checkInputs: z.boolean().optional(),
  force: z.boolean().optional().describe("Start a run that never started without waiting for its inputs."),
});

export const terminateOptions = previewable.extend({ reason: givenText.optional() });
export const markOptions = previewable.extend({ downstream });

export const sending = z.strictObject({
  period: z.union([givenPeriod, z.int()], 'must be a period such as "2027-03-01"').optional(),
  payload: json.optional(),
});

export const requests = {
  run: runOptions.extend(tasks),
  retry: retryOptions.extend(runs),
  terminate: terminateOptions.extend(runs),
  "mark-success": markOptions.extend({
    ...runs,
    from: givenPeriod.optional().describe("With `tasks` and `through`: every expected period, run or no run."),
    through: givenPeriod.optional(),
  }),
  waive: previewable.extend({ ...runs, input: z.string().max(300) }),
  "pause-run": previewable.extend(runs),
  "resume-run": previewable.extend(runs),
  pause: previewable.extend(tasks),
  resume: previewable.extend({ ...tasks, held: z.enum(["none", "latest", "all"]).optional() }),
  override: previewable.extend({
    ...tasks,
    mode: mode.nullish().describe("Here and below, `null` goes back to the declared value."),
    priority: z.enum(PRIORITIES).nullish(),
    owner: givenText.nullish(),
    resourceGroup: z
      .string()
      .regex(/^[\p{L}\p{M}\p{N}_.-]{1,60}$/u, "must be at most 60 letters, digits, -, _ or .")
      .nullish(),
  }),
  backfill: previewable.extend({
    ...tasks,
    from: givenPeriod,
    through: givenPeriod,
    concurrency: z.int().min(1).max(1000).optional(),
    order: z.enum(["oldest", "newest"]).optional(),
    params: jsonObject.optional(),
    downstream,
    downstreamTasks: names.optional().describe('The only tasks that `downstream: "all"` runs again.'),
  }),
  "cancel-backfill": previewable.extend({ backfills: names }),
  send: previewable.extend({
    events: z
      .array(
        sending.extend({
          event: givenName,
          from: givenPeriod.optional().describe("With `through`, in place of `period`: one for each period."),
          through: givenPeriod.optional(),
        }),
      )
      .min(1)
      .max(MOST_NAMES),
  }),
  revoke: previewable.extend({ occurrences: z.array(givenText).min(1).max(MOST_NAMES).describe("Their ids.") }),
  "override-event": previewable.extend({
    events: names,
    validFor: z.string().max(40).nullish().describe('A duration, or "forever". `null` goes back to the declared one.'),
    description: z.string().max(300).nullish(),
  }),
};
export type ActionName = keyof typeof requests;
export type ActionRequest<Name extends ActionName> = z.infer<(typeof requests)[Name]>;

export const actionResult = z.object({
  preview: z.boolean(),
  done: count.describe("How many items it acted on."),
  runs: z.array(run).describe(`The run that each item led to. Each list here stops at ${MOST_ITEMS}.`),
  backfills: z.array(backfill),
  occurrences: z.array(occurrence),
  refused: z
    .array(z.object({ subject: z.string(), detail: z.string(), fix: z.string().nullable() }))
    .describe("Items that were left alone. If all are, the answer is a problem instead."),
  touched: z.object({
    runs: z.array(run.extend({ was: status.nullable().describe("`null` for a new run.") })),
    runCount: count,
    tasks: z.array(reference.extend({ before: settings, after: settings })),
    taskCount: count,
  }),
  waiting: z
    .array(z.object({ project: z.string(), task: z.string(), period: z.string(), status: status.nullable() }))
    .describe(
      "Downstream periods that need these runs and have not started, and that `downstream: none` will not wake.",
    ),
});
export type ActionResult = z.infer<typeof actionResult>;
