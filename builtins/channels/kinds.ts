import type { ChannelKind } from "../../extend.ts";
import { dingtalk } from "./dingtalk/declare.ts";
import { email } from "./email/declare.ts";
import { lark } from "./lark/declare.ts";
import { pagerduty } from "./pagerduty/declare.ts";
import { slack } from "./slack/declare.ts";
import { teams } from "./teams/declare.ts";
import { webhook } from "./webhook/declare.ts";
import { wecom } from "./wecom/declare.ts";

/** The kinds that a channel can name in text, as in `kind: "slack"`. */
export const BUILT_IN_CHANNELS = { email, webhook, slack, teams, pagerduty, lark, dingtalk, wecom };

export function builtInChannel(name: string): ChannelKind | undefined {
  return Object.values<ChannelKind>(BUILT_IN_CHANNELS).find((kind) => kind.name === name);
}
