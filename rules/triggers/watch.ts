// Judging a wide join for each of its inputs would take quadratic time. So a judgment watches one period of one source
// that holds it up, and while that does, most other facts need no wake.
import type { Source, Trigger } from "../catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Judgment, Run } from "../ledger/records.ts";
import { periodOfRun } from "../runs/create.ts";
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
const NARROW_JOIN = 8;
const LARGEST_STORED = 2 ** 31 - 1;

/** One finding that holds a wide join up, and the number under which the judgment remembers it. */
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
  if (Math.max(sources.length, findings.length) <= NARROW_JOIN) return undefined;
  // A pseudo-random choice keeps the number of full judgments logarithmic, whatever order the inputs come in.
  const drawn = findings[(Math.imul(findings.length, 0x9e3779b1) >>> 8) % findings.length] as Finding;
  const { source } = drawn;
  // Periods mostly come in order, so the last is worth trying first.
  const isFirst = judgment.watch === null && judgment.reopenedAt === null;
  const finding = isFirst ? (findings.findLast((each) => each.source === source) as Finding) : drawn;
  if (hasAlternatives(source)) {
    if (standing !== "pending" || spec.match === "latest") return undefined;
    // The watch then also says that no alternative is met, and one may have been since the wake's time.
    const isStillSo = (): boolean => examine(ledger, trigger, period, { asOf: ledger.now }).standing === "pending";
    if (judgment.reopenedAt === null && !isStillSo()) return undefined;
  }
  const periods = spec.match === "latest" ? [] : source.link.needs(period).periods;
  const place = periods.findLastIndex(({ key }) => key === finding.period?.key);
  const watch = source.index + Math.max(0, place) * sources.length;
  return watch > LARGEST_STORED ? undefined : { finding, watch, isAlone: findings.length === 1 };
}

/** What the judgment watches, if that still holds it up. */
export function heldUpBy(ledger: Ledger, trigger: Trigger, judgment: Judgment): Finding | undefined {
  const { watch, state, outcome, reopenedAt } = judgment;
  const { sources, spec } = trigger;
  const source = watch === null ? undefined : sources[watch % sources.length];
  if (watch === null || !source) return undefined;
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
export function matters(source: Source, fact: Fact, judgment: Judgment, watched: Finding): boolean {
  // The judgment's reason describes it.
  if (source === watched.source && fact === watched.fact) return true;
  const { on } = source.input;
  const isAny = source.trigger.spec.join === "any";
  const isSameInput = source.input === watched.source.input;
  const standing = isRun(fact) ? standingOf(on, fact.status as EndStatus) : "met";
  if (standing === "met") return on === "failed" || (isAny && !isSameInput);
  return standing === "lost" && judgment.state === "open" && !(on === "failed" && (isAny || isSameInput));
}

/** A run that wakes nobody still counts at the next wake, which must therefore not be left out. */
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
 * An unmet source of a wide `match: "latest"` join that has no judgment to remember one. Searching outwards from the
 * source that has just been met takes n log n steps for them all, and few round trips.
 */
export function unmetNear(ledger: Ledger, { trigger: { sources }, index }: Source): Finding | undefined {
  for (let reach = 1; sources.length > NARROW_JOIN && reach < 4 * sources.length; reach *= 4) {
    const unmet = sources
      .slice(Math.max(0, index - reach), index + reach + 1)
      .filter((source) => !hasAlternatives(source))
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
