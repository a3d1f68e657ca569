import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the group robot's URL. */
  urlEnv: envNameSchema,
});

export type WeComSettings = z.output<typeof options>;

export const wecom = defineChannel({ name: "wecom", options, perMinute: 20, load: () => import("./send.ts") });
