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

  /** It left before the first period, so it must get no run and hold up none. But every gather's inputs are renumbered. */
  async addDepartedShop(): Promise<void> {
    const body = { value: `closed-${this.sent.length}`, from: "2025-01-01", through: "2025-06-30" };
    await this.#post(`Shop ${body.value}`, "/v1/dimensions/shop/members", body, {}, this.sent.length);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#sendings);
  }

  async #send(event: string, subject: string, firstApi: number): Promise<void> {
    const [body, headers] =
      event === "orders" ? [{ payload: subject }, { "idempotency-key": subject }] : [{ period: subject }, {}];
    this.#cluster.note({ kind: "sending", event, subject });
    if (await this.#post(`${event} ${subject}`, `/v1/events/${event}`, body, headers, firstApi))
      this.#cluster.note({ kind: "accepted", event, subject });
  }

  async #post(what: string, path: string, body: object, headers: object, firstApi: number): Promise<boolean> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const answer = await this.#cluster.request(firstApi + tries, path, body, headers).catch(() => {});
      const text = await answer?.text().catch(String);
      if (answer?.ok) return true;
      if (answer && !answer.headers.has("retry-after")) {
        this.surprises.push(`${what} was answered with ${answer.status}: ${text}`);
        return false;
      }
      await setTimeout(RETRY_MS);
    }
    this.surprises.push(`${what} was never accepted.`);
    return false;
  }
}
