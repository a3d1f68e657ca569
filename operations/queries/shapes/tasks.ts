import { z } from "zod";
import { PRIORITIES } from "../../../rules/manifest.ts";
import { count, givenName, grain, instant, jsonObject, MAX_NAMES, mode, pageOf, reference } from "./common.ts";
import { frequency, taskFilter } from "./filters.ts";
import { stateCounts } from "./partitions.ts";
import { edge, run, standing } from "./runs.ts";

export const settings = z.object({
  mode,
  priority: z.enum(PRIORITIES),
  owner: z.string().nullable(),
  resourceGroup: z.string().nullable(),
});

export const task = reference
  .extend({
    ...settings.shape,
    overridden: z.array(settings.keyof()).describe("The settings that an operator has changed."),
    description: z.string(),
    file: z.string(),
    folder: z.string(),
    tags: z.array(z.string()),
    kinds: z.array(z.string()),
    plans: z.array(z.string()),
    pool: z.string().nullable(),
    per: z.array(z.string()).optional().describe("Its dimensions."),
    frequency,
    grain,
    timeZone: z.string(),
    version: z.string(),
    updatedAt: instant,
    lastRun: run
      .nullable()
      .describe("The newest run of its highest period. Of partitions, the one that most needs attention."),
  })
  .meta({ id: "Task" });
export type TaskView = z.infer<typeof task>;

export const taskQuery = taskFilter.extend({
  sort: z
    .enum(["name", "project", "folder", "owner", "mode", "priority", "frequency", "resourceGroup", "updatedAt"])
    .optional()
    .describe("By default the best match for `q` comes first, then by name."),
  order: z.enum(["asc", "desc"]).default("asc"),
});
export const taskSearch = taskQuery.extend({ names: z.array(givenName).max(MAX_NAMES).optional() });
export type TaskSearch = z.infer<typeof taskSearch>;

export const taskPage = pageOf(task).extend({
  total: count,
  notFound: z.array(z.string()).describe("Those of `names` that no task has."),
});
export type TaskPage = z.infer<typeof taskPage>;

const tally = z.array(z.object({ value: z.string(), count }));
export const taskFacets = z.object({
  folders: z.array(z.object({ project: z.string(), folder: z.string(), count })).describe("Tasks directly in each."),
  owners: tally,
  tags: tally,
  kinds: tally,
  plans: tally,
  resourceGroups: tally,
});
export type TaskFacets = z.infer<typeof taskFacets>;

export const firing = z.object({ period: z.string(), at: instant });

export const trigger = z.object({
  name: z.string(),
  plan: z.string().nullable(),
  on: z.array(z.object({ name: z.string(), words: z.string() })),
  after: z.array(
    z.object({
      name: z.string().describe("What `waive` calls it."),
      kind: z.enum(["event", "task", "group"]),
      on: edge.shape.on,
      window: z.object({ unit: z.string(), from: z.int(), to: z.int() }).nullable(),
      sources: z.array(reference),
    }),
  ),
  join: z.enum(["all", "any"]),
  ifNotReady: z.enum(["wait", "skip"]),
  waitAtMostMs: z.number().nullable(),
  match: z.enum(["period", "latest"]),
  reuse: z.boolean(),
});
export type TriggerView = z.infer<typeof trigger>;

export const taskDetail = task.extend({
  declared: settings.describe("What clearing the overrides goes back to."),
  heldPeriods: z.array(z.string()).describe("Paused before they had a run."),
  pausedPartitions: z.int().describe("How many partitions are paused on their own."),
  overlap: z.enum(["queue", "parallel", "skip", "newest"]),
  afterPrevious: z.boolean(),
  otherOptions: z.record(z.string(), z.string()).describe("Options that have no field of their own here, in words."),
  timeoutMs: z.number().nullable(),
  deadline: z.object({ afterMs: z.number(), at: z.number().nullable() }).nullable(),
  params: jsonObject.nullable().describe("JSON Schema, with the defaults in it."),
  nodes: z.array(
    z.object({
      name: z.string(),
      kind: z.string(),
      source: z.string(),
      after: z.array(edge),
      join: z.enum(["all", "any"]),
      retry: z.object({ attempts: count, delayMs: z.number(), backoff: z.number(), maxDelayMs: z.number() }),
      timeoutMs: z.number().nullable(),
      optional: z.boolean(),
      disabled: z.boolean(),
      resourceGroup: z.string().nullable(),
    }),
  ),
  triggers: z.array(trigger),
  nextFirings: z.array(firing),
  currentPeriod: z.string().describe("The latest that has fallen due, or else the one that holds the present."),
  runner: z
    .enum(["only", "also reads"])
    .optional()
    .describe("The caller may run it, but not operate it. With `only`, `nodes` and `triggers` are left empty."),
});
export type TaskDetail = z.infer<typeof taskDetail>;

export const taskVersion = z.object({
  deploy: count,
  version: z.string(),
  name: z.string().describe("What the task was called then."),
  deployedBy: z.string(),
  deployedAt: instant,
  commit: z.string().nullable(),
});
export type TaskVersion = z.infer<typeof taskVersion>;

export const graph = z.object({
  vertices: z.array(
    reference.extend({
      id: z.string().describe("`task:project/name` or `event:project/name`."),
      kind: z.enum(["task", "event"]),
      level: z.int().describe("Steps from the task asked about; negative is upstream."),
      description: z.string(),
      owner: z.string().nullable(),
      mode: mode.nullable(),
      plans: z.array(z.string()),
      frequency,
      moreUp: z.boolean(),
      moreDown: z.boolean(),
      ...standing.shape,
    }),
  ),
  edges: z.array(z.object({ from: z.string(), to: z.string(), on: z.enum([...edge.shape.on.options, "invokes"]) })),
  hidden: count.describe("Neighbours that the token may not see."),
  truncated: z.boolean().describe("It stops at 2,000 vertices or 20,000 edges."),
});
export type Graph = z.infer<typeof graph>;

export const periodCell = z.object({
  period: z.string(),
  start: instant,
  dueAt: instant.nullable().describe("`null` for a period that has a run but is not expected."),
  runs: count,
  run: run
    .nullable()
    .describe("The period's state. Of partitions, the one that most needs attention, if it has a run."),
  partitions: stateCounts.optional().describe("How many partitions are in each state, worst first."),
});
export type PeriodCell = z.infer<typeof periodCell>;
