import type { Member } from "./members.ts";
import { type Partition, partitionKey, valuesOfKey } from "./partition.ts";
import { ALWAYS, intersection } from "./spans.ts";

/** The partitions that a project's members make. Tasks and events with the same dimensions share them. */
export class Partitions {
  readonly #members = new Map<string, Member[]>();
  readonly #products = new Map<string, Map<string, Partition>>();

  constructor(members: Member[]) {
    for (const member of members.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const others = this.#members.get(member.dimension);
      if (others) others.push(member);
      else this.#members.set(member.dimension, [member]);
    }
  }

  membersOf(dimension: string): Member[] {
    return this.#members.get(dimension) ?? [];
  }

  /** By key, in the order of their values. */
  of(dimensions: readonly string[]): Map<string, Partition> {
    const known = this.#products.get(dimensions.join());
    if (known) return known;
    let partial: Omit<Partition, "key">[] = [{ values: {}, spans: ALWAYS }];
    for (const name of dimensions) {
      const members = this.membersOf(name);
      partial = partial.flatMap(({ values, spans }) =>
        members.map((each) => ({ values: { ...values, [name]: each.value }, spans: intersection(spans, each.spans) })),
      );
    }
    const keyed = partial.map(({ values, spans }) => ({ key: partitionKey(values, [...dimensions]), values, spans }));
    const product = new Map(keyed.map((partition) => [partition.key, partition]));
    this.#products.set(dimensions.join(), product);
    return product;
  }
}

/** A partition of dimensions that its task no longer has. */
export function formerPartition(key: string): Partition {
  return { key, values: valuesOfKey(key), spans: [] };
}
