// What actions take and give. This file imports nothing that a browser lacks.
import { z } from "zod";
import { DOWNSTREAMS } from "../../rules/ledger/records.ts";
import { PRIORITIES } from "../../rules/manifest.ts";
import {
  count,
  givenName,
  givenPartition,
  givenPeriod,
  givenReason,
  givenText,
  json,
  jsonObject,
  MAX_ITEMS,
  MAX_NAMES,
  mode,
  partition,
  reference,
  taskPeriod,
} from "../queries/shapes/common.ts";
import { runFilter, taskFilter } from "../queries/shapes/filters.ts";
import { backfill, coveredDays, occurrence, run, status } from "../queries/shapes/runs.ts";
import { settings } from "../queries/shapes/tasks.ts";

const names = z.array(givenName).min(1).max(MAX_NAMES);
const downstream = z.enum(DOWNSTREAMS).optional();

export const previewable = z.strictObject({
  reason: givenReason,
  preview: z.boolean().optional().describe("Answer with what it would touch, and change nothing."),
  confirm: z
    .string()
    .regex(/^[0-9a-f]{20}$/, "must be the fingerprint of a preview")
    .optional()
    .describe("The `fingerprint` of its preview. It is refused with 409 if it would now do something else."),
});

const fuzzy = z.boolean().optional().describe("Let a filter's `q` also take the names that only resemble it.");

/** Give `tasks` or `filter`. With both, a task must be in both. Without `partition`, it takes all partitions. */
const tasks = { tasks: names.optional(), filter: taskFilter.optional(), fuzzy, partition: givenPartition };
export type TaskSelection = z.infer<z.ZodObject<typeof tasks>>;

/** Give `runs`, or `tasks` and `period`, or `filter`. The last two take only runs that are their period's state. */
const runs = {
  runs: names.optional(),
  tasks: names.optional(),
  taskFilter: taskFilter.optional().describe("In place of `tasks`, or narrowing them."),
  period: givenPeriod.optional(),
  partition: givenPartition,
  filter: runFilter.optional(),
  fuzzy,
};
export type RunSelection = z.infer<z.ZodObject<typeof runs>>;

export const runOptions = previewable.extend({
  period: givenPeriod,
  partition: givenPartition,
  params: jsonObject.optional(),
  downstream,
  checkInputs: z.boolean().optional().describe("Wait for the task's inputs, as a triggered run does."),
  until: givenName
    .optional()
    .describe("Run only this node and its ancestors. It does not count as the period's state."),
  aside: z.boolean().optional().describe("Make a one-off run, which is not the period's state and releases nothing."),
});

export const retryOptions = previewable.extend({
  from: z
    .union([z.literal("failed"), z.strictObject({ node: givenName })], 'must be "failed" or { "node": NAME }')
    .optional()
    .describe("Where to start again. The other nodes keep their outputs."),
  params: jsonObject.optional(),
  downstream,
  checkInputs: z.boolean().optional(),
  force: z
    .boolean()
    .optional()
    .describe("Do not wait for inputs, though the run never started or an input has failed, and keep stale outputs."),
});

export const terminateOptions = previewable;
export const markOptions = previewable.extend({ downstream });

const decision = previewable.extend({
  ...runs,
  node: givenName.optional().describe("Needed only if several nodes of a run are asking."),
  note: givenText.optional().describe("For the node's output. By default the reason."),
});

export const sending = z.strictObject({
  period: z.union([givenPeriod, z.int()], 'must be a period such as "2027-03-01"').optional(),
  partition: givenPartition,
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
  waive: previewable.extend({ ...runs, input: z.string().max(1000) }),
  approve: decision,
  reject: decision,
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
    force: z.boolean().optional().describe("Also run the periods whose input is on record as failed."),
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
      .max(MAX_NAMES),
  }),
  revoke: previewable.extend({
    occurrences: z.array(z.string().min(1).max(6000)).min(1).max(MAX_NAMES).describe("Their ids."),
  }),
  "override-event": previewable.extend({
    events: names,
    validFor: z.string().max(40).nullish().describe('A duration, or "forever". `null` goes back to the declared one.'),
    description: z.string().max(300).nullish(),
  }),
};
export type ActionName = keyof typeof requests;
export type ActionRequest<Name extends ActionName> = z.infer<(typeof requests)[Name]>;

const eventSettings = z.object({ validForMs: z.number().nullable(), description: z.string() });

export const actionResult = z.object({
  preview: z.boolean(),
  fingerprint: z.string().describe("Stands for what it does. Give a preview's as `confirm`."),
  done: count.describe("How many items it acted on, without those that are `unchanged` or `refused`."),
  runs: z.array(run).describe(`The run that each item led to. Each list here stops at ${MAX_ITEMS}.`),
  backfills: z.array(
    backfill.extend({
      was: backfill.pick({ status: true, concurrency: true, order: true }).nullable().describe("`null` for a new one."),
    }),
  ),
  backfillCount: count,
  covered: z
    .array(z.object({ project: z.string(), task: z.string(), period: z.string(), covers: coveredDays }))
    .describe("The dates that each period of a backfill covers, if its schedule has `covers`."),
  coveredCount: count,
  occurrences: z.array(occurrence),
  occurrenceCount: count,
  unchanged: z
    .array(z.object({ subject: z.string(), detail: z.string() }))
    .describe("Items that were already as asked, so that nothing was done to them."),
  unchangedCount: count,
  refused: z
    .array(z.object({ subject: z.string(), detail: z.string(), fix: z.string().nullable() }))
    .describe("Items that were left alone. If all are, the answer is a problem instead."),
  refusedCount: count,
  blocked: z
    .array(
      taskPeriod.extend({
        failedRun: run.nullable().describe("`null` if this token may not see it."),
      }),
    )
    .describe("Periods that a backfill will not run without `force`, since an input is on record as failed."),
  blockedCount: count,
  touched: z.object({
    runs: z.array(
      run.extend({
        was: status.nullable().describe("`null` for a new run."),
        becomes: status.describe("Its status or, if it has been told to stop, the one that it will end with."),
        note: z.string().nullable().describe("A change that its status does not show."),
      }),
    ),
    runCount: count,
    moreRuns: z.boolean().describe("Too many triggers were woken to judge them all at once, so more runs may start."),
    tasks: z.array(
      reference.extend({
        partition: partition.optional(),
        before: settings,
        after: settings,
        paused: z.array(z.string()).describe("Periods without a run that it pauses."),
        resumed: z.array(z.string()).describe("Periods that were paused before they had a run, and that it resumes."),
      }),
    ),
    taskCount: count,
    events: z.array(reference.extend({ before: eventSettings, after: eventSettings })),
    eventCount: count,
  }),
  waiting: z
    .array(
      taskPeriod.extend({
        status: status.nullable(),
      }),
    )
    .describe(
      "Downstream periods that need these runs and have not started, and that `downstream: none` will not wake.",
    ),
  moreWaiting: z.boolean().describe(`Only the first ${MAX_ITEMS} downstream periods were looked at.`),
});
export type ActionResult = z.infer<typeof actionResult>;
