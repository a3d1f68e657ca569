// Carries the period that a graph was asked for along its edges.
import type { Event, Source, Task } from "../../rules/catalog/catalog.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Period } from "../../rules/time/period.ts";
import { isTask, periodBeside, periodsNeededOf, periodsNeeding } from "../../rules/why/needed-periods.ts";

const MAX_STEPS = 1_000_000;

export type Subject = Task | Event;
export type Side = "up" | "down";

/** An edge, seen from the end that is nearer to the root. An invocation has no `source`. */
export interface Hop {
  subject: Subject;
  side: Side;
  source: Source | null;
}

/** Upstream, the periods that the root's period needs; downstream, those that need it. Each by its key. */
export function spreadPeriods(
  ledger: Ledger,
  root: Task,
  period: Period,
  hops: Map<Subject, Hop[]>,
): Map<Subject, Map<string, Period>> {
  const periods = new Map<Subject, Map<string, Period>>([[root, new Map([[period.key, period]])]]);
  const reached: [Subject, Period][] = [[root, period]];
  let steps = 0;
  for (const [near, nearPeriod] of reached) {
    for (const hop of hops.get(near) ?? []) {
      const known = periods.get(hop.subject) ?? new Map<string, Period>();
      periods.set(hop.subject, known);
      const found = periodsAcross(ledger, near, nearPeriod, hop);
      steps += 1 + found.length;
      if (steps > MAX_STEPS) throw tooManyPeriods();
      for (const each of found.filter(({ key }) => !known.has(key))) {
        known.set(each.key, each);
        reached.push([hop.subject, each]);
      }
    }
  }
  return periods;
}

function periodsAcross(ledger: Ledger, near: Subject, period: Period, { subject, side, source }: Hop): Period[] {
  if (!source) return periodBeside(subject, period, near.timeline.timeZone);
  if (side === "down") return periodsNeeding(source, period);
  // Of a task's triggers, only those that have the period start it.
  const starting = isTask(near)
    ? near.triggers.map(({ base }) => base).filter(({ timeline }) => timeline.find(period.key))
    : [];
  return starting.length === 0 || starting.includes(source.trigger) ? periodsNeededOf(ledger, source, period) : [];
}

function tooManyPeriods(): Refusal {
  return new Refusal("too-large", `The windows in this graph hold over ${MAX_STEPS.toLocaleString("en")} periods.`, {
    fix: "Ask for fewer levels.",
  });
}
