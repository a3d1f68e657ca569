// Which judgments a new fact owes.
import type { Source, Trigger } from "../catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Judgment, Run } from "../ledger/records.ts";
import { type Fact, isRun } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import { type Finding, findingOf, standingOf } from "./inputs.ts";
import { isTimed } from "./judgment.ts";

export const TICK = 0;

export function addWake(ledger: Ledger, trigger: Trigger, period: string, at: number, ordinal = 1): void {
  // A group judges until it has no wakes left, so only the first needs a signal.
  if (!ledger.wakes.by.trigger.find(trigger.id)) ledger.effects.push({ kind: "judge", trigger });
  ledger.wakes.insert({ triggerId: trigger.id, at, period, ordinal });
}

export function repeatJudgment(ledger: Ledger, triggerId: number, period: string, at: number): void {
  const trigger = ledger.catalog.triggers.get(triggerId);
  if (trigger) addWake(ledger, trigger, period, at);
}

/** `fact` is a run that has just ended, or an occurrence that has just come, for `period`. */
export function wakeDependants(ledger: Ledger, dependants: Source[], period: Period, fact: Fact): void {
  for (const source of dependants) {
    const { trigger } = source;
    if (trigger.queue) addWake(ledger, trigger, period.key, ledger.now, fact.number);
    else if (trigger.spec.match === "latest") addWake(ledger, trigger, "", ledger.now);
    else {
      for (const holder of source.link.holders(period)) {
        // A scheduled period that has not begun has had no tick, and its tick will judge it.
        if (trigger.timetable && holder.start > ledger.now) break;
        const judgment = ledger.judgments.by.period.find(trigger.id, holder.key);
        if (mayChange(ledger, source, holder, judgment, fact)) addWake(ledger, trigger, holder.key, ledger.now);
      }
    }
  }
}

function mayChange(
  ledger: Ledger,
  source: Source,
  period: Period,
  judgment: Judgment | undefined,
  fact: Fact,
): boolean {
  const { trigger } = source;
  if (!judgment) return trigger.timetable === null;
  if (judgment.state === "settled" || isTimed(trigger, judgment)) return false;
  if (trigger.timetable && judgment.tickAt === null) return false;

  // Judging a wide join for each of its inputs would take quadratic time. One unmet input is proof enough.
  const watched = judgment.watch === null ? undefined : trigger.sources[judgment.watch];
  // A deploy may have changed the inputs since one was chosen.
  if (!watched || watched.input.on === "failed" || trigger.spec.join === "any") return true;
  const standing = isRun(fact) ? standingOf(source.input.on, fact.status as EndStatus) : "met";
  if (standing === "lost" && judgment.state === "open") return true;
  if (standing === "pending" && watched === source) return true;
  const view = { asOf: ledger.now, ignoreExpiry: judgment.outcome === "fired" };
  const { periods } = watched.link.needs(period);
  // Periods mostly come in order, so the last is the likeliest to be unmet.
  const unmet = periods.findLast((each) => findingOf(ledger, watched, each, view).standing !== "met");
  if (unmet) noteHeldUp(ledger, [findingOf(ledger, watched, unmet, view)], period.key);
  return !unmet && periods.length > 0;
}

/** A run that wakes nobody must still repeat a judgment that found it under way. */
export function noteHeldUp(ledger: Ledger, findings: Finding[], period: string): void {
  for (const { source, fact, state } of findings) {
    const run = fact as Run;
    if (state !== "under way" || run.downstream !== "none") continue;
    const triggerId = source.trigger.id;
    const heldUp = run.details.heldUp ?? [];
    if (run.endedAt !== null) addWake(ledger, source.trigger, period, run.endedAt);
    else if (!heldUp.some((each) => each.triggerId === triggerId && each.period === period)) {
      ledger.addDetails(run, { heldUp: [...heldUp, { triggerId, period }] });
    }
  }
}
