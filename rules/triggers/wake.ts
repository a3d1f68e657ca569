// Decides which triggers and periods must be judged again when a run ends or an event comes.

import type { Source, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Judgment, Run } from "../ledger/records.ts";
import { type Fact, isRun } from "../runs/release.ts";
import type { Period } from "../time/period.ts";
import type { Finding } from "./inputs.ts";
import { isTimed } from "./judgment.ts";
import { firesFollower, queueOrdinal } from "./queue.ts";
import { mayChangeVerdict, nearestUnmetSource, watchedFinding } from "./watch.ts";

export const TICK = 0;

export function addWake(ledger: Ledger, trigger: Trigger, period: string, at: number, ordinal = 1): void {
  // The trigger's workflow judges until no wakes are left, so only the first wake needs to signal it.
  const baseId = trigger.partition && trigger.base.id;
  const earlier = baseId === null ? ledger.wakes.by.trigger.find(trigger.id) : ledger.wakes.by.base.find(baseId);
  if (!earlier) ledger.effects.push({ kind: "judge", trigger: trigger.base });
  ledger.wakes.insert({ triggerId: trigger.id, baseId, at, period, ordinal });
}

export function repeatJudgment(ledger: Ledger, triggerId: number, period: string, at: number): void {
  const trigger = ledger.catalog.triggers.get(triggerId);
  if (trigger) addWake(ledger, trigger, period, at);
}

/** `fact` is a run that has just ended, or an occurrence that has just come, for `period`. */
export function wakeDependants(ledger: Ledger, dependants: Source[], period: Period, fact: Fact): void {
  for (const source of dependants) {
    const { trigger } = source;
    if (trigger.queue) {
      if (!isRun(fact) || firesFollower(source, fact))
        addWake(ledger, trigger, period.key, ledger.now, queueOrdinal(fact));
    } else if (trigger.spec.match === "latest") {
      if (mayChangeLatest(ledger, source, fact)) addWake(ledger, trigger, "", ledger.now);
    } else {
      for (const holder of source.link.holders(period)) {
        // A scheduled period that has not begun has had no tick, and its tick will judge it.
        if (trigger.timetable && holder.start > ledger.now) break;
        const judgment = ledger.judgments.by.period.find(trigger.id, holder.key);
        if (mayChange(ledger, source, judgment, fact)) addWake(ledger, trigger, holder.key, ledger.now);
      }
    }
  }
}

function mayChange(ledger: Ledger, source: Source, judgment: Judgment | undefined, fact: Fact): boolean {
  const { trigger } = source;
  if (!judgment) return trigger.timetable === null;
  if (judgment.state === "settled" || isTimed(trigger, judgment)) return false;
  if (trigger.timetable && judgment.tickAt === null) return false;
  const watched = watchedFinding(ledger, trigger, judgment);
  if (!watched || mayChangeVerdict(source, fact, judgment, watched)) return true;
  noteHeldUp(ledger, [watched], judgment.period);
  return false;
}

function mayChangeLatest(ledger: Ledger, source: Source, fact: Fact): boolean {
  const { trigger } = source;
  const open = ledger.judgments.by.open.list(trigger.id);
  const unwatched = (): Finding | undefined => (trigger.timetable ? undefined : nearestUnmetSource(ledger, source));
  const proofs = open.length > 0 ? open.map((judgment) => watchedFinding(ledger, trigger, judgment)) : [unwatched()];
  if (proofs.some((proof) => !proof || proof.fact === fact)) return true;
  noteHeldUp(ledger, proofs as Finding[], "");
  return false;
}

/**
 * The end of a run with `downstream: "none"` wakes no trigger. A trigger that found it under way would wait forever, so
 * this notes the trigger on the run, whose end then has it judged again.
 */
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
