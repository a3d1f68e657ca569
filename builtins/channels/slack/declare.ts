import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the incoming webhook's URL. */
  urlEnv: envNameSchema,
});

export type SlackSettings = z.output<typeof options>;

export const slack = defineChannel({ name: "slack", options, perMinute: 60, load: () => import("./send.ts") });
