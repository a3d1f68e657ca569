import { z } from "zod";
import { defineChannel, envNameSchema, oneOrMore } from "../../../extend.ts";

const MAX_RECIPIENTS = 100;

const addressSchema = z
  .string()
  .regex(
    /^([^\s<>@,;]+@[^\s<>@,;]+|[^\p{Cc}<>]*<[^\s<>@,;]+@[^\s<>@,;]+>)$/u,
    'is not one address. Write "ops@example.com" or "Ops <ops@example.com>", and several as a list.',
  );

const options = z.object({
  /** The worker's variable that holds the SMTP server's URL. */
  urlEnv: envNameSchema,
  from: addressSchema,
  to: oneOrMore(addressSchema, 1, MAX_RECIPIENTS) as z.ZodType<string[], string | readonly string[]>,
});

export type EmailSettings = z.output<typeof options>;

export const email = defineChannel({ name: "email", options, perMinute: 30, load: () => import("./send.ts") });
