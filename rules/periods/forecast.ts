// When periods will end, if they and their unfinished ancestors take as long as they recently did.

import type { Task, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { recentDurations } from "../runs/durations.ts";
import { triggerWithInputs } from "../triggers/rerun.ts";
import type { Expected } from "./expected.ts";

/** One forecast looks at no more upstream periods than this, and takes the rest to be done. */
const MAX_ANCESTORS = 2000;
const MAX_GENERATIONS = 500;

/** It remembers its answers, since tasks share ancestors. Use it only while no run changes. */
export class Forecast {
  readonly #ledger: Ledger;
  readonly #ends = new Map<string, number>();
  readonly #starts = new Map<string, number>();
  #ancestorsLeft = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  endOf(task: Task, period: Expected): number {
    this.#ancestorsLeft = MAX_ANCESTORS;
    return this.#endOf(task, period, 0);
  }

  #endOf(task: Task, period: Expected, generation: number): number {
    const key = `${task.id} ${period.key}`;
    const { now } = this.#ledger;
    const known = this.#ends.get(key);
    if (known !== undefined || this.#ancestorsLeft === 0 || generation > MAX_GENERATIONS) return known ?? now;
    this.#ancestorsLeft--;
    this.#ends.set(key, now);
    const run = this.#ledger.stateOf(task.id, period.key);
    if (run?.status === "succeeded" || run?.status === "skipped") return now;

    let start = run?.stage === "running" ? (run.startedAt as number) : Math.max(now, period.at);
    const trigger = !run || run.stage === "inputs" ? triggerWithInputs(task) : undefined;
    if (trigger?.spec.match === "period") start = Math.max(start, this.#inputsMetAt(trigger, period, generation + 1));
    const end = Math.max(now, start + this.#usualDuration(task));
    this.#ends.set(key, end);
    return end;
  }

  #inputsMetAt({ id, inputs, spec }: Trigger, period: Expected, generation: number): number {
    const key = `${id} ${period.key}`;
    const known = this.#starts.get(key);
    if (known !== undefined) return known;
    const ends: number[] = [];
    for (const { sources } of inputs) {
      let latest = this.#ledger.now;
      for (const { task, link } of sources) {
        if (!task) continue;
        for (const each of link.needs(period).periods) latest = Math.max(latest, this.#endOf(task, each, generation));
      }
      ends.push(latest);
    }
    const start = spec.join === "all" ? Math.max(...ends) : Math.min(...ends);
    this.#starts.set(key, start);
    return start;
  }

  #usualDuration(task: Task): number {
    const durations = recentDurations(this.#ledger, task);
    return durations[Math.floor(durations.length / 2)] ?? 0;
  }
}
