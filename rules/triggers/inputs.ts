// How a trigger's inputs stand for a period, as of an instant. Judging, `why` and the simulator all read this.
import type { Event, Input, Source, Trigger } from "../catalog.ts";
import type { Expected } from "../expected.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Occurrence, Run } from "../ledger/records.ts";
import type { Outcome } from "../manifest.ts";
import type { Fact } from "../runs/release.ts";
import { expiryOf } from "../settings.ts";
import type { Period } from "../time/period.ts";

/** `lost`: it cannot be met unless someone runs an input again. */
export type Standing = "met" | "pending" | "lost";

export type InputState = EndStatus | "under way" | "missing" | "live" | "expired" | "revoked" | "used" | "absent";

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
  /** If met, what meets it. Otherwise what does not. */
  findings: Finding[];
}

export interface Viewpoint {
  asOf: number;
  /** For a period that has fired before: expiry undoes nothing. */
  ignoreExpiry?: boolean;
  waived?: string[] | undefined;
}

export function examine(ledger: Ledger, trigger: Trigger, period: Period | null, view: Viewpoint): Verdict {
  const { inputs, spec } = trigger;
  const used = spec.match === "latest" && !spec.reuse ? ledger.uses.by.trigger.find(trigger.id)?.inputs : undefined;
  const verdict = emptyVerdict();
  for (const input of inputs) {
    const { standing, findings } = examineInput(ledger, input, period, view, used);
    if (takesIn(verdict, standing, spec.join)) for (const finding of findings) verdict.findings.push(finding);
  }
  return verdict;
}

function examineInput(
  ledger: Ledger,
  input: Input,
  period: Period | null,
  view: Viewpoint,
  used: Record<string, string> | undefined,
): Verdict {
  const verdict = emptyVerdict();
  const join = input.on === "failed" ? "any" : "all";
  const absent: Finding[] = [];
  for (const source of view.waived?.includes(input.name) ? [] : input.sources) {
    if (view.waived?.includes(source.name)) continue;
    const { spec } = source.trigger;
    const findings =
      spec.match === "latest"
        ? [latestOf(ledger, source, view, used)]
        : findingsOf(ledger, source, period as Period, view);
    for (const finding of findings) {
      // Without looking back, a task of a group that has no period in the window is not waited for.
      if (finding.state === "absent" && spec.join === "any") absent.push(finding);
      else if (takesIn(verdict, finding.standing, join)) verdict.findings.push(finding);
    }
  }
  if (verdict.findings.length === 0 && absent.length > 0) return { standing: "lost", findings: absent };
  return verdict;
}

export function findingsOf(ledger: Ledger, source: Source, period: Period, view: Viewpoint): Finding[] {
  const { periods } = source.link.needs(period);
  if (periods.length === 0) return [{ source, period: null, fact: null, state: "absent", standing: "lost" }];
  return periods.map((each) => findingOf(ledger, source, each, view));
}

/** How one period of a source stands. */
export function findingOf(ledger: Ledger, source: Source, period: Period, view: Viewpoint): Finding {
  if (source.task) {
    const run = ledger.runs.by.period.find(source.task.id, period.key, (each) => visible(each, view));
    return ofRun(source, period, run, view);
  }
  const came = ({ receivedAt }: Occurrence): boolean => receivedAt <= view.asOf;
  const occurrence = ledger.occurrences.by.period.find(source.event.id, period.key, came);
  return ofOccurrence(ledger, source, source.event, period, occurrence, view);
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
  const subject = source.task ? `${source.task.id}` : source.event.id;
  return [`${subject} ${source.input.on}`, source.task ? `${fact?.period} ${fact?.number}` : `${fact?.period}`];
}

function visible(run: Run, { asOf }: Viewpoint): boolean {
  return run.createdAt <= asOf && countsAsState(run);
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

function latestOf(ledger: Ledger, source: Source, view: Viewpoint, used: Record<string, string> | undefined): Finding {
  const fact = source.task
    ? ledger.runs.by.newest.find(source.task.id, "", (run) => visible(run, view))
    : latestOccurrence(ledger, source.event, view);
  const period = fact
    ? { key: fact.period, start: fact.periodStart, end: (fact as Run).periodEnd ?? fact.periodStart }
    : null;
  const finding = source.task
    ? ofRun(source, period, fact as Run | undefined, view)
    : ofOccurrence(ledger, source, source.event, period, fact as Occurrence | undefined, view);
  // A newer run can always come, so nothing is lost for good.
  if (finding.standing !== "met") return { ...finding, standing: "pending" };
  const [subject, use] = useOf(finding);
  return used?.[subject] === use ? { ...finding, state: "used", standing: "pending" } : finding;
}

function latestOccurrence(ledger: Ledger, event: Event, view: Viewpoint): Occurrence | undefined {
  const { received, newest, period } = ledger.occurrences.by;
  const came = (occurrence: Occurrence): boolean => occurrence.receivedAt <= view.asOf;
  const last = received.find(event.id, "", (each) => came(each) && each.revokedAt === null);
  // If the last to come has expired then all have, and the whole history need not be read.
  if (!last || stateOfOccurrence(ledger, event, last, view) === "expired") return last;
  return newest.find(
    event.id,
    "",
    (each) =>
      came(each) &&
      stateOfOccurrence(ledger, event, each, view) === "live" &&
      period.find(event.id, each.period, came) === each,
  );
}

interface Tally extends Verdict {
  isEmpty: boolean;
}

/** What waits for nothing is met. */
function emptyVerdict(): Tally {
  return { standing: "met", findings: [], isEmpty: true };
}

/** Counts one more part of a join. True if it is among those that decide it: the worst of `all`, the best of `any`. */
function takesIn(tally: Tally, standing: Standing, join: "all" | "any"): boolean {
  if (!tally.isEmpty) {
    if (standing === tally.standing) return true;
    const isWorse = standing === "lost" || tally.standing === "met";
    if (isWorse !== (join === "all")) return false;
    tally.findings = [];
  }
  tally.isEmpty = false;
  tally.standing = standing;
  return true;
}
