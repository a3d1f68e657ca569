import { defineChannel, envNameSchema } from "tidegate/extend";
import { z } from "zod";

const options = z.object({
  /** The worker's variable that holds the server's URL. */
  urlEnv: envNameSchema,
  topic: z.string().min(1),
  /** The worker's variable that holds an access token. */
  tokenEnv: envNameSchema.optional(),
});

export type NtfySettings = z.output<typeof options>;

/** A kind of channel that publishes to a topic of an ntfy server. */
export const ntfy = defineChannel({ name: "ntfy", options, perMinute: 12, load: () => import("./send.ts") });
