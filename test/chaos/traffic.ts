import { setTimeout } from "node:timers/promises";
import { hourAfter } from "./check.ts";
import type { Cluster } from "./cluster.ts";

const FIRST_PERIOD = "2026-01-01T00";
const RETRY_MS = 300;
const MAX_TRIES = 600;

/** Sends events as a careful client does: to either API process, again and again with one key until it gets 202. */
export class Traffic {
  /** Answers that no outage excuses. */
  readonly surprises: string[] = [];
  readonly sent: [event: string, subject: string][] = [];
  readonly #cluster: Cluster;
  readonly #sendings: Promise<void>[] = [];
  #periods = 0;
  #orders = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  nextPeriod(): string {
    return hourAfter(FIRST_PERIOD, this.#periods++);
  }

  nextOrder(): string {
    return `order-${++this.#orders}`;
  }

  /** Only orders have a key. A period that is sent again is a renewal, which must fire nothing. */
  send(event: string, subject: string): Promise<void> {
    const sending = this.#send(event, subject, this.sent.push([event, subject]));
    this.#sendings.push(sending);
    return sending;
  }

  async idle(): Promise<void> {
    await Promise.all(this.#sendings);
  }

  async #send(event: string, subject: string, firstApi: number): Promise<void> {
    const [body, headers] =
      event === "orders" ? [{ payload: subject }, { "idempotency-key": subject }] : [{ period: subject }, {}];
    this.#cluster.note({ kind: "sending", event, subject });
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const answer = await this.#cluster
        .request(firstApi + tries, `/v1/events/${event}`, body, headers)
        .catch(() => {});
      const text = await answer?.text().catch(String);
      if (answer?.status === 202) return this.#cluster.note({ kind: "accepted", event, subject });
      if (answer && !answer.headers.has("retry-after"))
        return void this.surprises.push(`${event} ${subject} was answered with ${answer.status}: ${text}`);
      await setTimeout(RETRY_MS);
    }
    this.surprises.push(`${event} ${subject} was never accepted.`);
  }
}
