import type { Task } from "../rules/catalog.ts";
import type { Run } from "../rules/ledger/records.ts";
import { periodNamed } from "../rules/lookup.ts";
import { MINUTE } from "../rules/time/days.ts";

export interface Behaviour {
  takesMs: number;
  fails: boolean;
}

/** Leaving out `period` or `number` matches all. */
export interface BehaviourRule {
  period?: string | undefined;
  number?: number | undefined;
  takes?: number | undefined;
  fails?: boolean | undefined;
}

type Entry = Behaviour & { number: number | undefined; order: number };

const USUAL: Behaviour = { takesMs: MINUTE, fails: false };
const EVERY_PERIOD = "";

/** How long each run takes, and whether it fails. The last match wins. */
export class Behaviours {
  readonly #byTask = new Map<number, Map<string, Entry[]>>();
  #count = 0;

  add(task: Task, { period, number, takes = USUAL.takesMs, fails = false }: BehaviourRule): void {
    const key = period === undefined ? EVERY_PERIOD : periodNamed(task, period).key;
    const byPeriod = this.#byTask.get(task.id) ?? new Map<string, Entry[]>();
    const entries = byPeriod.get(key) ?? [];
    entries.push({ takesMs: takes, fails, number, order: this.#count++ });
    this.#byTask.set(task.id, byPeriod.set(key, entries));
  }

  of(run: Run): Behaviour {
    const byPeriod = this.#byTask.get(run.taskId);
    if (!byPeriod) return USUAL;
    const matches = ({ number = run.number }: Entry): boolean => number === run.number;
    const general = byPeriod.get(EVERY_PERIOD)?.findLast(matches);
    const particular = byPeriod.get(run.period)?.findLast(matches);
    return (particular && particular.order > (general?.order ?? -1) ? particular : general) ?? USUAL;
  }
}
