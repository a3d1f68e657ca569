const MAX_ENTRIES = 4096;

/** Remembers answers by key, and starts afresh when full, so that a long-lived process stays small. */
export class Memo<Value> {
  readonly #values = new Map<string, Value>();

  get(key: string): Value | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: Value): Value {
    if (this.#values.size >= MAX_ENTRIES) this.#values.clear();
    this.#values.set(key, value);
    return value;
  }
}
