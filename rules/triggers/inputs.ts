// Whether a trigger's inputs are met for a period, as of an instant. Judgments, `why` and the simulator all use this.

import type { Event, Input, Source, Task, Trigger } from "../catalog/catalog.ts";
import { nameFrom } from "../catalog/lookup.ts";
import { expiryOf } from "../catalog/settings.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Occurrence, Run } from "../ledger/records.ts";
import type { Outcome } from "../manifest.ts";
import { isCounted } from "../partitions/gather.ts";
import type { Expected } from "../periods/expected.ts";
import { horizonOver } from "../retention/horizon.ts";
import type { Fact } from "../runs/release.ts";
import { currentInQueue, hasFailed, hasOnlyQueues, hasQueue } from "../runs/shared-period.ts";
import { type Period, periodAt } from "../time/period.ts";
import { latestOf } from "./latest.ts";

/** `lost`: it cannot be met unless someone runs an input again. */
export type Standing = "met" | "pending" | "lost";

export type InputState =
  EndStatus | "under way" | "missing" | "live" | "expired" | "revoked" | "used" | "absent" | "no members" | "empty";

/** One period of one source. */
export interface Finding {
  source: Source;
  /** `null` if the source has no period to look at. */
  period: Expected | Period | null;
  fact: Fact | null;
  state: InputState;
  standing: Standing;
}

export interface Verdict {
  standing: Standing;
  /** If the inputs are met, the findings that meet them. Otherwise, the findings that are unmet. */
  findings: Finding[];
}

export interface Viewpoint {
  asOf: number;
  /** Counts expired occurrences too. It is set for a period that has fired before. */
  ignoreExpiry?: boolean;
  waived?: readonly string[] | undefined;
}

export function examine(ledger: Ledger, trigger: Trigger, period: Period | null, view: Viewpoint): Verdict {
  const { inputs, spec } = trigger;
  const used = usedBy(ledger, trigger);
  let verdict: Verdict | undefined;
  for (const input of inputs) verdict = joined(spec.join, verdict, examineInput(ledger, input, period, view, used));
  return verdict ?? waitsForNothing();
}

function examineInput(
  ledger: Ledger,
  input: Input,
  period: Period | null,
  view: Viewpoint,
  used: Record<string, string> | undefined,
): Verdict {
  const join = input.on === "failed" ? "any" : "all";
  let verdict: Verdict | undefined;
  let absent: Verdict | undefined;
  if (view.waived?.includes(input.name)) return waitsForNothing();
  const gathered = input.gathers.length > 0 ? new Set<Task | Event>() : undefined;
  let uncounted: Source | undefined;
  for (const source of input.sources) {
    if (!isCounted(source, period, view.asOf)) {
      uncounted = source;
      continue;
    }
    gathered?.add((source.task ?? source.event).base);
    if (isWaived(source, view.waived)) continue;
    const { spec } = source.trigger;
    if (spec.match === "latest") {
      verdict = joined(join, verdict, verdictOf(findLatest(ledger, source, view, used)));
      continue;
    }
    const { periods } = source.link.needs(period as Period);
    for (const each of periods) verdict = joined(join, verdict, verdictOf(findingOf(ledger, source, each, view)));
    if (periods.length > 0) continue;
    // Without looking back, a task of a group that has no period in the window is not waited for.
    if (spec.join === "any") absent = joined(join, absent, verdictOf(absenceOf(source)));
    else verdict = joined(join, verdict, verdictOf(absenceOf(source)));
  }
  for (const source of input.gathers) {
    const isEmpty = !gathered?.has(source.task ?? source.event) && isCounted(source, period, view.asOf);
    if (!isEmpty || isWaived(source, view.waived)) continue;
    const finding: Finding = { source, period: null, fact: null, state: "no members", standing: "pending" };
    verdict = joined(join, verdict, verdictOf(finding));
  }
  // Members that do not count are not waited for. But neither can they have failed, or be the one input that is met.
  if (uncounted && !gathered?.size && (join === "any" || uncounted.trigger.spec.join === "any"))
    absent ??= verdictOf(absenceOf(uncounted));
  return verdict ?? absent ?? waitsForNothing();
}

/** An operator can waive an input, one of its tasks, or one partition of that. */
export function isWaived(source: Source, waived: readonly string[] | undefined): boolean {
  if (!waived) return false;
  const { name, input, trigger, task, event } = source;
  return [name, input.name, nameFrom(trigger.project, (task ?? event).base)].some((each) => waived.includes(each));
}

export function findingsOf(ledger: Ledger, source: Source, period: Period, view: Viewpoint): Finding[] {
  const { periods, uncounted } = source.link.needs(period);
  return periods.length === 0 && !uncounted
    ? [absenceOf(source)]
    : periods.map((each) => findingOf(ledger, source, each, view));
}

/** Whether one period of a source is met, pending or lost. */
export function findingOf(ledger: Ledger, source: Source, period: Period, view: Viewpoint): Finding {
  if (source.task) {
    const run = runRead(ledger, source, period, view);
    if (run || !passesEmptyMinutes(source) || !isEmptyMinute(ledger, source.task, period, view))
      return ofRun(source, period, run, view);
    return { source, period, fact: null, state: "empty", standing: source.input.on === "failed" ? "lost" : "met" };
  }
  const occurrence = ledger.occurrences.by.period.find(source.event.id, period.key, hasCome, view);
  return ofOccurrence(ledger, source, source.event, period, occurrence, view);
}

/** A queue's task has no run for most minutes. Nothing but a schedule wakes a trigger when such a minute has passed. */
export function passesEmptyMinutes({ trigger, task }: Source): boolean {
  const { timetable, spec } = trigger;
  return timetable !== null && spec.match === "period" && spec.join === "all" && task !== null && hasOnlyQueues(task);
}

/** Whether a minute is over, and nothing that came in it is still to start the task. */
function isEmptyMinute(ledger: Ledger, task: Task, minute: Period, view: Viewpoint): boolean {
  if (minute.end > view.asOf || horizonOver(ledger, task, minute)) return false;
  return task.triggers.every(({ sources: [source] }) => {
    if (!source) return false;
    if (source.event) {
      const { key } = periodAt(minute.start, "minute", source.event.spec.timeZone);
      return !ledger.occurrences.by.period.find(source.event.id, key, ({ revokedAt }) => revokedAt === null);
    }
    const upstream = periodAt(minute.start, "minute", source.task.cadence.timeZone);
    const run = runRead(ledger, source, upstream, view);
    if (!run) return isEmptyMinute(ledger, source.task, upstream, view);
    return ofRun(source, upstream, run, view).standing === "lost";
  });
}

/** Whether a source of a `match: "latest"` trigger is met. */
export function latestFinding(ledger: Ledger, source: Source, view: Viewpoint): Finding {
  return findLatest(ledger, source, view, usedBy(ledger, source.trigger));
}

function usedBy(ledger: Ledger, { id, spec }: Trigger): Record<string, string> | undefined {
  return spec.match === "latest" && !spec.reuse ? ledger.uses.by.trigger.find(id)?.inputs : undefined;
}

/** The inputs that a rerun waits for, even though they are met. */
export function beingRerun(ledger: Ledger, trigger: Trigger, period: Period, view: Viewpoint): Finding[] {
  return trigger.sources
    .filter((source) => !isWaived(source, view.waived))
    .flatMap((source) => findingsOf(ledger, source, period, view))
    .filter((finding) => isBeingRerun(ledger, finding))
    .map(
      (finding): Finding => ({
        ...finding,
        standing: "pending",
        state: finding.state === "under way" ? "under way" : "missing",
      }),
    );
}

export function isBeingRerun(ledger: Ledger, { source, period, fact, state }: Finding): boolean {
  if (!source.task || !period) return false;
  if (state === "under way") return (fact as Run).cause === "rerun" || (fact as Run).downstream === "all";
  const holdsPeriod = ledger.backfills.by.running.find(
    source.task.id,
    "",
    ({ downstream, leftFrom, leftTo }) => downstream === "all" && period.start >= leftFrom && period.start < leftTo,
  );
  return holdsPeriod !== undefined;
}

export function absenceOf(source: Source): Finding {
  return { source, period: null, fact: null, state: "absent", standing: "lost" };
}

export function standingOf(wanted: Outcome, state: InputState): Standing {
  if (state === "under way" || state === "missing") return "pending";
  if (wanted === "always") return "met";
  const failed = state === "failed" || state === "terminated";
  if (wanted === "failed") return failed ? "met" : "lost";
  // A failed input leaves the period open for a retry.
  return state === "succeeded" ? "met" : failed ? "pending" : "lost";
}

/** The name under which a `match: "latest"` trigger remembers what it used. A renewal is not a fresh occurrence. */
export function useOf({ source, fact }: Finding): [string, string] {
  const { on } = source.input;
  if (source.task) return [`${source.task.id} ${on}`, `${fact?.period} ${fact?.number}`];
  return [eventUseKey(source.event, on), `${fact?.period}`];
}

export function eventUseKey(event: Event, on: Outcome): string {
  return `${event.id} ${on}`;
}

/** The period's newest run, unless that is one of several occurrences of a queue. */
function runRead(ledger: Ledger, { task, input }: Source, { key }: Period, view: Viewpoint): Run | undefined {
  const { id } = task as Task;
  const newest = ledger.runs.by.period.find(id, key, visible, view);
  if (!newest || !hasQueue(task as Task)) return newest;
  const isOpen = ({ endedAt }: Run): boolean => endedAt === null || endedAt > view.asOf;
  // Most ends in a burst find its last run still to come, and need not read the others.
  if (isOpen(newest) && input.on !== "failed") return newest;
  const runs = currentInQueue(ledger, task as Task, key, view.asOf);
  const [open, failed] = [runs.find(isOpen), runs.find((run) => !isOpen(run) && hasFailed(run))];
  return (input.on === "failed" ? (failed ?? open) : (open ?? failed)) ?? newest;
}

function visible(run: Run, { asOf }: Viewpoint): boolean {
  return run.createdAt <= asOf && countsAsState(run);
}

function hasCome({ receivedAt }: Occurrence, { asOf }: Viewpoint): boolean {
  return receivedAt <= asOf;
}

function ofRun(source: Source, period: Period | null, run: Run | undefined, { asOf }: Viewpoint): Finding {
  const state = !run ? "missing" : run.endedAt === null || run.endedAt > asOf ? "under way" : (run.status as EndStatus);
  return { source, period, fact: run ?? null, state, standing: standingOf(source.input.on, state) };
}

function ofOccurrence(
  ledger: Ledger,
  source: Source,
  event: Event,
  period: Period | null,
  occurrence: Occurrence | undefined,
  view: Viewpoint,
): Finding {
  const state = occurrence ? stateOfOccurrence(ledger, event, occurrence, view) : "missing";
  return { source, period, fact: occurrence ?? null, state, standing: state === "live" ? "met" : "pending" };
}

function stateOfOccurrence(ledger: Ledger, event: Event, occurrence: Occurrence, view: Viewpoint): InputState {
  if (occurrence.revokedAt !== null) return "revoked";
  return view.ignoreExpiry || expiryOf(ledger, event, occurrence) > view.asOf ? "live" : "expired";
}

function findLatest(
  ledger: Ledger,
  source: Source,
  view: Viewpoint,
  used: Record<string, string> | undefined,
): Finding {
  const fact = source.task
    ? latestOf(ledger, ledger.runs.by.newest, source.task.id, visible, view)
    : latestOccurrence(ledger, source.event, view);
  const period = fact
    ? { key: fact.period, start: fact.periodStart, end: (fact as Run).periodEnd ?? fact.periodStart }
    : null;
  const finding = source.task
    ? ofRun(source, period, fact as Run | undefined, view)
    : ofOccurrence(ledger, source, source.event, period, fact as Occurrence | undefined, view);
  // A newer run can always come, so an unmet source is `pending` and never `lost`.
  if (finding.standing !== "met") return { ...finding, standing: "pending" };
  const [subject, use] = useOf(finding);
  return used?.[subject] === use ? { ...finding, state: "used", standing: "pending" } : finding;
}

function latestOccurrence(ledger: Ledger, event: Event, view: Viewpoint): Occurrence | undefined {
  const { received, newest, period } = ledger.occurrences.by;
  const last = received.find(event.id, "", (each) => hasCome(each, view) && each.revokedAt === null);
  // If the last to come has expired then all have, and the whole history need not be read.
  if (!last || stateOfOccurrence(ledger, event, last, view) === "expired") return last;
  const isLive = (each: Occurrence): boolean =>
    hasCome(each, view) &&
    stateOfOccurrence(ledger, event, each, view) === "live" &&
    period.find(event.id, each.period, hasCome, view) === each;
  return latestOf(ledger, newest, event.id, isLive, view);
}

function waitsForNothing(): Verdict {
  return { standing: "met", findings: [] };
}

function verdictOf(finding: Finding): Verdict {
  return { standing: finding.standing, findings: [finding] };
}

/**
 * Adds one part to a join's verdict. It keeps the findings that decide the join: the worst for `all`, the best for
 * `any`.
 */
function joined(join: "all" | "any", soFar: Verdict | undefined, part: Verdict): Verdict {
  if (!soFar) return part;
  if (part.standing === soFar.standing) {
    for (const finding of part.findings) soFar.findings.push(finding);
    return soFar;
  }
  const isWorse = part.standing === "lost" || soFar.standing === "met";
  return isWorse === (join === "all") ? part : soFar;
}
