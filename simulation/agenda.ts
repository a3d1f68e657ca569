/** Items by a number, such as an instant. The lowest number's come out first, in the order in which they were added. */
export class Agenda<Item> {
  readonly #items = new Map<number, Item[]>();
  /** A binary heap. */
  readonly #keys: number[] = [];

  get first(): number {
    return this.#keys[0] ?? Number.POSITIVE_INFINITY;
  }

  add(key: number, item: Item): void {
    const items = this.#items.get(key);
    if (items) return void items.push(item);
    this.#items.set(key, [item]);
    const keys = this.#keys;
    let at = keys.length;
    for (; at > 0 && (keys[(at - 1) >> 1] as number) > key; at = (at - 1) >> 1)
      keys[at] = keys[(at - 1) >> 1] as number;
    keys[at] = key;
  }

  /** Removes the items of the lowest number. The agenda must not be empty. */
  take(): Item[] {
    const { first } = this;
    const items = this.#items.get(first) as Item[];
    this.#items.delete(first);
    const keys = this.#keys;
    const last = keys.pop() as number;
    let at = 0;
    for (let child = 1; child < keys.length; at = child, child = 2 * at + 1) {
      if (child + 1 < keys.length && (keys[child + 1] as number) < (keys[child] as number)) child++;
      if ((keys[child] as number) >= last) break;
      keys[at] = keys[child] as number;
    }
    if (keys.length > 0) keys[at] = last;
    return items;
  }
}
