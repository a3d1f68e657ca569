import { z } from "zod";
import { PERIOD_STATES } from "../../../rules/why/states.ts";
import { count, givenReason, MAX_NAMES, pageOf, partition, reference } from "./common.ts";

const givenDate = z.string().max(40).nullish();

export const dimension = reference.extend({
  description: z.string(),
  source: z.enum(["values", "list", "api"]).describe("Where its members come from."),
  members: count.describe("How many count today."),
  allMembers: count.describe("With those that have departed or are yet to come."),
  tasks: z.array(z.string()).describe("The tasks that are per it."),
  events: z.array(z.string()),
});
export type DimensionView = z.infer<typeof dimension>;

export const member = z
  .object({
    value: z.string(),
    counts: z.boolean().describe("Whether it counts today."),
    spans: z
      .array(z.object({ from: z.string().nullable(), through: z.string().nullable() }))
      .describe("The dates for which it counts, both included. `null` is an open end."),
  })
  .meta({ id: "Member" });
export type MemberView = z.infer<typeof member>;

const memberChange = z.strictObject({
  value: z.union([z.string(), z.int()], "must be text or a whole number"),
  from: givenDate.describe("Its first date. By default today, or as it was. `null` is from the start."),
  through: givenDate.describe("Its last date. By default it has none."),
});

export const membersRequest = memberChange.partial().extend({
  members: z.array(memberChange).min(1).max(MAX_NAMES).optional().describe("Several at once: all or none."),
  reason: givenReason,
});
export type MembersRequest = z.infer<typeof membersRequest>;

export const membersResult = z.object({ changed: z.array(member).describe("Those that were not as asked already.") });

export const periodState = z.enum(PERIOD_STATES);
export const stateCounts = z.array(z.object({ state: periodState, count }));

export const grid = pageOf(
  z.object({
    partition,
    paused: z.boolean().describe("An operator has paused this partition."),
    cells: z
      .array(z.object({ state: periodState, runId: z.string().nullable() }).nullable())
      .describe("One for each of `periods`. `null` where its members do not count."),
  }),
).extend({
  periods: z.array(z.string()).describe("Oldest first."),
  earlier: z.string().nullable().describe("Pass it as `through` to get the periods before these."),
  total: count.describe("How many partitions there are, on all pages."),
});
export type Grid = z.infer<typeof grid>;
