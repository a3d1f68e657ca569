import { z } from "zod";
import { ChannelHandle, type ChannelSchema } from "../channel.ts";
import { type OneOrMore, optionOf } from "../declaration.ts";
import { siteOf } from "../site.ts";
import { oneOrMore } from "../values.ts";
import { envNameSchema } from "./computed.ts";

export type ChannelOptions = {
  /** The worker's variable that holds the URL of the webhook, the bot or the SMTP server. */
  urlEnv: string;
  /** The most messages to send in a minute. The default is what the service allows. */
  perMinute?: number;
} & (
  | { kind: "email"; from: string; to: OneOrMore<string> }
  | { kind: "slack" | "wecom" }
  | {
      kind: "webhook" | "lark" | "dingtalk";
      /** The worker's variable that holds the secret with which to sign. */
      secretEnv?: string;
    }
);

const PER_MINUTE = { email: 30, webhook: 60, slack: 60, lark: 100, dingtalk: 20, wecom: 20 };
const MOST_RECIPIENTS = 100;

const addressSchema = z
  .string()
  .regex(
    /^([^\s<>@,;]+@[^\s<>@,;]+|[^\p{Cc}<>]*<[^\s<>@,;]+@[^\s<>@,;]+>)$/u,
    'is not one address. Write "ops@example.com" or "Ops <ops@example.com>", and several as a list.',
  );

const common = z.object({
  kind: z.enum(Object.keys(PER_MINUTE) as ChannelOptions["kind"][]),
  urlEnv: envNameSchema,
  perMinute: z.int().min(1).max(6000).optional(),
});
const unsigned = common.strict();
const signed = unsigned.extend({ secretEnv: envNameSchema.optional() });
const email = unsigned.extend({ from: addressSchema, to: oneOrMore(addressSchema, 1, MOST_RECIPIENTS) });

const SCHEMAS = new Map<unknown, z.ZodType<z.output<typeof common>>>(
  Object.entries({ email, webhook: signed, slack: unsigned, lark: signed, dingtalk: signed, wecom: unsigned }),
);

/** Declares a place that notices and messages go to. */
export function channel(name: string, options: ChannelOptions): ChannelHandle {
  const schema: ChannelSchema = (SCHEMAS.get(optionOf(options, "kind")) ?? common).transform(
    ({ kind, perMinute = PER_MINUTE[kind], ...settings }) => ({ kind, perMinute, settings }),
  );
  return new ChannelHandle(name, options, siteOf(channel), schema);
}
