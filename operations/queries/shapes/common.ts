// The files in this folder describe what queries take and give. They import nothing that a browser lacks.
import { z } from "zod";
import type { Json, JsonObject } from "../../../rules/manifest.ts";

export const MAX_ITEMS = 1000;
export const MAX_NAMES = 5000;

export const instant = z.iso.datetime().describe("UTC, ISO 8601.");
export const givenInstant = z.iso.datetime({ offset: true, error: 'must be a time such as "2027-03-01T06:00:00Z"' });
export const givenName = z.string().regex(/^[^,]{1,121}$/u, "must be a name, or project/name");
export const givenText = z.string().min(1).max(300);
export const givenReason = givenText.optional().describe("Why, for the audit log and `why`.");
export const givenPeriod = z.string().max(40).describe("A period key, or yyyyMMdd, yyyyMMddHH or yyyyMMddHHmm.");
export const count = z.int().nonnegative();

// Bodies come from JSON.parse, so there is nothing to check in these.
export const json = z.unknown() as z.ZodType<Json, Json>;
export const jsonObject = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject, JsonObject>;

export const reference = z.object({ project: z.string(), name: z.string() });
export const partition = z.record(z.string(), z.string()).describe("Its member of each dimension, if it has `per`.");
export const givenPartition = z
  .record(z.string().max(60), z.union([z.string(), z.int()]), 'must be members by dimension, such as { "tenant": "a" }')
  .optional()
  .describe("Members by dimension. In a URL, `partition=tenant=a` for each.");
export const taskPeriod = z.object({
  project: z.string(),
  task: z.string(),
  partition: partition.optional(),
  period: z.string(),
});
export const grain = z.enum(["minute", "hour", "day"]);
export const mode = z.enum(["normal", "dry-run", "paused"]);

export const paging = {
  limit: z.int().min(1).max(MAX_ITEMS).default(100),
  cursor: z.string().max(8000).optional().describe("The `next` of the page before."),
};

export interface Paging {
  limit: number;
  cursor?: string | undefined;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}
