import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the URL of a workflow that starts "when a Teams webhook request is received". */
  urlEnv: envNameSchema,
});

export type TeamsSettings = z.output<typeof options>;

export const teams = defineChannel({ name: "teams", options, perMinute: 30, load: () => import("./send.ts") });
