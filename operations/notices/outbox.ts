// The outbox of notices. A broken channel holds up only its own notices, and never a run.
import { setTimeout } from "node:timers/promises";
import type { Message } from "../../extend/message.ts";
import type { ChannelSpec } from "../../rules/manifest.ts";
import { type ClaimedNotice, channelsWithNotices, claimNotice, settleNotice } from "../../store/notices.ts";
import { runLink } from "../runtime/effects.ts";
import { causeOf } from "../runtime/log.ts";
import type { Services } from "../runtime/services.ts";

const MAX_ATTEMPTS = 12;
const FIRST_RETRY_MS = 5000;
const MAX_RETRY_DELAY_MS = 3_600_000;
const LEASE_MS = 60_000;

/** Makes one attempt, with the kinds of channel in the code that the worker has now. */
export type Deliver = (channel: ChannelSpec, message: Message) => Promise<unknown>;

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
      const draining = this.#drain(project, channel)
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

  async #drain(project: string, name: string): Promise<void> {
    const { store, log } = this.#services;
    while (!this.#signal.aborted) {
      const channel = store.knownCatalog.projects.get(project)?.deployment.channels.find((each) => each.name === name);
      const spacingMs = channel ? 60_000 / channel.perMinute : 0;
      const notice = await claimNotice(store.sql, project, name, spacingMs, LEASE_MS);
      if (!notice) return;
      const error = channel ? await this.#deliver(channel, notice) : `Channel "${name}" is not deployed.`;
      const again = error !== null && notice.attempts < MAX_ATTEMPTS;
      await settleNotice(
        store.sql,
        notice.id,
        error,
        again ? Math.min(FIRST_RETRY_MS * 2 ** (notice.attempts - 1), MAX_RETRY_DELAY_MS) : null,
      );
      if (error)
        log(again ? "warn" : "error", `A notice was not sent${again ? ", and will be tried again" : ""}.`, {
          title: notice.title,
          error,
        });
      await setTimeout(spacingMs, undefined, { signal: this.#signal });
    }
  }

  async #deliver(channel: ChannelSpec, notice: ClaimedNotice): Promise<string | null> {
    const services = this.#services;
    const { id, kind, project, period, title, text, runId, createdAt } = notice;
    const task = services.store.knownCatalog.tasks.get(notice.taskId)?.name ?? "";
    const taskLink = `${services.publicUrl}/tasks/${encodeURIComponent(project)}/${encodeURIComponent(task)}?period=${period}`;
    const link = services.publicUrl ? (runId ? runLink(services, runId) : taskLink) : null;
    const message = { id: `${createdAt.toString(36)}-${id}`, kind, project, task, period, title, text, link };
    return this.#send(channel, message).then(() => null, causeOf);
  }
}
