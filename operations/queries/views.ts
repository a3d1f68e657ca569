// Records and declarations as answers show them.

import type { Event, Source, Task, Trigger } from "../../rules/catalog/catalog.ts";
import { projectNamed, taskWithId } from "../../rules/catalog/lookup.ts";
import { type TaskSettings, validForMs } from "../../rules/catalog/settings.ts";
import { occurrenceId, parseEventId, runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, Occurrence, Run } from "../../rules/ledger/records.ts";
import { partitionField, valuesOfKey } from "../../rules/partitions/partition.ts";
import { scheduleInWords } from "../../rules/time/words.ts";
import { dateAt } from "../../rules/time/zone.ts";
import type { WindowStanding } from "../../rules/why/needed-periods.ts";
import type { Scope } from "../access/scope.ts";
import type { BackfillView, OccurrenceView, RunView, StandingView } from "./shapes/runs.ts";
import type { TriggerView } from "./shapes/tasks.ts";

const HIDDEN = "(hidden)";

export function iso(at: number): string;
export function iso(at: number | null): string | null;
export function iso(at: number | null): string | null {
  return at === null ? null : new Date(at).toISOString();
}

export function millis(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Date.parse(text);
}

export function seesSource({ caller }: Scope, source: Pick<Source, "task" | "event">): boolean {
  return source.task ? caller.may(source.task) : source.event !== null && caller.seesEvent(source.event);
}

/** A sentence about what has these triggers, without the names of inputs that the token may not see. */
export function redactHiddenInputs(scope: Scope, triggers: Trigger[], text: string): string {
  return scope.caller.limited ? withoutNames(text, hiddenInputs(scope, triggers)) : text;
}

function hiddenInputs(scope: Scope, triggers: Trigger[]): Set<string> {
  const sources = triggers.flatMap((trigger) => trigger.base.sources);
  return new Set(sources.flatMap((source) => (seesSource(scope, source) ? [] : source.name)));
}

export function withoutNames(text: string, hidden: Set<string>): string {
  return text.replace(/([\p{L}\p{M}\p{N}_./-]+)(\[\w+=.*?\](?= |$))?/gu, (withMembers, word: string) =>
    hidden.has(word) || hidden.has(word.replace(/\.$/, "")) ? HIDDEN : withMembers,
  );
}

export function runView(scope: Scope, run: Run): RunView {
  const task = taskWithId(scope.catalog, run.taskId);
  const { project, period, number, status, cause, downstream, stale, dry } = run;
  const { covers } = run.details;
  const { timeZone } = task.cadence;
  return {
    ...{ id: runId(run), project, task: task.name, period, number, status, cause, downstream, stale, dry },
    ...partitionField(task),
    ...(covers && { covers: { from: dateAt(covers.start, timeZone), through: dateAt(covers.end - 1, timeZone) } }),
    reason: run.reason && redactHiddenInputs(scope, task.triggers, run.reason),
    ...(run.details.aside && { aside: true }),
    by: run.details.by ?? null,
    scheduledAt: iso(run.scheduledAt),
    createdAt: iso(run.createdAt),
    queuedAt: iso(run.queuedAt),
    startedAt: iso(run.startedAt),
    endedAt: iso(run.endedAt),
  };
}

/** Leaves out those of tasks that the token may not see, or that were deployed since the request began. */
export function runViews(scope: Scope, runs: Run[]): RunView[] {
  return runs.flatMap((run) => (seesTaskId(scope, run.taskId) ? runView(scope, run) : []));
}

export function standingView(standing: WindowStanding | undefined): StandingView {
  const { period = null, state = null, window = null, run } = standing ?? {};
  const status = run?.status ?? (state === "live" ? "succeeded" : null);
  return { period, state, status, window, runId: run ? runId(run) : null };
}

export function seesTaskId({ catalog, caller }: Scope, id: number): boolean {
  const task = catalog.tasks.get(id);
  return task !== undefined && caller.may(task);
}

export function occurrenceView(occurrence: Occurrence, validFor: number | null, replaced: boolean): OccurrenceView {
  const { project, name: event, key } = parseEventId(occurrence.event);
  const { period, number, sentBy, receivedAt, revokedAt } = occurrence;
  const expiresAt = validFor === null ? null : receivedAt + validFor;
  const expired = expiresAt !== null && expiresAt <= Date.now();
  return {
    ...{ id: occurrenceId(occurrence), project, event, period, number, sentBy },
    ...(key && { partition: valuesOfKey(key) }),
    state: revokedAt !== null ? "revoked" : replaced ? "replaced" : expired ? "expired" : "live",
    receivedAt: iso(receivedAt),
    expiresAt: iso(expiresAt),
    revokedAt: iso(revokedAt),
  };
}

export function backfillView({ catalog }: Scope, backfill: Backfill): BackfillView {
  const { id, project, status, order, concurrency, downstream, params, total, succeeded, unsuccessful } = backfill;
  return {
    ...{ id, project, task: taskWithId(catalog, backfill.taskId).name, status },
    ...partitionField(catalog.tasks.get(backfill.taskId)),
    ...{ from: backfill.firstPeriod, through: backfill.lastPeriod, order, concurrency, downstream, params },
    ...{ total, succeeded, unsuccessful, underWay: [...backfill.underWay], createdBy: backfill.createdBy },
    force: backfill.force,
    blocked: backfill.blocked,
    blockedPeriods: [...backfill.blockedPeriods],
    createdAt: iso(backfill.createdAt),
    endedAt: iso(backfill.endedAt),
  };
}

export function settingsView({ mode, priority, owner, resourceGroup }: TaskSettings): TaskSettings {
  return { mode, priority, owner, resourceGroup };
}

export function triggerView(scope: Scope, { base: trigger }: Trigger): TriggerView {
  const { name, plan, on, after, join, ifNotReady, waitAtMostMs, match, reuse } = trigger.spec;
  const { schedules } = projectNamed(scope.catalog, trigger.project);
  const hidden = hiddenInputs(scope, [trigger]);
  return {
    ...{ name, plan, join, ifNotReady, waitAtMostMs, match, reuse },
    on: on
      .flatMap((each) => schedules.get(each) ?? [])
      .map(({ spec }) => ({ name: spec.name, words: scheduleInWords(spec) })),
    after: trigger.inputs.map((input, index) => {
      const spec = after[index];
      const sources = input.sources.filter((source) => seesSource(scope, source));
      const unit = input.window?.unit ?? "";
      return {
        name: withoutNames(input.name, hidden),
        kind: spec?.kind !== "tasks" ? "event" : spec.group === null ? "task" : "group",
        on: input.on,
        window: input.window && { ...input.window, unit: typeof unit === "string" ? unit : unit.name },
        sources: sources.map(({ task, event }) => referenceTo(task ?? event)),
      };
    }),
  };
}

export function referenceTo({ project, name }: Pick<Task, "project" | "name">): Pick<Task, "project" | "name"> {
  return { project, name };
}

export function firingView({ key, at }: { key: string; at: number }): { period: string; at: string } {
  return { period: key, at: iso(at) };
}

export function occurrenceNow(ledger: Ledger, event: Event, occurrence: Occurrence): OccurrenceView {
  const newest = ledger.occurrences.by.period.find(event.id, occurrence.period);
  const validFor = validForMs(event.spec, ledger.eventOverrides.by.event.find(event.base.id));
  return occurrenceView(occurrence, validFor, event.spec.cycle !== null && newest !== occurrence);
}
