import { z } from "zod";
import { CAUSES, STATUSES } from "../../../rules/ledger/records.ts";
import { PRIORITIES } from "../../../rules/manifest.ts";
import { givenInstant, givenName, givenPartition, givenPeriod, givenText, MAX_NAMES, mode } from "./common.ts";

export const frequency = z.enum(["minute", "hour", "day", "week", "month", "year", "once", "none"]);

/** A task must pass every field given, and match any one value of a list. */
export const taskFilter = z.strictObject({
  project: givenName.optional(),
  q: givenText.optional().describe("Part of a name. Its letters may lie apart, and a slip or two is forgiven."),
  mine: z.boolean().optional().describe("Owned by the person or one of their groups, or by the token's owner."),
  owner: z.array(givenText).optional(),
  folder: z.array(z.string().max(300)).optional().describe("Includes the folders under it."),
  kind: z.array(givenName).optional().describe("Has a node of this kind."),
  mode: z.array(mode).optional(),
  priority: z.array(z.enum(PRIORITIES)).optional(),
  frequency: z.array(frequency).optional(),
  resourceGroup: z.array(givenName).optional(),
  tag: z.array(givenText).optional(),
  plan: z.array(givenName).optional(),
  updatedFrom: givenInstant.optional(),
  updatedTo: givenInstant.optional(),
});
export type TaskFilter = z.infer<typeof taskFilter>;

export const runFilter = taskFilter.extend({
  task: z.array(givenName).max(MAX_NAMES).optional(),
  period: givenPeriod.optional(),
  partition: givenPartition,
  from: givenPeriod.optional().describe("The first period. A date covers its whole day."),
  through: givenPeriod.optional().describe("The last period."),
  status: z.array(z.enum(STATUSES)).optional(),
  cause: z.array(z.enum(CAUSES)).optional(),
  createdFrom: givenInstant.optional(),
  createdTo: givenInstant.optional(),
  endedFrom: givenInstant.optional(),
  stale: z.boolean().optional(),
  newest: z
    .boolean()
    .optional()
    .describe("Only runs that no later run has replaced, and that are neither partial nor aside."),
  backfill: givenName.optional(),
});
export type RunFilter = z.infer<typeof runFilter>;
