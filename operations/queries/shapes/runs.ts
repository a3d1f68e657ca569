import { z } from "zod";
import { CAUSES, DOWNSTREAMS, STATUSES } from "../../../rules/ledger/records.ts";
import { ITEM_STATUSES } from "../../../rules/nodes/items.ts";
import { REASON_CODES } from "../../../rules/why/reason.ts";
import { checkResult } from "./checks.ts";
import { count, instant, json, jsonObject, pageOf, partition, reference, taskPeriod } from "./common.ts";
import { periodState, stateCounts } from "./partitions.ts";

export const status = z.enum(STATUSES);
export const logLevel = z.enum(["debug", "info", "warn", "error"]);

export const coveredDays = z.object({ from: z.string(), through: z.string() });
export type CoveredDays = z.infer<typeof coveredDays>;

export const run = z
  .object({
    id: z.string(),
    project: z.string(),
    task: z.string(),
    period: z.string(),
    covers: coveredDays.optional().describe("Its first and last date, if its schedule has `covers`."),
    number: count,
    status,
    cause: z.enum(CAUSES),
    reason: z.string().nullable(),
    downstream: z.enum(DOWNSTREAMS),
    stale: z.boolean(),
    dry: z.boolean(),
    aside: z.boolean().optional().describe("Set for a one-off run, which is not its period's state."),
    by: z.string().nullable().describe("Who made or released it by hand."),
    scheduledAt: instant.nullable(),
    createdAt: instant,
    queuedAt: instant.nullable(),
    startedAt: instant.nullable(),
    endedAt: instant.nullable(),
    replaced: z
      .boolean()
      .optional()
      .describe("Set, in the list of runs and for one run, if a later run has replaced it."),
    partition: partition.optional(),
  })
  .meta({ id: "Run" });
export type RunView = z.infer<typeof run>;

/** How a task or an event stands over the periods that a graph or a plan shows. */
export const standing = z.object({
  period: z.string().nullable().describe("Of several, the one that most needs attention. `null` if none is needed."),
  state: periodState.nullable().describe("That of `period`."),
  status: status.nullable().describe("That of the run for `period`. A live occurrence shows as `succeeded`."),
  runId: z.string().nullable(),
  window: z
    .object({ from: z.string(), through: z.string(), counts: stateCounts })
    .nullable()
    .describe("Given if there are several periods."),
});
export type StandingView = z.infer<typeof standing>;

export const occurrence = z
  .object({
    id: z.string(),
    project: z.string(),
    event: z.string(),
    partition: partition.optional(),
    period: z.string(),
    number: count,
    state: z.enum(["live", "expired", "revoked", "replaced"]),
    sentBy: z.string(),
    receivedAt: instant,
    expiresAt: instant.nullable(),
    revokedAt: instant.nullable(),
  })
  .meta({ id: "Occurrence" });
export type OccurrenceView = z.infer<typeof occurrence>;

export const edge = z.object({
  as: z.string(),
  node: z.string(),
  on: z.enum(["succeeded", "failed", "always"]),
  when: z.string().nullable(),
});

const wait = z.object({
  for: z.string(),
  since: instant,
  until: instant.nullable().describe("When the node next looks, or goes on."),
  timeoutAt: instant.nullable(),
  note: z.string().nullable(),
  question: z
    .object({
      text: z.string().describe("What is being approved."),
      approvers: z.array(z.string()).nullable().describe("`null` is any operator of the task."),
      mayDecide: z.boolean().describe("Whether this token may."),
    })
    .nullable()
    .describe("Set while it waits for `approve` or `reject`."),
});

const decision = z.object({
  approved: z.boolean(),
  by: z.string(),
  at: instant,
  note: z.string().nullable(),
  text: z.string().describe("What was being approved."),
});

export const nodeRun = z.object({
  name: z.string(),
  kind: z.string(),
  after: z.array(edge),
  status: z.enum(["waiting", "ready", "running", "succeeded", "failed", "terminated", "skipped"]),
  reason: z.string().nullable(),
  timedOut: z.boolean(),
  attempts: z.array(
    z.object({
      startedAt: instant,
      endedAt: instant.nullable(),
      error: z.string().nullable(),
      lost: z
        .enum(["worker", "process"])
        .nullable()
        .describe("What it was lost with, if anything. It then does not count against `retry`."),
    }),
  ),
  readyAt: instant.nullable(),
  endedAt: instant.nullable(),
  chose: z.string().nullable(),
  keptFrom: z.string().nullable().describe("The earlier run whose output it took."),
  invoked: z.string().nullable().describe("The run that it invoked."),
  wait: wait.nullable().describe("What it waits for, without a worker. Its status is then `ready`."),
  decision: decision.nullable(),
  check: checkResult.optional().describe("What it found, if it tests the data."),
  statistics: z
    .object({
      read: z.number(),
      written: z.number(),
      filtered: z.number().optional().describe("Rows that a step or a trigger left out on purpose."),
      dirty: z.record(z.string(), z.number()),
      bytes: z.number(),
      rowsPerSecond: z.number(),
      titles: z.number().optional().describe("Lines above a source file's header."),
      blanks: z.number().optional().describe("Lines of a source file without any value."),
    })
    .nullable(),
});
export type NodeRunView = z.infer<typeof nodeRun>;

export const runDetail = run.extend({
  periodStart: instant,
  periodEnd: instant,
  timeZone: z.string(),
  version: z.string().nullable(),
  params: jsonObject,
  waived: z.array(z.string()),
  until: z.string().nullable().describe("It runs only this node and its ancestors."),
  backfill: z.string().nullable(),
  retriedAs: z.string().nullable(),
  invoker: z.string().nullable(),
  workflowId: z.string().nullable(),
  nodes: z.array(nodeRun),
  failedNode: z.string().nullable().describe("The node that failed it, or that was stopped with it."),
  releasedBy: z.object({ runs: z.array(run), occurrences: z.array(occurrence) }).describe("Up to 1,000."),
  released: z.array(run).describe("Up to 1,000."),
});
export type RunDetail = z.infer<typeof runDetail>;

export const logPage = pageOf(
  z.object({ at: instant, node: z.string(), attempt: count, level: logLevel, message: z.string() }),
).extend({
  tail: z.string().describe("Pass it as `cursor` to get the lines that come later."),
  ended: z.boolean().describe("The run has ended, and there are no more lines."),
});
export type LogPage = z.infer<typeof logPage>;

export const itemStatus = z.enum(ITEM_STATUSES);
export const item = z.object({
  node: z.string(),
  id: z.string().describe("Pass it as `item` to get its log."),
  index: count,
  item: z.string().describe("As JSON, cut at 300 characters."),
  status: itemStatus,
  attempts: z.array(z.object({ startedAt: instant, endedAt: instant.nullable(), error: z.string().nullable() })),
});
export type ItemView = z.infer<typeof item>;

export const dirtyRow = z.object({ node: z.string(), line: z.number(), reason: z.string(), row: json });
export type DirtyRowView = z.infer<typeof dirtyRow>;

const cause = z.object({
  code: z.enum([...REASON_CODES, "hidden"]),
  subject: reference.extend({ kind: z.enum(["task", "event"]), partition: partition.optional() }).nullable(),
  period: z.string().nullable(),
  runId: z.string().nullable(),
  status: status.nullable(),
  summary: z.string(),
  fix: z.string().nullable().describe("A command that would move it on."),
  omitted: count.describe("How many more causes there are than `because` shows."),
});
export type ReasonView = z.infer<typeof cause> & { because: ReasonView[] };
const reason: z.ZodType<ReasonView> = cause.extend({ because: z.array(z.lazy(() => reason)) }).meta({ id: "Reason" });

export const explanation = z.object({ reason, rootCauses: z.array(reason) });
export type ExplanationView = z.infer<typeof explanation>;

export const backfill = z
  .object({
    id: z.string(),
    project: z.string(),
    task: z.string(),
    partition: partition.optional(),
    status: z.enum(["running", "finished", "cancelled"]),
    from: z.string(),
    through: z.string(),
    order: z.enum(["oldest", "newest"]),
    concurrency: count,
    downstream: z.enum(DOWNSTREAMS),
    params: jsonObject.nullable(),
    total: count,
    succeeded: count,
    unsuccessful: count,
    force: z.boolean(),
    blocked: count.describe("Periods that it did not run, since an input was on record as failed."),
    blockedPeriods: z.array(z.string()).describe("The first 1,000 of those."),
    underWay: z.array(z.string()).describe("Ids of its runs that have not ended."),
    createdBy: z.string(),
    createdAt: instant,
    endedAt: instant.nullable(),
  })
  .meta({ id: "Backfill" });
export type BackfillView = z.infer<typeof backfill>;

export const dashboard = z.object({
  since: instant,
  tasks: z.object({ total: count, paused: count, dryRun: count }),
  runs: z
    .record(status, count)
    .describe("Unfinished runs, and those that ended since `since`, less replaced failures."),
  totals: z
    .object({
      failed: count,
      late: count,
      moreLate: z.boolean().describe("Some task has been late for longer than is counted."),
      waiting: count,
      unfired: count,
      stale: count.describe("Periods that succeeded on an input that has since been replaced, however long ago."),
      warned: count,
    })
    .describe("How many there are of each kind, listed or not."),
  failed: z
    .array(run)
    .describe("Failed or terminated since `since`, and not run again. Up to `limit`, as are the others."),
  warned: z
    .array(run.extend({ warnings: z.array(z.object({ node: z.string(), summary: z.string() })) }))
    .describe("Runs in which a check warned: under way or ended since `since`, and not run again."),
  late: z.array(
    taskPeriod.extend({
      deadlineAt: instant,
      missed: z.boolean().describe("If not, it is likely to be."),
      run: run.nullable(),
    }),
  ),
  waiting: z.array(run.extend({ waitingFor: z.string() })),
  unfired: z
    .array(
      taskPeriod.extend({
        waitingFor: z.string(),
      }),
    )
    .describe("Periods that have some of their inputs, and no run until they have all."),
  channels: z
    .array(
      z.object({
        project: z.string(),
        channel: z.string(),
        unsent: count.describe("The notices that wait for it since an attempt failed."),
        since: instant.nullable().describe("When the oldest of those was made."),
        title: z.string().nullable().describe("The title of the oldest."),
        error: z.string().nullable(),
        refused: z.array(z.string()).describe("The recipients that its service refused, each with the reason."),
      }),
    )
    .describe("Channels whose notices have not arrived."),
});
export type Dashboard = z.infer<typeof dashboard>;
