import type { Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Judgment, Wake } from "../ledger/records.ts";
import { isMember } from "../partitions/spans.ts";
import { periodInZone } from "../periods/windows.ts";
import { createRun, waitingRun } from "../runs/create.ts";
import { periodOfRun } from "../runs/period.ts";
import { periodAt, periodOfKey } from "../time/period.ts";
import { claimPeriod, factsOf, fire, releaseAll, skip } from "./fire.ts";
import { beingRerun, examine, type Finding, useOf, type Verdict, type Viewpoint } from "./inputs.ts";
import { isTimed, judgmentFor } from "./judgment.ts";
import { isFromQueue, occurrenceBehind, queuedFact } from "./queue.ts";
import { noteHeldUp, TICK } from "./wake.ts";
import { chooseWatch } from "./watch.ts";
import { findingInWords, findingsInWords } from "./words.ts";

/** Judges a trigger's oldest wakes in order, each as of its own time, and says whether any are left. */
export function judgeWakes(ledger: Ledger, trigger: Trigger, most = Number.POSITIVE_INFINITY): boolean {
  for (const wake of ledger.wakes.by.trigger.list(trigger.id, "", most)) judgeWake(ledger, trigger, wake);
  return ledger.wakes.by.trigger.find(trigger.id) !== undefined;
}

/**
 * Judges the oldest wakes of a declared trigger and of its partitions, until that has taken on about `work` runs and
 * inputs. It gives how many it judged, and whether any are left.
 */
export function judgeGroup(
  ledger: Ledger,
  { id, partitions }: Trigger,
  work = Number.POSITIVE_INFINITY,
): { wakes: number; more: boolean } {
  const { triggers } = ledger.catalog;
  const { trigger: ofTrigger, base: ofPartitions } = ledger.wakes.by;
  const [sample] = partitions.values();
  const mostFor = (trigger: Trigger | undefined): number => Math.ceil(work / costOfWake(trigger));
  const wakes = [
    ...ofTrigger.list(id, "", mostFor(triggers.get(id))),
    ...(sample ? ofPartitions.list(id, "", mostFor(sample)) : []),
  ];
  for (const wake of wakes) judgeWake(ledger, triggers.get(wake.triggerId), wake);
  return { wakes: wakes.length, more: (ofTrigger.find(id) ?? (sample && ofPartitions.find(id))) !== undefined };
}

export function costOfWake(trigger: Trigger | undefined): number {
  return Math.max(1, trigger ? trigger.tasks.length + trigger.sources.length : 0);
}

function judgeWake(ledger: Ledger, trigger: Trigger | undefined, wake: Wake): void {
  if (trigger?.inputs.length) {
    if (isFromQueue(trigger, wake)) takeFromQueue(ledger, trigger, wake);
    else if (trigger.spec.match === "latest") judgeLatest(ledger, trigger, wake);
    else judgePeriod(ledger, trigger, wake);
  }
  ledger.wakes.delete(wake);
}

export function viewpointOf(judgment: Judgment | undefined, at: number): Viewpoint {
  // A wake from before a rerun was ordered must not release it on the inputs that it replaces.
  return { asOf: Math.max(at, judgment?.reopenedAt ?? at), ignoreExpiry: judgment?.outcome === "fired" };
}

function takeFromQueue(ledger: Ledger, trigger: Trigger, wake: Wake): void {
  const fact = queuedFact(ledger, trigger, wake);
  if (!fact) return;
  const period = periodAt(fact.periodStart, "minute", trigger.cadence.timeZone);
  if (!isMember(trigger, period.key)) return;
  const fields = { cause: "queue", triggerId: trigger.id, details: { occurrence: occurrenceBehind(fact) } } as const;
  const runs = trigger.tasks.map((task) => createRun(ledger, task, period, fields));
  releaseAll(ledger, runs, [fact]);
}

function judgePeriod(ledger: Ledger, trigger: Trigger, wake: Wake): void {
  const known = ledger.judgments.by.period.find(trigger.id, wake.period);
  const period = known || trigger.timetable || wake.period === "" ? undefined : trigger.timeline.find(wake.period);
  const judgment = known ?? (period && judgmentFor(ledger, trigger, period));
  if (judgment && judgment.state !== "settled") judge(ledger, trigger, judgment, wake);
}

function judgeLatest(ledger: Ledger, trigger: Trigger, wake: Wake): void {
  const open = ledger.judgments.by.open.list(trigger.id);
  const ticked = open.filter(({ tickAt, reopenedAt }) => reopenedAt === null && tickAt !== null && tickAt <= wake.at);
  const newest = wake.ordinal === TICK ? ticked.find(({ period }) => period === wake.period) : ticked[0];
  if (newest) {
    for (const older of ticked.slice(ticked.indexOf(newest) + 1)) {
      skip(ledger, trigger, older, `The tick for ${newest.period} came while it still waited: ${older.reason}.`, true);
    }
    judge(ledger, trigger, newest, wake);
  }
  for (const judgment of open) if (judgment.reopenedAt !== null) judge(ledger, trigger, judgment, wake);
  if (trigger.timetable) return;

  const { standing, findings } = examine(ledger, trigger, null, { asOf: wake.at });
  if (standing !== "met") return noteHeldUp(ledger, findings, "");
  if (!use(ledger, trigger, findings)) return;
  const { grain, timeZone } = trigger.cadence;
  const highest = findings.reduce(
    (most, { period }) => Math.max(most, period ? periodInZone(period, timeZone).start : most),
    Number.NEGATIVE_INFINITY,
  );
  const cut = periodAt(highest, grain, timeZone);
  const period = trigger.cadence.find(cut.key) ?? periodOfKey(cut.key, timeZone);
  if (!isMember(trigger, period.key)) return;
  const runs = trigger.tasks.map((task) => createRun(ledger, task, period, { cause: "inputs", triggerId: trigger.id }));
  releaseAll(ledger, runs, factsOf(findings));
}

/** Remembers what a `latest` trigger fires on. False if it has fired on exactly that before. */
function use(ledger: Ledger, trigger: Trigger, findings: Finding[]): boolean {
  const record = ledger.uses.by.trigger.find(trigger.id) ?? ledger.uses.insert({ triggerId: trigger.id, inputs: {} });
  const fresh = findings.map(useOf).filter(([subject, used]) => record.inputs[subject] !== used);
  if (fresh.length > 0) ledger.uses.update(record, { inputs: { ...record.inputs, ...Object.fromEntries(fresh) } });
  return fresh.length > 0;
}

function judge(ledger: Ledger, trigger: Trigger, judgment: Judgment, wake: Wake): void {
  const timed = isTimed(trigger, judgment);
  if (timed && wake.ordinal !== TICK) return;
  if (trigger.timetable && (judgment.tickAt === null || judgment.tickAt > viewpointOf(judgment, wake.at).asOf)) return;
  if (hasWaitedTooLong(ledger, trigger, judgment, wake.at)) return;
  const isLatest = trigger.spec.match === "latest";
  const period = periodOfRun(judgment);
  const view = viewpointOf(judgment, wake.at);
  const verdict = verdictFor(ledger, trigger, judgment, view);

  if (verdict.standing === "met") {
    const firesPeriod = judgment.outcome === null && (!isLatest || trigger.timetable !== null);
    if (fire(ledger, trigger, judgment, verdict.findings, firesPeriod) && isLatest)
      use(ledger, trigger, verdict.findings);
    return;
  }
  const waivers = judgment.reopenedAt === null ? false : releaseWaived(ledger, trigger, judgment, view);
  const unmet =
    ledger.terse && !timed && verdict.standing === "pending" && !isLatest
      ? ""
      : findingsInWords(verdict.findings, period);
  if (timed) return skip(ledger, trigger, judgment, `Its inputs were not met at its scheduled time: ${unmet}.`, true);
  noteHeldUp(ledger, verdict.findings, isLatest ? "" : judgment.period);

  const watched = waivers ? undefined : chooseWatch(ledger, trigger, judgment, verdict, view);
  const watch = watched?.watch ?? null;
  if (verdict.standing === "lost") {
    ledger.judgments.update(judgment, { watch });
    return skip(ledger, trigger, judgment, `Its inputs can no longer be met: ${unmet}.`, false);
  }
  // The other inputs may become met without another judgment, so the reason names only the watched one.
  const reason = watched
    ? `${findingInWords(watched.finding, period)}${watched.isAlone ? "" : ", and maybe others"}`
    : unmet;
  ledger.judgments.update(judgment, { watch, reason });
}

/** An input that comes after `waitAtMost` has run out is late, even if `enforceLimits` has not got there yet. */
function hasWaitedTooLong(ledger: Ledger, trigger: Trigger, { period, reopenedAt }: Judgment, at: number): boolean {
  if (trigger.spec.waitAtMostMs === null || reopenedAt !== null) return false;
  return trigger.tasks.some((task) => {
    const run = waitingRun(ledger, task, period);
    return run?.triggerId === trigger.id && (run.limitAt ?? at) < at;
  });
}

/** The verdict on a period's inputs, which for a rerun also waits for every input that is being run again. */
export function verdictFor(ledger: Ledger, trigger: Trigger, judgment: Judgment, view: Viewpoint): Verdict {
  const period = periodOfRun(judgment);
  const verdict = examine(ledger, trigger, period, view);
  if (verdict.standing !== "met" || judgment.reopenedAt === null || trigger.spec.match === "latest") return verdict;
  const rerunning = beingRerun(ledger, trigger, period, view);
  return rerunning.length > 0 ? { standing: "pending", findings: rerunning } : verdict;
}

/** Releases the runs whose unmet inputs are all waived, and says whether others with waivers still wait. */
function releaseWaived(ledger: Ledger, trigger: Trigger, judgment: Judgment, view: Viewpoint): boolean {
  let waiting = 0;
  let waivers = false;
  for (const task of trigger.tasks) {
    const run = waitingRun(ledger, task, judgment.period);
    const verdict =
      run?.details.waived && verdictFor(ledger, trigger, judgment, { ...view, waived: run.details.waived });
    if (run && verdict?.standing === "met") {
      claimPeriod(ledger, run);
      releaseAll(ledger, [run], factsOf(verdict.findings));
    } else if (run) waiting++;
    waivers ||= verdict !== undefined && verdict.standing !== "met";
  }
  return waivers && waiting > 0;
}
