// What a change of members does to runs: departed ones stop, new ones catch up, and gathers are judged again.
import { inheritHeldPeriods } from "../actions/pause.ts";
import type { Affected } from "../alerts/downstream.ts";
import { tellOfStaleGathers } from "../alerts/stale.ts";
import type { Catalog, Project, Source, Task, Trigger } from "../catalog/catalog.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Judgment, Run } from "../ledger/records.ts";
import { periodOfRun } from "../runs/period.ts";
import { NOT_STARTED } from "../runs/queue.ts";
import { returnToWaiting } from "../runs/replaced-inputs.ts";
import { DAY } from "../time/days.ts";
import { type Period, periodOfKey } from "../time/period.ts";
import { giveUp } from "../triggers/fire.ts";
import { fireAt } from "../triggers/tick.ts";
import { addWake } from "../triggers/wake.ts";
import { outdateRun } from "./outdate.ts";
import { partitionInWords } from "./partition.ts";
import { firstDifference, isMember } from "./spans.ts";

/** A new member's periods that fell due this recently run by themselves. Earlier ones are for a backfill. */
export const CATCH_UP_MS = 2 * DAY;

/** The ledger has the new catalog. `paused` names Schedules that are paused in Temporal. */
export function applyMemberChanges(ledger: Ledger, before: Catalog, project: Project, paused: string[]): void {
  const { tasks, triggers } = ledger.catalog;
  for (const task of tasks.values()) {
    if (!task.partition || task.removed) continue;
    const was = before.tasks.get(task.id);
    if (!was) inheritHeldPeriods(ledger, task);
    else if (was.timeline.id !== task.timeline.id) skipUncounted(ledger, task);
  }
  const changed = new Set<Trigger>();
  const outdated: Affected[] = [];
  for (const trigger of triggers.values()) {
    const was = before.triggers.get(trigger.id);
    if (was) regather(ledger, was, trigger, outdated);
    if (trigger.partition && was?.timeline.id !== trigger.timeline.id) changed.add(trigger);
  }
  tellOfStaleGathers(ledger, outdated);
  const isNew = (trigger: Trigger, key: string): boolean => {
    const was = before.triggers.get(trigger.id);
    return !was || !isMember(was, key);
  };
  if (project.deployment.firing) catchUpSchedules(ledger, project, changed, isNew, paused);
  for (const trigger of changed) if (!trigger.timetable) catchUpInputs(ledger, before, trigger, isNew);
}

/** They give up their firing, so that the period fires after all if the member turns out to count. */
function skipUncounted(ledger: Ledger, task: Task): void {
  const reason = `${partitionInWords(task.partition?.values ?? {})} no longer counts for this period.`;
  for (const run of NOT_STARTED.flatMap((stage) => ledger.runs.by.stage.list(task.id, stage))) {
    if (isMember(task, run.period)) continue;
    const judgment = run.triggerId === null ? undefined : ledger.judgments.by.period.find(run.triggerId, run.period);
    if (judgment) ledger.judgments.delete(judgment);
    giveUp(ledger, run, "skipped", reason);
  }
}

type IsNew = (trigger: Trigger, key: string) => boolean;

function catchUpFrom(ledger: Ledger, { tasks }: Trigger): number {
  return Math.max(ledger.now - CATCH_UP_MS, ...tasks.map(({ since }) => since));
}

function catchUpSchedules(
  ledger: Ledger,
  project: Project,
  changed: Set<Trigger>,
  isNew: IsNew,
  paused: string[],
): void {
  for (const schedule of project.schedules.values()) {
    const triggers = schedule.triggers.filter((trigger) => changed.has(trigger));
    const nextAt = ledger.cursors.by.schedule.find(schedule.spec.name, project.name)?.nextAt ?? ledger.now + 1;
    const span = [ledger.now - CATCH_UP_MS, Math.min(nextAt, ledger.now + 1)] as const;
    for (const at of new Set(
      triggers.length > 0 ? [...schedule.timetable.firings(...span)].map((due) => due.at) : [],
    )) {
      ledger.refuseIfOverloaded();
      fireAt(ledger, { ...schedule, triggers }, at, {
        paused: paused.includes(schedule.spec.name),
        only: (trigger, { key }) =>
          at >= catchUpFrom(ledger, trigger) && isNew(trigger, key) && trigger.timeline.find(key) !== undefined,
      });
    }
  }
}

/** Inputs that came before the member did have woken only the others. */
function catchUpInputs(ledger: Ledger, before: Catalog, trigger: Trigger, isNew: IsNew): void {
  if (trigger.queue || trigger.spec.match === "latest") return;
  const from = catchUpFrom(ledger, trigger);
  const keys = new Set<string>();
  for (const source of trigger.sources) {
    if (source.task && !before.tasks.has(source.task.id)) continue;
    for (const period of recentPeriods(ledger, source, from))
      for (const { key } of source.link.holders(period)) if (isNew(trigger, key)) keys.add(key);
  }
  for (const key of keys) addWake(ledger, trigger, key, ledger.now);
}

/** The periods for which a source has ended, or come, since an instant. */
function recentPeriods(ledger: Ledger, { task, event }: Source, from: number): Period[] {
  const periods: Period[] = [];
  if (task) {
    ledger.runs.by.newest.find(task.id, "", (run) => {
      if ((run.endedAt ?? 0) >= from && run.downstream !== "none") periods.push(periodOfRun(run));
      return (run.endedAt ?? from) < from;
    });
  } else {
    ledger.occurrences.by.received.find(event.id, "", ({ period, receivedAt }) => {
      if (receivedAt >= from) periods.push(periodOfKey(period, event.spec.timeZone));
      return receivedAt < from;
    });
  }
  return periods;
}

/** Wakes the periods that wait for other members than they did, and outdates those that have run, adding them to `outdated`. */
function regather(ledger: Ledger, was: Trigger, trigger: Trigger, outdated: Affected[]): void {
  const changes = changedSources(was, trigger);
  if (changes.length === 0 || trigger.spec.match === "latest") return;
  const [firstDate = ""] = changes.map(({ date }) => date).sort();
  const looksAhead = trigger.inputs.some(({ window }) => (window?.to ?? 0) > 0);
  const slack = 2 * DAY + trigger.timeline.maxCoverageDistance;
  const earliest = firstDate === "" || looksAhead ? Number.NEGATIVE_INFINITY : Date.parse(firstDate) - slack;
  const needed = (source: Source | undefined, period: Period): string =>
    source?.link
      .needs(period)
      .periods.map(({ key }) => key)
      .join() ?? "";
  const isChanged = (period: Period): boolean =>
    changes.some(({ old, source }) => needed(old, period) !== needed(source, period));
  /** The rows of changed periods, from a list that starts with the newest. */
  const changedAmong = <Row extends Parameters<typeof periodOfRun>[0]>(
    find: (stop: (row: Row) => boolean) => unknown,
  ): Row[] => {
    const rows: Row[] = [];
    find((row) => {
      if (isChanged(periodOfRun(row))) rows.push(row);
      return row.periodStart < earliest;
    });
    return rows;
  };

  for (const task of trigger.tasks) {
    for (const run of changedAmong<Run>((stop) => ledger.runs.by.newest.find(task.id, "", stop))) {
      if (!countsAsState(run)) continue;
      const wasStale = run.stale;
      readAgain(ledger, trigger, run);
      if (run.stale && !wasStale) outdated.push({ task, period: periodOfRun(run) });
    }
  }
  for (const judgment of changedAmong<Judgment>((stop) => ledger.judgments.by.newest.find(trigger.id, "", stop))) {
    if (judgment.state === "settled") continue;
    ledger.judgments.update(judgment, { watch: null });
    addWake(ledger, trigger, judgment.period, ledger.now);
  }
}

function readAgain(ledger: Ledger, trigger: Trigger, run: Run): void {
  if (run.startedAt !== null || run.status === "succeeded") return outdateRun(ledger, run);
  const isByHand = run.details.by !== undefined && run.cause !== "rerun";
  if (run.stage === null || run.stage === "inputs" || run.triggerId !== trigger.id || isByHand) return;
  if (ledger.stateOf(run.taskId, run.period) !== run) return;
  if (run.status === "paused") ledger.addDetails(run, { hold: run.reason ?? "It was paused." });
  returnToWaiting(ledger, run);
}

/** The gathered partitions that count in other periods than they did, each with the first date that differs. */
function changedSources(was: Trigger, trigger: Trigger): { old: Source | undefined; source: Source; date: string }[] {
  return trigger.inputs.flatMap((input, index) => {
    const earlier = was.inputs[index];
    const shapeOf = ({ gathers }: typeof input): string =>
      gathers.map(({ name, task, event }) => `${name} ${(task ?? event).spec.per}`).join();
    // A deploy that changes what is waited for outdates nothing, with partitions as without.
    if (input.gathers.length === 0 || !earlier || shapeOf(earlier) !== shapeOf(input)) return [];
    const olds = new Map(earlier.sources.map((source) => [(source.task ?? source.event).id, source]));
    return input.sources.flatMap((source) => {
      const { id, partition } = source.task ?? source.event;
      const old = olds.get(id);
      const date = partition
        ? firstDifference((old?.task ?? old?.event)?.partition?.spans ?? [], partition.spans)
        : undefined;
      return date === undefined ? [] : { old, source, date };
    });
  });
}
