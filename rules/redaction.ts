import type { Json } from "./manifest.ts";
import { finderOf, type Range } from "./redaction/spellings.ts";

const REDACTED = "[redacted]";

/** Hides a growing set of secrets, in every spelling. */
export class Redactor {
  readonly #finders = new Map<string, (text: string) => Range[]>();

  constructor(secrets: Iterable<string> = []) {
    this.add(secrets);
  }

  add(secrets: Iterable<string>): void {
    for (const secret of secrets) if (secret && !this.#finders.has(secret)) this.#finders.set(secret, finderOf(secret));
  }

  text(text: string): string {
    // All are found before any is replaced, so that of two that overlap no part stays in view.
    const found = [...this.#finders.values()].flatMap((find) => find(text));
    let shown = "";
    let position = 0;
    for (const [start, end] of found.sort(([a], [b]) => a - b)) {
      if (start >= position) shown += text.slice(position, start) + REDACTED;
      position = Math.max(position, end);
    }
    return shown + text.slice(position);
  }

  /** A copy to show. It must never be passed on as data. */
  json(value: Json): Json {
    if (this.#finders.size === 0 || value === null || typeof value === "boolean") return value;
    if (Array.isArray(value)) return value.map((item) => this.json(item));
    if (typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)]));
    }
    const shown = this.text(String(value));
    return shown === String(value) ? value : shown;
  }

  /** The secrets that the value holds. */
  foundIn(value: Json): string[] {
    if (this.#finders.size === 0) return [];
    const text = textsOf(value, []).join("\0");
    return [...this.#finders].filter(([, find]) => find(text).length > 0).map(([secret]) => secret);
  }
}

function textsOf(value: Json, texts: string[]): string[] {
  if (typeof value === "string" || typeof value === "number") texts.push(String(value));
  else if (Array.isArray(value)) for (const item of value) textsOf(item, texts);
  else if (value && typeof value === "object") {
    for (const [key, item] of Object.entries(value)) {
      texts.push(key);
      textsOf(item, texts);
    }
  }
  return texts;
}

/** How a stored value is shown, given the secrets that its worker found in it. */
export function shownJson<Value extends Json>(value: Value, secrets: readonly string[] | null | undefined): Value {
  return new Redactor(secrets ?? []).json(value) as Value;
}
