export type BucketKey = string | number;

/** With fewer ids, or ids that lie further apart, an array would be mostly gaps. */
const MANY = 256;
const WIDEST_SPACING = 32;

/** Values by key. Once it has many ids they go in an array, which is smaller than a map and faster to read. */
export class Keyed<Value> {
  readonly #byKey = new Map<BucketKey, Value | undefined>();
  #byId: (Value | undefined)[] | undefined;

  get(key: BucketKey): Value | undefined {
    const byId = this.#byId;
    if (!byId || !isId(key)) return this.#byKey.get(key);
    return key < byId.length ? byId[key] : undefined;
  }

  set(key: BucketKey, value: Value | undefined): void {
    const { size } = this.#byKey;
    if (!this.#byId && isId(key) && size >= MANY && key < size * WIDEST_SPACING) this.#moveIds();
    const byId = this.#byId;
    if (!byId || !isId(key)) return void this.#byKey.set(key, value);
    // V8 keeps an array with wide gaps as a hash table.
    while (byId.length <= key) byId.push(undefined);
    byId[key] = value;
  }

  values(): (Value | undefined)[] {
    return [...this.#byKey.values(), ...(this.#byId ?? [])];
  }

  #moveIds(): void {
    this.#byId = [];
    for (const [key, value] of this.#byKey) if (isId(key) && this.#byKey.delete(key)) this.set(key, value);
  }
}

/** Placeholders for other projects' tasks have negative ids. */
function isId(key: BucketKey): key is number {
  return typeof key === "number" && key >= 0;
}
