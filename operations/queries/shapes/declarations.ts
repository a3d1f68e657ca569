import { z } from "zod";
import { count, grain, instant, json, jsonObject, mode, partition, reference } from "./common.ts";
import { frequency } from "./filters.ts";
import { occurrence, run, standing } from "./runs.ts";
import { firing, trigger } from "./tasks.ts";

export const project = z.object({ name: z.string(), timeZone: z.string(), tasks: count, schedulesFire: z.boolean() });
export type ProjectView = z.infer<typeof project>;

export const plan = reference.extend({ description: z.string(), file: z.string(), tasks: count, paused: count });
export type PlanView = z.infer<typeof plan>;

export const planDetail = plan.extend({
  groups: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      trigger: trigger.nullable(),
      ...standing.pick({ period: true, state: true, window: true }).shape,
      tasks: z.array(standing.extend({ name: z.string(), mode })),
      inputs: z.array(standing).describe("For each of `trigger.after`, the periods that the group needs of it."),
      missingEvents: z
        .array(reference.extend({ period: z.string(), partition: partition.optional() }))
        .describe("Up to 10 that it waits for."),
      hidden: count.describe("Its tasks that the token may not see."),
      waitingFor: z.string().nullable().describe("What holds it back, in words."),
    }),
  ),
});
export type PlanDetail = z.infer<typeof planDetail>;

export const schedule = reference.extend({
  description: z.string(),
  words: z.string(),
  frequency,
  timeZone: z.string(),
  calendar: z.string().nullable(),
  tasks: count,
  next: firing.nullable(),
  firings: z.array(firing).describe("Between `from` and `to`, if they are given."),
  moreFirings: z.boolean(),
});
export type ScheduleView = z.infer<typeof schedule>;

export const calendar = reference.extend({
  description: z.string(),
  weekdays: z.array(z.int()).describe("1 is Monday."),
  except: z.array(z.string()),
  plus: z.array(z.string()),
});
export type CalendarView = z.infer<typeof calendar>;

export const event = reference.extend({
  description: z.string(),
  cycle: grain.nullable().describe("`null` is a queue."),
  validForMs: z.number().nullable(),
  timeZone: z.string(),
  payload: jsonObject.nullable().describe("JSON Schema."),
  per: z.array(z.string()).optional().describe("Its dimensions."),
  overridden: z.array(z.enum(["validFor", "description"])),
  consumers: z.array(reference).describe("The tasks that wait for it."),
  lastOccurrence: occurrence.nullable(),
});
export type EventView = z.infer<typeof event>;

export const occurrenceDetail = occurrence.extend({
  payload: json,
  consumers: z.array(run).describe("The runs that it released; up to 100."),
});
export type OccurrenceDetail = z.infer<typeof occurrenceDetail>;

export const auditEntry = z.object({
  at: instant,
  project: z.string(),
  actor: z.string(),
  action: z.string(),
  task: z.string().nullable(),
  partition: partition.optional(),
  subject: z.string().nullable(),
  details: jsonObject,
});
export type AuditView = z.infer<typeof auditEntry>;

export const deployRecord = z.object({
  id: count,
  project: z.string(),
  deployedBy: z.string(),
  deployedAt: instant,
  commit: z.string().nullable(),
});
export type DeployView = z.infer<typeof deployRecord>;

export const versionDiff = z.object({
  from: count.nullable(),
  to: count,
  parts: z
    .array(z.object({ name: z.string(), before: z.string(), after: z.string(), patch: z.string() }))
    .describe("What differs: `settings`, `triggers`, and the code of each `node NAME`. `patch` is a unified diff."),
});
export type VersionDiff = z.infer<typeof versionDiff>;
