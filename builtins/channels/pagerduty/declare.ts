import { z } from "zod";
import { defineChannel, envNameSchema } from "../../../extend.ts";

const options = z.object({
  /** The worker's variable that holds the integration key of an Events API v2 integration. */
  keyEnv: envNameSchema,
  /** The account's service region. The default is `"us"`. */
  region: z.enum(["us", "eu"]).optional(),
  /** The worker's variable that holds another endpoint's URL, such as a proxy's. It replaces the region's. */
  urlEnv: envNameSchema.optional(),
  /** The severity of failures, timeouts and deadlines. The default is `"error"`. */
  severity: z.enum(["critical", "error", "warning", "info"]).optional(),
});

export type PagerDutySettings = z.output<typeof options>;

export const pagerduty = defineChannel({
  name: "pagerduty",
  options,
  perMinute: 120,
  incidents: true,
  load: () => import("./send.ts"),
});
