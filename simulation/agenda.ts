/** Items by a number, such as an instant. The lowest number's come out first, in the order in which they were added. */
export class Agenda<Item> {
  /**
   * A binary heap, stored as parallel arrays. Comparing numbers in one array is several times faster than in objects.
   */
  readonly #keys: number[] = [];
  /** How many were added before each. */
  readonly #orders: number[] = [];
  readonly #items: Item[] = [];
  #added = 0;

  get first(): number {
    return this.#keys.length > 0 ? (this.#keys[0] as number) : Number.POSITIVE_INFINITY;
  }

  add(key: number, item: Item): void {
    let at = this.#keys.length;
    for (; at > 0 && (this.#keys[(at - 1) >> 1] as number) > key; at = (at - 1) >> 1) this.#move((at - 1) >> 1, at);
    this.#keys[at] = key;
    this.#orders[at] = this.#added++;
    this.#items[at] = item;
  }

  /** Removes the items of the lowest number. The agenda must not be empty. */
  take(): Item[] {
    const { first } = this;
    const items = [this.#takeOne()];
    while (this.first === first) items.push(this.#takeOne());
    return items;
  }

  #takeOne(): Item {
    const item = this.#items[0] as Item;
    const last = this.#keys.length - 1;
    let at = 0;
    for (let child = 1; child < last; at = child, child = 2 * at + 1) {
      if (child + 1 < last && this.#isBefore(child + 1, child)) child++;
      if (this.#isBefore(last, child)) break;
      this.#move(child, at);
    }
    this.#move(last, at);
    this.#keys.pop();
    this.#orders.pop();
    this.#items.pop();
    return item;
  }

  #isBefore(a: number, b: number): boolean {
    const lead = (this.#keys[a] as number) - (this.#keys[b] as number);
    return lead < 0 || (lead === 0 && (this.#orders[a] as number) < (this.#orders[b] as number));
  }

  #move(from: number, to: number): void {
    this.#keys[to] = this.#keys[from] as number;
    this.#orders[to] = this.#orders[from] as number;
    this.#items[to] = this.#items[from] as Item;
  }
}
