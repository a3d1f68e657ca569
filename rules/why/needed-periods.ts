// Which periods graphs and plans show, and the state of each. They follow the same links as judgments do.

import type { Event, Source, Task } from "../catalog/catalog.ts";
import { expiryOf } from "../catalog/settings.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { hasDimensions, partitionsOf } from "../partitions/select.ts";
import { isMember } from "../partitions/spans.ts";
import { periodsInSpan } from "../periods/windows.ts";
import { comparePeriods, type Period } from "../time/period.ts";
import { latestFinding } from "../triggers/inputs.ts";
import { PERIOD_STATES, type PeriodState, type PeriodWindow, worstOf } from "./states.ts";

/** One graph or plan reads about this many periods. The rest of each window counts as "not read". */
const MAX_READS = 50_000;

export interface PeriodStanding {
  period: string;
  state: PeriodState;
  run: Run | undefined;
}

/** The worst of some periods. `window` is `null` if there is only that one. */
export type WindowStanding = PeriodStanding & { window: PeriodWindow | null };

export function isTask(subject: Task | Event): subject is Task {
  return "triggers" in subject;
}

/** The periods of an input that one period of its trigger waits for. */
export function periodsNeededOf(ledger: Ledger, source: Source, period: Period): Period[] {
  const { spec, queue, tasks } = source.trigger;
  if (queue || spec.match !== "latest") return source.link.needs(period).periods;
  // A run that has been released took what was the latest then.
  const asOf = (tasks[0] && ledger.stateOf(tasks[0].id, period.key)?.queuedAt) ?? ledger.now;
  const latest = latestFinding(ledger, source, { asOf }).period;
  return latest ? [latest] : periodBeside(source.task ?? source.event, period, source.trigger.cadence.timeZone);
}

/** The periods of a trigger that wait for one period of an input. */
export function periodsNeeding({ link, trigger, task, event }: Source, period: Period): Period[] {
  if (trigger.queue || trigger.spec.match === "latest")
    return periodBeside(trigger, period, (task ?? event).timeline.timeZone);
  return link.holders(period);
}

/** For tasks that no window links: the task's period that contains `period`, or its last one within `period`. */
export function periodBeside({ timeline }: Pick<Task, "timeline">, period: Period, zone: string): Period[] {
  return periodsInSpan(timeline, period, zone).slice(-1);
}

/** How many periods each of some windows may read. Short windows are read whole, and long ones share the rest. */
export function readLimit(windowSizes: number[]): number {
  let left = MAX_READS;
  for (const [index, size] of windowSizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (windowSizes.length - index));
    if (size > share) return Math.max(1, share);
    left -= size;
  }
  return MAX_READS;
}

export function standingOver(
  ledger: Ledger,
  subject: Task | Event,
  periods: Iterable<Period>,
  maxReads: number,
): WindowStanding | undefined {
  const mostPeriods = Math.ceil(maxReads / Math.max(1, subject.partitions.size));
  const standings = [...periods]
    .sort(comparePeriods)
    .map(
      ({ key }, index): PeriodStanding =>
        index < mostPeriods ? standingAt(ledger, subject, key) : { period: key, state: "not read", run: undefined },
    );
  const worst = worstOf(standings);
  const [first, last] = [standings[0], standings.at(-1)];
  if (!worst || !first || !last) return undefined;
  if (first === last) return { ...worst, window: null };
  const counts = PERIOD_STATES.map((state) => ({
    state,
    count: standings.filter((each) => each.state === state).length,
  })).filter(({ count }) => count > 0);
  return { ...worst, window: { from: first.period, through: last.period, counts } };
}

/** Of a task or an event with partitions, the one that most needs attention. */
export function standingAt(ledger: Ledger, subject: Task | Event, period: string): PeriodStanding {
  if (hasDimensions(subject)) {
    const counted = partitionsOf(subject).filter((each) => isMember(each, period));
    const none: PeriodStanding = { period, state: isTask(subject) ? "no run" : "not live", run: undefined };
    return worstOf(counted.map((each) => standingAt(ledger, each, period))) ?? none;
  }
  if (!isTask(subject)) return { period, state: stateOfEvent(ledger, subject, period), run: undefined };
  const run = ledger.stateOf(subject.id, period);
  const isHeld = ledger.taskOverrides.by.task.find(subject.id)?.heldPeriods.includes(period);
  return { period, run, state: run ? stateOfRun(run) : isHeld ? "paused" : "no run" };
}

export function stateOfRun({ status, stale, dry }: Run): PeriodState {
  if (status !== "succeeded") return status;
  return stale ? "stale" : dry ? "dry-run" : status;
}

function stateOfEvent(ledger: Ledger, event: Event, period: string): PeriodState {
  const occurrence = ledger.occurrences.by.period.find(event.id, period);
  if (!occurrence) return "not live";
  if (occurrence.revokedAt !== null) return "revoked";
  return expiryOf(ledger, event, occurrence) > ledger.now ? "live" : "expired";
}
