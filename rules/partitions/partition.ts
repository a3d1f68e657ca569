// A partition is one member of each of a task's dimensions, such as tenant a in region eu.
import { Refusal } from "../refusal.ts";

/** Members by dimension. */
export type PartitionValues = Readonly<Record<string, string>>;

/** Period keys, both included. `null` leaves that end open. */
export interface MemberSpan {
  from: string | null;
  through: string | null;
}

export interface Partition {
  /** As in `region=eu,tenant=a`. It is escaped, so that it can be part of an id. */
  key: string;
  values: PartitionValues;
  /** When all its members count, in order. */
  spans: readonly MemberSpan[];
}

/** A task, an event or a trigger, which may have partitions or be one. */
export interface Partitioned<Self> {
  /** The one that was declared. That is itself, unless it is a partition. */
  base: Self;
  partition: Partition | null;
  /** By key, with those of members that have departed. */
  partitions: ReadonlyMap<string, Self>;
}

export const NO_PARTITIONS: ReadonlyMap<string, never> = new Map<string, never>();

export function partitionKey(values: PartitionValues, dimensions = Object.keys(values).sort()): string {
  return dimensions.map((name) => `${name}=${escaped(values[name] as string)}`).join(",");
}

export function valuesOfKey(key: string): PartitionValues {
  const pairs = key.split(",").map((pair) => pair.split("="));
  return Object.fromEntries(pairs.map(([name, value = ""]) => [name, decodeURIComponent(value)]));
}

/** As in `region=eu, tenant=Acme Inc`. */
export function partitionInWords(values: PartitionValues): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");
}

/** As in `load[tenant=a]`, or the bare name without a partition. */
export function withPartition(name: string, values: PartitionValues | null | undefined): string {
  return values ? `${name}[${partitionInWords(values)}]` : name;
}

/** How a task or an event is named in a sentence. */
export function labelOf({ name, partition }: { name: string; partition: Partition | null }): string {
  return withPartition(name, partition?.values);
}

/** To spread into an answer, which has the field only for a partition. */
export function partitionField(
  subject: { partition: Partition | null } | undefined,
): { partition?: PartitionValues } | undefined {
  return subject?.partition ? { partition: subject.partition.values } : undefined;
}

/** The options of a command that name a partition, quoted for a shell, each after a space. */
export function partitionFlags(values: PartitionValues | null | undefined): string {
  const quoted = (text: string): string =>
    /^[\p{L}\p{N}_.=@:/+-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return Object.entries(values ?? {})
    .map(([name, value]) => ` --partition ${quoted(`${name}=${value}`)}`)
    .join("");
}

/** Reads `tenant=a` and the like, as a command or a URL gives them. */
export function membersIn(texts: string[]): PartitionValues {
  const members = new Map<string, string>();
  for (const text of texts) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    const field = "partition";
    if (name === undefined || value === undefined)
      throw new Refusal("invalid", "A partition lacks its dimension.", { field, fix: "Write it as in tenant=a." });
    if ((members.get(name) ?? value) !== value)
      throw new Refusal("invalid", `The dimension "${name}" is given twice.`, {
        field,
        fix: "Take one member at a time.",
      });
    members.set(name, value);
  }
  return Object.fromEntries(members);
}

function escaped(value: string): string {
  return value.replace(/[^\p{L}\p{N}_.-]/gu, (character) => {
    const encoded = encodeURIComponent(character);
    return encoded === character ? `%${character.charCodeAt(0).toString(16).toUpperCase()}` : encoded;
  });
}
