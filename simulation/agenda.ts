interface Entry<Item> {
  key: number;
  /** How many were added before it. */
  order: number;
  item: Item;
}

/** Items by a number, such as an instant. The lowest number's come out first, in the order in which they were added. */
export class Agenda<Item> {
  /** A binary heap. */
  readonly #entries: Entry<Item>[] = [];
  #added = 0;

  get first(): number {
    return this.#entries[0]?.key ?? Number.POSITIVE_INFINITY;
  }

  add(key: number, item: Item): void {
    const entries = this.#entries;
    const entry = { key, order: this.#added++, item };
    let at = entries.length;
    for (; at > 0 && isBefore(entry, entries[(at - 1) >> 1] as Entry<Item>); at = (at - 1) >> 1)
      entries[at] = entries[(at - 1) >> 1] as Entry<Item>;
    entries[at] = entry;
  }

  /** Removes the items of the lowest number. The agenda must not be empty. */
  take(): Item[] {
    const { first } = this;
    const items = [this.#takeOne()];
    while (this.first === first) items.push(this.#takeOne());
    return items;
  }

  #takeOne(): Item {
    const entries = this.#entries;
    const { item } = entries[0] as Entry<Item>;
    const last = entries.pop() as Entry<Item>;
    let at = 0;
    for (let child = 1; child < entries.length; at = child, child = 2 * at + 1) {
      if (child + 1 < entries.length && isBefore(entries[child + 1] as Entry<Item>, entries[child] as Entry<Item>))
        child++;
      if (isBefore(last, entries[child] as Entry<Item>)) break;
      entries[at] = entries[child] as Entry<Item>;
    }
    if (entries.length > 0) entries[at] = last;
    return item;
  }
}

function isBefore(a: Entry<unknown>, b: Entry<unknown>): boolean {
  return a.key < b.key || (a.key === b.key && a.order < b.order);
}
