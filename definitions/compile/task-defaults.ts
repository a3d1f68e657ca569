import { z } from "zod";
import { TROUBLE } from "../../rules/alerts/notices.ts";
import { readersOf } from "../../rules/manifest/option.ts";
import { INHERITED_OPTIONS } from "../../rules/manifest/task-options.ts";
import { NOTICE_KINDS } from "../../rules/manifest.ts";
import { ChannelHandle } from "../declare/handles.ts";
import { oneOrMore } from "../options/values.ts";
import { retrySchema } from "./nodes.ts";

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
  ...readersOf(INHERITED_OPTIONS),
  retry: retrySchema.optional(),
  notify: oneOrMore(notifySchema, 0).optional(),
});

export type Defaults = z.output<typeof taskDefaults>;
