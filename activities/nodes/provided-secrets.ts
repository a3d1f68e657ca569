// The last answer of the project's secrets provider. `secret()` is synchronous, so the provider is asked beforehand.
import { once } from "node:events";
import type { SecretsSource } from "../../definitions/declare/secrets.ts";
import { messageOf } from "../../definitions/options/faults.ts";

const TIMEOUT_MS = 10_000;
/** Each is looked for in every line of a log. */
const MAX_SECRETS = 1000;
/** A provider that has failed is asked again this soon, but not for every node. */
const RETRY_MS = 5000;
const MIN_REFRESH_MS = 1000;

export class ProvidedSecrets {
  /** `undefined` until the provider has answered once. */
  values: Map<string, string> | undefined;
  /** Why its last call failed, if it did. */
  failure: string | undefined;
  readonly #source: SecretsSource;
  readonly #hide: (value: string) => void;
  #askedAt = Number.NEGATIVE_INFINITY;
  #asking: Promise<void> | undefined;

  constructor(source: SecretsSource, hide: (value: string) => void) {
    this.#source = source;
    this.#hide = hide;
  }

  /** Asks the provider, unless its answer is young enough. It never rejects. */
  async refresh(atOnce: boolean): Promise<void> {
    const maxAgeMs = Math.min(this.#source.maxAgeMs, this.failure ? RETRY_MS : Number.POSITIVE_INFINITY);
    if (!atOnce && performance.now() - this.#askedAt < maxAgeMs) return;
    this.#asking ??= this.#ask();
    await this.#asking;
  }

  /** For a node that runs for longer than a secret lasts. Gives the function that stops it. */
  keepFresh(): () => void {
    const everyMs = Math.max(MIN_REFRESH_MS, this.#source.maxAgeMs / 2);
    const timer = setInterval(() => void this.refresh(false), everyMs).unref();
    return () => clearInterval(timer);
  }

  async #ask(): Promise<void> {
    const deadline = new AbortController();
    const { signal } = deadline;
    const timer = setTimeout(() => deadline.abort(), TIMEOUT_MS);
    const call = async (): Promise<unknown> => this.#source.provider({ signal });
    try {
      const answer = await Promise.race([call(), once(signal, "abort")]);
      signal.throwIfAborted();
      this.values = valuesIn(answer);
      this.failure = undefined;
      for (const value of this.values.values()) this.#hide(value);
    } catch (error) {
      this.failure = signal.aborted ? `it gave no answer within ${TIMEOUT_MS / 1000}s` : messageOf(error);
    }
    clearTimeout(timer);
    this.#askedAt = performance.now();
    this.#asking = undefined;
  }
}

/** No message quotes a value. */
function valuesIn(answer: unknown): Map<string, string> {
  const isObject = Object.prototype.toString.call(answer) === "[object Object]";
  if (!isObject) throw new Error("it must return an object that holds each secret under its name");
  const entries = Object.entries(answer as object).filter(([, value]) => value !== undefined && value !== "");
  if (entries.length > MAX_SECRETS)
    throw new Error(`it gave ${entries.length} secrets, and the limit is ${MAX_SECRETS}`);
  const [name] = entries.find(([, value]) => typeof value !== "string") ?? [];
  if (name !== undefined) throw new Error(`its value for ${name} is not text`);
  return new Map(entries);
}
