import type { z } from "zod";
import { checkKindName, strictOptions } from "./kind-options.ts";
import type { Message } from "./message.ts";

/** One attempt to send one message. */
export interface Delivery<Settings = unknown> {
  /** What the kind's schema made of the channel's options, as deployed. */
  settings: Settings;
  /** Its title is one line, and it holds no control characters. Escape any markup that the service reads. */
  message: Message;
  /** Aborted when the attempt has taken too long. */
  signal: AbortSignal;
  /** Reads a variable of the worker's environment, and keeps its value out of the attempt's error. */
  secret(envName: string): string;
  /** Like `secret`, for a URL whose credentials, path and query are secret too. `"http"` also allows `https:`. */
  secretUrl(envName: string, scheme?: string): URL;
}

/** What `send` may report of a message that the service accepted. */
export interface Sent {
  /** The recipients that did not get it, each with the reason. They are shown, and the message is not sent again. */
  refused?: string[];
}

/** The module that sends to a kind of channel. */
export interface ChannelSender<Settings = unknown> {
  /**
   * Resolves once the service has accepted the message. If it throws, the message is tried again later. If the error
   * has a `retryAfterMs`, the channel gets nothing for that long.
   */
  send(delivery: Delivery<Settings>): Promise<void> | Promise<Sent | undefined>;
}

/** What `defineChannel` takes. */
export interface ChannelKindOptions<Settings = unknown> {
  /** What `diff` and the API call the kind. */
  name: string;
  /**
   * The kind's own options, as a `z.object` that gives JSON. They are deployed and shown, so a secret's option holds
   * the name of a variable. A key that it does not list is a fault.
   */
  options: z.ZodType<Settings>;
  /** How many messages the service takes in a minute. A channel can set its own. */
  perMinute: number;
  /**
   * The service keeps an incident open until it is resolved. It then always gets `recovered`, and a digest holds the
   * notices of one incident only.
   */
  incidents?: boolean;
  /** Imports the code that sends. Only a worker with a message to send calls it, so import clients there. */
  load(): Promise<ChannelSender<Settings>>;
}

/** A kind of channel. A project declares one with `channel(name, { kind, … })`, where `Given` is the other options. */
export interface ChannelKind<Settings = unknown, Given = unknown> extends ChannelKindOptions<Settings> {
  /** Only a type: it is never set. */
  readonly givenType?: Given;
}

export const MAX_PER_MINUTE = 6000;

/**
 * Defines a kind of channel. Tidegate queues, spaces and retries its messages.
 *
 * @example
 * ```ts
 * export const pager = defineChannel({
 *   name: "pager",
 *   options: z.object({ urlEnv: envNameSchema, team: z.string() }),
 *   perMinute: 30,
 *   load: () => import("./send.js"),
 * });
 *
 * export const onCall = channel("on-call", { kind: pager, urlEnv: "PAGER_URL", team: "data" });
 * ```
 */
export function defineChannel<Settings, Schema extends z.ZodType>(
  kind: ChannelKindOptions<Settings> & { options: Schema },
): ChannelKind<Settings, z.input<Schema>> {
  checkKindName("defineChannel", kind.name);
  const subject = `The kind of channel "${kind.name}"`;
  if (!(kind.perMinute > 0 && kind.perMinute <= MAX_PER_MINUTE)) {
    throw new TypeError(`${subject} needs a perMinute above 0 and at most ${MAX_PER_MINUTE}.`);
  }
  if (typeof kind.load !== "function") {
    throw new TypeError(`${subject} has no load. Give it load: () => import("./send.js").`);
  }
  return { ...kind, options: strictOptions<Settings>(subject, kind.options, ["kind", "perMinute", "digest"]) };
}
