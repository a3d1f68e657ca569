import type { BUILT_IN_CHANNELS } from "../../builtins/channels/kinds.ts";
import type { ChannelKind } from "../../extend/channel.ts";
import type { NoticeKind } from "../../rules/manifest.ts";
import { ChannelHandle } from "./handles.ts";
import { siteOf } from "./site.ts";

/** A channel by itself is told of failures, timeouts, deadlines, blocked periods and recoveries. */
export type Notify = ChannelHandle | { channel: ChannelHandle; on?: readonly NoticeKind[] };

interface Rate {
  /** The most messages to send in a minute. The default is what the service allows. */
  perMinute?: number;
  /** `false` sends each notice by itself. By default a flood is folded into one digest. */
  digest?: boolean;
}

type BuiltIn = typeof BUILT_IN_CHANNELS;

/** zod types an object with no keys as one whose every key is `never`, which would refuse `kind`. */
type OwnOptions<Kind> =
  Kind extends ChannelKind<unknown, infer Given> ? (Given extends Record<string, never> ? unknown : Given) : never;

/** The options of a channel of a built-in kind. */
export type ChannelOptions = {
  [Name in keyof BuiltIn]: { kind: Name } & Rate & OwnOptions<BuiltIn[Name]>;
}[keyof BuiltIn];

/**
 * Declares a place that notices and messages go to. `kind` names a built-in kind, or is made by `defineChannel`.
 *
 * @example
 * ```ts
 * export const onCall = channel("on-call", { kind: "slack", urlEnv: "SLACK_WEBHOOK_URL" });
 * ```
 */
export function channel<Kind extends ChannelKind>(
  name: string,
  options: ChannelOptions | ({ kind: Kind } & Rate & NoInfer<OwnOptions<Kind>>),
): ChannelHandle {
  return new ChannelHandle(name, options, siteOf(channel));
}
