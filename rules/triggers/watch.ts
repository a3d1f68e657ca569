// Judging a trigger with many inputs each time one of them ends would take quadratic time. So a judgment picks one
// unmet period of one source to watch. While that is still unmet, most other runs and occurrences need not wake it.

import type { Source, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Judgment, Run } from "../ledger/records.ts";
import { isCounted } from "../partitions/gather.ts";
import { periodOfRun } from "../runs/period.ts";
import { type Fact, isRun } from "../runs/release.ts";
import {
  absenceOf,
  beingRerun,
  examine,
  type Finding,
  findingOf,
  isBeingRerun,
  latestFinding,
  standingOf,
  type Verdict,
  type Viewpoint,
} from "./inputs.ts";

/** Joins of up to this many tasks, events and periods are judged whole at every wake. */
const MAX_UNWATCHED_INPUTS = 8;
const MAX_STORED_WATCH = 2 ** 31 - 1;
const GOLDEN_RATIO_32 = 0x9e3779b1;

/** The unmet finding that a judgment watches, and the number that is stored for it. */
export function chooseWatch(
  ledger: Ledger,
  trigger: Trigger,
  judgment: Judgment,
  { standing, findings: unmet }: Verdict,
  view: Viewpoint,
): { finding: Finding; watch: number; isAlone: boolean } | undefined {
  const { sources, spec } = trigger;
  const period = periodOfRun(judgment);
  const isRerun = judgment.reopenedAt !== null && standing === "pending" && spec.match !== "latest";
  const rerunning = isRerun ? beingRerun(ledger, trigger, period, view) : [];
  const findings = rerunning.length > unmet.length ? rerunning : unmet;
  if (Math.max(sources.length, findings.length) <= MAX_UNWATCHED_INPUTS) return undefined;
  // A pseudo-random choice keeps the number of full judgments logarithmic, whatever order the inputs come in.
  const drawn = findings[scatteredIndex(findings.length)] as Finding;
  const { source } = drawn;
  if (drawn.state === "no members") return undefined;
  // Periods mostly come in order, so the last is worth trying first.
  const isFirst = judgment.watch === null && judgment.reopenedAt === null;
  const finding = isFirst ? (findings.findLast((each) => each.source === source) as Finding) : drawn;
  if (hasAlternatives(source)) {
    if (standing !== "pending" || spec.match === "latest") return undefined;
    // With alternatives, a watch also implies that none of them is met. One may have been met since the wake's time.
    const isStillSo = (): boolean => examine(ledger, trigger, period, { asOf: ledger.now }).standing === "pending";
    if (judgment.reopenedAt === null && !isStillSo()) return undefined;
  }
  const periods = spec.match === "latest" ? [] : source.link.needs(period).periods;
  const place = periods.findLastIndex(({ key }) => key === finding.period?.key);
  // One stored integer names both the source and its period. `watchedFinding` takes it apart again.
  const watch = source.index + Math.max(0, place) * sources.length;
  return watch > MAX_STORED_WATCH ? undefined : { finding, watch, isAlone: findings.length === 1 };
}

/** An index below `count` that looks random. Rules must be deterministic, so it is a multiplicative hash of `count`. */
function scatteredIndex(count: number): number {
  const hash = Math.imul(count, GOLDEN_RATIO_32);
  // The low bits of such a hash are the least mixed.
  const highBits = hash >>> 8;
  return highBits % count;
}

/** The finding that the judgment watches, if it still keeps the trigger from firing. */
export function watchedFinding(ledger: Ledger, trigger: Trigger, judgment: Judgment): Finding | undefined {
  const { watch, state, outcome, reopenedAt } = judgment;
  const { sources, spec } = trigger;
  const source = watch === null ? undefined : sources[watch % sources.length];
  if (watch === null || !source || !isCounted(source, periodOfRun(judgment), ledger.now)) return undefined;
  const view = { asOf: ledger.now, ignoreExpiry: outcome === "fired" };
  if (spec.match === "latest")
    return hasAlternatives(source) ? undefined : unlessMet(latestFinding(ledger, source, view));
  const { periods } = source.link.needs(periodOfRun(judgment));
  const period = periods[Math.floor(watch / sources.length)];
  if (!period && periods.length > 0) return undefined;
  const finding = period ? findingOf(ledger, source, period, view) : absenceOf(source);
  const isRerun = reopenedAt !== null && isBeingRerun(ledger, finding);
  if (!hasAlternatives(source)) return isRerun ? finding : unlessMet(finding);
  // A deploy that changes the inputs clears the watch of open judgments only.
  return state === "open" && finding.standing === "pending" && (reopenedAt === null || isRerun) ? finding : undefined;
}

/** Whether a new fact of `source` could change a judgment that `watched` holds up. */
export function mayChangeVerdict(source: Source, fact: Fact, judgment: Judgment, watched: Finding): boolean {
  // The judgment's stored reason describes the watched fact, and must be brought up to date.
  if (source === watched.source && fact === watched.fact) return true;
  const { on } = source.input;
  const isAny = source.trigger.spec.join === "any";
  const isSameInput = source.input === watched.source.input;
  const standing = isRun(fact) ? standingOf(on, fact.status as EndStatus) : "met";
  if (standing === "met") return on === "failed" || (isAny && !isSameInput);
  return standing === "lost" && judgment.state === "open" && !(on === "failed" && (isAny || isSameInput));
}

/** This run wakes no trigger, but can change their verdicts. Clear their watches, so that the next input is judged. */
export function stopWatching(ledger: Ledger, run: Run): void {
  const { open, period } = ledger.judgments.by;
  for (const { trigger, link } of ledger.taskOf(run).dependants) {
    const judgments =
      trigger.spec.match === "latest"
        ? open.list(trigger.id)
        : link.holders(periodOfRun(run)).flatMap(({ key }) => period.find(trigger.id, key) ?? []);
    for (const judgment of judgments) if (judgment.watch !== null) ledger.judgments.update(judgment, { watch: null });
  }
}

/**
 * Finds an unmet source of a wide `match: "latest"` join, which has no judgment to store a watch in. The search goes
 * outwards from the source that has just been met. Over all sources, that takes n log n steps and few round trips.
 */
export function nearestUnmetSource(ledger: Ledger, { trigger: { sources }, index }: Source): Finding | undefined {
  for (let reach = 1; sources.length > MAX_UNWATCHED_INPUTS && reach < 4 * sources.length; reach *= 4) {
    const unmet = sources
      .slice(Math.max(0, index - reach), index + reach + 1)
      .filter((source) => !hasAlternatives(source) && isCounted(source, null, ledger.now))
      .map((source) => latestFinding(ledger, source, { asOf: ledger.now }))
      .find(unlessMet);
    if (unmet) return unmet;
  }
  return undefined;
}

/** Whether the join can be met without it. */
function hasAlternatives({ trigger, input }: Source): boolean {
  return trigger.spec.join === "any" || input.on === "failed";
}

function unlessMet(finding: Finding): Finding | undefined {
  return finding.standing === "met" ? undefined : finding;
}
