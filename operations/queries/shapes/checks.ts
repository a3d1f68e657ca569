import { z } from "zod";
import { CHECK_STATUSES } from "../../../rules/nodes/check-result.ts";
import { jsonObject } from "./common.ts";

const finding = z.object({
  status: z.enum(CHECK_STATUSES).describe("`unjudged`: too few periods came before it to compare it with."),
  value: z.number().nullable(),
  summary: z.string(),
});

export const checkResult = finding.extend({ rows: z.array(jsonObject).describe("Up to 20, kept as long as logs.") });

export const checkHistory = z.object({
  checks: z.array(
    z.object({
      node: z.string(),
      results: z
        .array(finding.extend({ period: z.string(), runId: z.string() }))
        .describe("The newest result of each period, newest period first."),
    }),
  ),
});
export type CheckHistory = z.infer<typeof checkHistory>;
