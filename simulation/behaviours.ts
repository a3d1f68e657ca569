import type { Task } from "../rules/catalog/catalog.ts";
import { periodNamed } from "../rules/catalog/lookup.ts";
import type { Run } from "../rules/ledger/records.ts";
import type { PartitionValues } from "../rules/partitions/partition.ts";
import { type GivenPartition, hasMembers, readPartition, refuseUnknownDimensions } from "../rules/partitions/select.ts";
import { MINUTE } from "../rules/time/days.ts";

export interface Behaviour {
  takesMs: number;
  fails: boolean;
}

/** Leaving out `period`, `partition` or `number` matches all. */
export interface BehaviourRule {
  period?: string | undefined;
  partition?: GivenPartition | undefined;
  number?: number | undefined;
  takes?: number | undefined;
  fails?: boolean | undefined;
}

interface Entry {
  takesMs: number | undefined;
  fails: boolean;
  number: number | undefined;
  members: PartitionValues;
  order: number;
  /** The one before it for the same task and period. */
  earlier: Entry | undefined;
}

const EVERY_PERIOD = "";

/** How long each run takes, and whether it fails. The last match wins. */
export class Behaviours {
  /** By period, then by task. */
  readonly #last = new Map<string, Map<number, Entry>>();
  #count = 0;

  add(task: Task, { period, partition, number, takes, fails = false }: BehaviourRule): void {
    const members = readPartition(partition);
    refuseUnknownDimensions(task, members);
    const key = period === undefined ? EVERY_PERIOD : periodNamed(task, period).key;
    const byTask = this.#last.get(key) ?? new Map<number, Entry>();
    byTask.set(task.id, { takesMs: takes, fails, number, members, order: this.#count++, earlier: byTask.get(task.id) });
    this.#last.set(key, byTask);
  }

  /** `usualMs` is how long the run takes if no rule says. */
  of(task: Task, run: Run, usualMs = MINUTE): Behaviour {
    const general = this.#match(task, run, EVERY_PERIOD);
    const particular = this.#match(task, run, run.period);
    const entry = particular && particular.order > (general?.order ?? -1) ? particular : general;
    return { takesMs: entry?.takesMs ?? usualMs, fails: entry?.fails ?? false };
  }

  #match(task: Task, { number }: Run, period: string): Entry | undefined {
    let entry = this.#last.get(period)?.get(task.base.id);
    while (entry && ((entry.number ?? number) !== number || !hasMembers(task, entry.members))) entry = entry.earlier;
    return entry;
  }
}
