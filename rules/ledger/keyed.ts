export type PartitionKey = string | number;

/** With fewer, an array would be mostly gaps. */
const MANY = 256;

/** Values by key. Once it has many ids they go in an array, which is smaller than a map and faster to read. */
export class Keyed<Value> {
  readonly #byKey = new Map<PartitionKey, Value | undefined>();
  #byId: (Value | undefined)[] | undefined;

  get(key: PartitionKey): Value | undefined {
    return this.#byId && isId(key) ? this.#byId[key] : this.#byKey.get(key);
  }

  set(key: PartitionKey, value: Value | undefined): void {
    if (!this.#byId && isId(key) && this.#byKey.size >= MANY) this.#moveIds();
    if (this.#byId && isId(key)) this.#byId[key] = value;
    else this.#byKey.set(key, value);
  }

  values(): (Value | undefined)[] {
    return [...this.#byKey.values(), ...Object.values(this.#byId ?? [])];
  }

  #moveIds(): void {
    this.#byId = [];
    for (const [key, value] of this.#byKey) if (isId(key) && this.#byKey.delete(key)) this.#byId[key] = value;
  }
}

/** Stand-ins have negative ids. */
function isId(key: PartitionKey): key is number {
  return typeof key === "number" && key >= 0;
}
