// The outbox of notices. A broken channel holds up only its own notices, and never a run. They are kept until it is back.
import { setTimeout } from "node:timers/promises";
import type { Sent } from "../../extend/channel.ts";
import type { Message } from "../../extend/message.ts";
import { FLOOD_WINDOW_MS, nextBatch } from "../../rules/alerts/batches.ts";
import type { ChannelSpec } from "../../rules/manifest.ts";
import { DAY } from "../../rules/time/days.ts";
import {
  type ChannelName,
  channelsWithNotices,
  claimNotices,
  dropNotices,
  recordFailure,
  recordSent,
  type StoredNotice,
  unsentNotices,
} from "../../store/notices.ts";
import { causeOf } from "../runtime/log.ts";
import type { Services } from "../runtime/services.ts";
import { DeliveryError } from "./delivery-error.ts";
import { messageOf } from "./messages.ts";

const FIRST_RETRY_MS = 5000;
const MAX_RETRY_DELAY_MS = 60_000;
const MAX_RETRY_AFTER_MS = DAY;
const LEASE_MS = 60_000;
const MANY_UNSENT = 100;
const GATHERING_PAUSE_MS = 500;
/** A channel that is no longer declared will probably not be back. */
const KEEP_FOR_REMOVED_DAYS = 7;

/** Makes one attempt, with the kinds of channel in the code that the worker has now. */
export type Deliver = (channel: ChannelSpec, message: Message) => Promise<Sent>;

export class Outbox {
  readonly #services: Services;
  readonly #signal: AbortSignal;
  readonly #send: Deliver;
  readonly #draining = new Map<string, Promise<void>>();

  constructor(services: Services, signal: AbortSignal, deliver: Deliver) {
    this.#send = deliver;
    this.#services = services;
    this.#signal = signal;
  }

  /** Starts sending to each channel that has notices due. */
  async send(project: string): Promise<void> {
    for (const channel of await channelsWithNotices(this.#services.store.sql, project)) {
      const key = `${project}/${channel}`;
      if (this.#draining.has(key)) continue;
      const draining = this.#drain({ project, channel })
        .catch(
          (error) =>
            this.#signal.aborted || this.#services.log("warn", "Notices could not be read.", { error: causeOf(error) }),
        )
        .then(() => void this.#draining.delete(key));
      this.#draining.set(key, draining);
    }
  }

  async idle(): Promise<void> {
    await Promise.all(this.#draining.values());
  }

  async #drain(name: ChannelName): Promise<void> {
    const { store } = this.#services;
    while (!this.#signal.aborted) {
      const channels = store.knownCatalog.projects.get(name.project)?.deployment.channels;
      const channel = channels?.find((each) => each.name === name.channel);
      const { unsent, recent } = await unsentNotices(store.sql, name, FLOOD_WINDOW_MS);
      const batch = channel ? nextBatch(unsent, recent, channel) : unsent;
      // While a flood gathers, each new notice would otherwise have all of it read again at once.
      if (batch.length === 0) return unsent.length > MANY_UNSENT ? this.#pause(GATHERING_PAUSE_MS) : undefined;
      const ids = batch.map(({ id }) => id);
      const notices = await claimNotices(store.sql, name, ids, LEASE_MS);
      if (notices.length === 0) return;
      if (!channel) return this.#keepForRemoved(name, notices);
      const pauseMs = await this.#attempt(name, channel, notices);
      if (pauseMs > MAX_RETRY_DELAY_MS) return;
      await this.#pause(pauseMs);
    }
  }

  #pause(ms: number): Promise<void> {
    return setTimeout(ms, undefined, { signal: this.#signal });
  }

  /** Sends one message, records the result, and gives the time until the channel's next turn. */
  async #attempt(name: ChannelName, channel: ChannelSpec, notices: StoredNotice[]): Promise<number> {
    const { store, log } = this.#services;
    const message = messageOf(this.#services, notices);
    const spacingMs = 60_000 / channel.perMinute;
    const result = await this.#send(channel, message).catch((error) =>
      error instanceof DeliveryError ? error : new DeliveryError(causeOf(error)),
    );
    if (!(result instanceof DeliveryError)) {
      const { refused = [] } = result;
      await recordSent(store.sql, name, notices, { refused, pauseMs: spacingMs });
      if (refused.length > 0)
        log("warn", "Some recipients of a notice were refused.", { ...name, refused: refused.join("; ") });
      return spacingMs;
    }
    const attempts = notices.reduce((most, each) => Math.max(most, each.attempts), 1);
    const askedMs = Math.min(result.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
    const retryInMs = askedMs || Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), MAX_RETRY_DELAY_MS);
    const pauseMs = Math.max(spacingMs, askedMs);
    await recordFailure(store.sql, name, notices, { error: result.message, retryInMs, pauseMs });
    if (notices.some(({ error }) => error !== result.message))
      log("warn", "A notice was not sent, and will be tried again.", { title: message.title, error: result.message });
    return pauseMs;
  }

  async #keepForRemoved(name: ChannelName, notices: StoredNotice[]): Promise<void> {
    const { store, log } = this.#services;
    const error = `Channel "${name.channel}" is no longer declared. Its notices are kept for ${KEEP_FOR_REMOVED_DAYS} days.`;
    await recordFailure(store.sql, name, notices, { error, retryInMs: MAX_RETRY_DELAY_MS, pauseMs: 0 });
    const count = await dropNotices(store.sql, name, KEEP_FOR_REMOVED_DAYS * DAY);
    if (count > 0)
      log("error", "Notices were given up, since their channel is no longer declared.", { ...name, count });
  }
}
