import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the custom robot's URL. */
  urlEnv: envNameSchema,
  /** The worker's variable that holds the robot's `SEC…` secret. */
  secretEnv: envNameSchema.optional(),
});

export type DingTalkSettings = z.output<typeof options>;

export const dingtalk = defineChannel({ name: "dingtalk", options, perMinute: 20, load: () => import("./send.ts") });
