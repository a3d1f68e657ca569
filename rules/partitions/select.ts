// Which partitions a person, a sender or a node means.
import type { Event, Task } from "../catalog/catalog.ts";
import { Refusal } from "../refusal.ts";
import { memberValue } from "./members.ts";
import { labelOf, type PartitionValues, partitionInWords, partitionKey } from "./partition.ts";
import { isMember, spansInWords } from "./spans.ts";

/** Members by dimension, as they are given. A number stands for its digits. */
export type GivenPartition = Readonly<Record<string, string | number>>;

/** Whether it is declared with `per`. Then it has no runs or occurrences of its own: its partitions have them. */
export function hasDimensions({ spec, partition }: Task | Event): boolean {
  return partition === null && spec.per !== undefined;
}

export function readPartition(given: GivenPartition | undefined): PartitionValues {
  const pairs = Object.entries(given ?? {}).map(([name, value]) => [name, memberValue(value, "partition")]);
  return Object.fromEntries(pairs.sort(([a = ""], [b = ""]) => (a < b ? -1 : 1)));
}

export function hasMembers({ partition }: Task | Event, wanted: PartitionValues): boolean {
  for (const name in wanted) if (partition?.values[name] !== wanted[name]) return false;
  return true;
}

export function refuseUnknownDimensions(subject: Task | Event, wanted: PartitionValues): void {
  const { per = [] } = subject.spec;
  const unknown = Object.keys(wanted).find((name) => !per.includes(name));
  if (unknown !== undefined) {
    throw new Refusal("invalid", `"${subject.name}" has no dimension "${unknown.slice(0, 60)}".`, {
      field: "partition",
      fix: per.length > 0 ? `Its dimensions are ${per.join(", ")}.` : "Leave the partition out.",
    });
  }
}

/** The partitions that have the given members: all if none is given. One without dimensions gives itself. */
export function partitionsOf<Subject extends Task | Event>(subject: Subject, given?: GivenPartition): Subject[] {
  const wanted = readPartition(given);
  const { per = [] } = subject.spec;
  refuseUnknownDimensions(subject, wanted);
  if (!hasDimensions(subject)) return [subject];
  const partitions = subject.partitions as ReadonlyMap<string, Subject>;
  const count = Object.keys(wanted).length;
  const candidates = count === per.length ? [partitions.get(partitionKey(wanted)) ?? []].flat() : partitions.values();
  const found = [...candidates].filter((each) => !("removed" in each && each.removed) && hasMembers(each, wanted));
  if (found.length > 0 || count === 0) return found as Subject[];
  throw new Refusal("not-found", `"${subject.name}" has no partition ${partitionInWords(wanted)}.`, {
    field: "partition",
    fix: `\`tidegate members ${Object.keys(wanted)[0]}\` lists the members. Check the value, or add it.`,
  });
}

/** Whether it may mean several partitions. */
export function isPartial(subject: Task | Event, given: GivenPartition | undefined): boolean {
  return hasDimensions(subject) && Object.keys(given ?? {}).length < (subject.spec.per?.length ?? 0);
}

/** Whether it means all partitions, those of members that are yet to come included. */
export function meansAll(task: Task, given: GivenPartition | undefined): boolean {
  return hasDimensions(task) && Object.keys(given ?? {}).length === 0;
}

/** For a setting, which can be the whole task's. */
export function wholeOrPartitions(task: Task, given: GivenPartition | undefined): Task[] {
  return meansAll(task, given) ? [task] : partitionsOf(task, given);
}

/** The one partition that is given in full. */
export function partitionNamed<Subject extends Task | Event>(subject: Subject, given?: GivenPartition): Subject {
  const found = partitionsOf(subject, given);
  const lacking = hasDimensions(subject) ? subject.spec.per?.filter((name) => !Object.hasOwn(given ?? {}, name)) : [];
  if (!lacking?.length) return found[0] as Subject;
  throw new Refusal("invalid", `"${subject.name}" is per ${lacking.join(" and ")}, and no member was given.`, {
    field: "partition",
    fix: `Give a partition, such as { "${lacking[0]}": "…" }.`,
  });
}

/** Those of `partitionsOf` that count for a period. It refuses if none does, so that nothing passes for done. */
export function partitionsFor<Subject extends Task | Event>(
  subject: Subject,
  given: GivenPartition | undefined,
  period: string,
): Subject[] {
  const all = partitionsOf(subject, given);
  const counted = all.filter((each) => isMember(each, period));
  if (counted.length > 0) return counted;
  const isOneMember = all.length === 1 || Object.keys(given ?? {}).length > 0;
  throw isOneMember ? notAMember(all[0] as Subject, period) : noMembers(subject, ` for ${period}`);
}

/** What a run of `own` means when it names another task or an event and no members: those that it has itself. */
export function inheritedMembers(own: PartitionValues | undefined, { spec }: Task | Event): PartitionValues {
  return Object.fromEntries(Object.entries(own ?? {}).filter(([name]) => spec.per?.includes(name)));
}

export function notAMember(subject: Task | Event, period: string): Refusal {
  const spans = spansInWords(subject.partition?.spans ?? []);
  return new Refusal("invalid", `${labelOf(subject)} has no period ${period}: its members count ${spans}.`, {
    field: "partition",
    fix: "Check the period, or change the member's dates with `tidegate members`.",
  });
}

export function noMembers({ name, spec }: Task | Event, when = ""): Refusal {
  return new Refusal("invalid", `"${name}" has no partition${when}: no member of ${spec.per?.join(" and ")} counts.`, {
    field: "partition",
    fix: `\`tidegate members ${spec.per?.[0]}\` lists the members, and adds them.`,
  });
}
