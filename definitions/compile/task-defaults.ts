import { z } from "zod";
import { type DeadlineSpec, type NoticeKind, PRIORITIES } from "../../rules/manifest.ts";
import { ChannelHandle, NOTICE_KINDS } from "../channel.ts";
import { delaySchema, durationSchema } from "../duration.ts";
import { LIMITS } from "../limits.ts";
import {
  labelSchema,
  logLevelSchema,
  modeSchema,
  nameSchema,
  oneOrMore,
  overlapSchema,
  timeSchema,
} from "../values.ts";
import { retrySchema } from "./nodes.ts";

const TROUBLE: NoticeKind[] = ["failure", "timeout", "deadline"];

const deadlineSchema = z.union(
  [
    timeSchema.transform((at): DeadlineSpec => ({ afterMs: 0, at })),
    z
      .strictObject({ after: delaySchema, at: timeSchema.optional() })
      .transform(({ after, at }): DeadlineSpec => ({ afterMs: after, at: at ?? null })),
  ],
  { error: 'is not a deadline. Write one like "06:00" or { after: "90m" }.' },
);

const notifySchema = z.preprocess(
  (value) => (value instanceof ChannelHandle ? { channel: value } : value),
  z.strictObject(
    {
      channel: z.instanceof(ChannelHandle, { error: "is not a channel." }),
      on: oneOrMore(z.enum(NOTICE_KINDS)).default(TROUBLE),
    },
    { error: ({ code }) => (code === "invalid_type" ? "is not a channel, or { channel, on }." : undefined) },
  ),
);

export const taskDefaults = z.strictObject({
  owner: labelSchema.optional(),
  tags: z.array(labelSchema).max(LIMITS.tags).optional(),
  mode: modeSchema.optional(),
  priority: z.enum(PRIORITIES).optional(),
  overlap: overlapSchema.optional(),
  retry: retrySchema.optional(),
  timeout: durationSchema.optional(),
  deadline: deadlineSchema.optional(),
  logLevel: logLevelSchema.optional(),
  resourceGroup: nameSchema.optional(),
  pool: nameSchema.optional(),
  notify: oneOrMore(notifySchema, 0).optional(),
});

export type Defaults = z.output<typeof taskDefaults>;
