import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the endpoint's URL. */
  urlEnv: envNameSchema,
  /** The worker's variable that holds the secret with which to sign. */
  secretEnv: envNameSchema.optional(),
});

export type WebhookSettings = z.output<typeof options>;

export const webhook = defineChannel({ name: "webhook", options, perMinute: 60, load: () => import("./send.ts") });
