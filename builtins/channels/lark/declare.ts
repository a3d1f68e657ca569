import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the custom bot's URL. */
  urlEnv: envNameSchema,
  /** The worker's variable that holds the bot's signature secret. */
  secretEnv: envNameSchema.optional(),
});

export type LarkSettings = z.output<typeof options>;

export const lark = defineChannel({ name: "lark", options, perMinute: 100, load: () => import("./send.ts") });
