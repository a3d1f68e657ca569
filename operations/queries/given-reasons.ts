// What people gave as their reasons for the actions behind an answer of `why`. Only the audit log holds those.

import type { Event, Task } from "../../rules/catalog/catalog.ts";
import { settingsOf } from "../../rules/catalog/settings.ts";
import { occurrenceId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { AuditEntry } from "../../rules/ledger/records.ts";
import { labelOf, type Partitioned, partitionKey } from "../../rules/partitions/partition.ts";
import type { Reason } from "../../rules/why/reason.ts";
import { auditEntries } from "../../store/queries/history.ts";
import type { Services } from "../runtime/services.ts";
import { inspect } from "../runtime/transact.ts";

const MAX_ENTRIES = 5000;

/** Terminating and rejecting are absent, since the run's own reason holds theirs. */
const DEEDS: Record<string, string> = {
  run: "Run",
  retry: "Retried",
  "mark-success": "Marked",
  waive: "An input was waived",
  approve: "Approved",
  "pause-run": "Paused",
  "resume-run": "Resumed",
  pause: "The task was paused",
  override: "Its mode was set",
  backfill: "Backfilled",
  "cancel-backfill": "Its backfill was cancelled",
  revoke: "Revoked",
  "override-event": "Its validity was changed",
};

/** Actions of which each undoes or replaces the last, so that only the newest explains anything. */
interface Topic {
  taskId: number | null;
  subjects: string[];
  actions: string[];
}

/** For each cause that has any, sentences such as "Paused by ann: The vendor is down." */
export async function givenReasons(services: Services, top: Reason): Promise<Map<Reason, string[]>> {
  const causes = withCauses(top);
  const topics = await inspect(services, (ledger) => causes.map((cause) => topicsOf(ledger, cause)));
  const entries = await entriesOn(services, topics.flat());
  const sentences = ({ taskId, subjects, actions }: Topic): string[] => {
    const newest = entries.find(
      (entry) => entry.taskId === taskId && actions.includes(entry.action) && subjects.includes(entry.subject ?? ""),
    );
    return newest ? inWords(newest) : [];
  };
  return new Map(causes.map((cause, index) => [cause, topics[index]?.flatMap(sentences) ?? []]));
}

function withCauses(reason: Reason): Reason[] {
  return [reason, ...reason.because.flatMap(withCauses)];
}

function topicsOf(ledger: Ledger, reason: Reason): Topic[] {
  const { subject, period } = reason;
  const project = ledger.catalog.projects.get(subject.project);
  const named = <Thing extends Partitioned<Thing>>(declared: Thing | undefined): Thing | undefined =>
    subject.partition ? declared?.partitions.get(partitionKey(subject.partition)) : declared;
  if (period === null) return [];
  if (subject.kind === "event") {
    const event = named(project?.events.get(subject.name));
    return event ? eventTopics(ledger, event, period, reason) : [];
  }
  const task = named(project?.tasks.get(subject.name));
  return task ? taskTopics(ledger, task, period, reason) : [];
}

function eventTopics(ledger: Ledger, event: Event, period: string, { code }: Reason): Topic[] {
  if (code === "event-expired") return [{ taskId: null, subjects: [event.base.id], actions: ["override-event"] }];
  const occurrence = code === "event-revoked" && ledger.occurrences.by.period.find(event.id, period);
  return occurrence ? [{ taskId: null, subjects: [occurrenceId(occurrence)], actions: ["revoke"] }] : [];
}

function taskTopics(ledger: Ledger, task: Task, period: string, { runId, code }: Reason): Topic[] {
  const run = runId === null ? undefined : ledger.run(runId);
  const topics: Topic[] = [];
  const add = (about: Task, subjects: string[], ...actions: string[]): void =>
    void topics.push({ taskId: about.id, subjects, actions });
  const ofRun = runId === null ? [] : [runId];

  const backfills = code === "backfill" ? ledger.backfills.by.running.list(task.id) : [];
  const start = task.timeline.find(period)?.start ?? Number.NaN;
  const backfill =
    backfills.find(({ leftFrom, leftTo }) => start >= leftFrom && start < leftTo)?.id ?? run?.details.backfill;
  if (backfill) add(task, [backfill], run?.status === "terminated" ? "cancel-backfill" : "backfill");
  if (run) for (const actions of [["run", "retry"], ["waive"], ["mark-success"]]) add(task, ofRun, ...actions);
  if (run) add(task, ofRun, "approve");

  const isOpen = run?.stage !== null && run?.stage !== "running";
  const isHeld =
    run?.status === "paused" ||
    run?.details.hold !== undefined ||
    ledger.taskOverrides.by.task.find(task.id)?.heldPeriods.includes(period);
  const ofPeriod = [...ofRun, `${labelOf(task)} ${period}`];
  if (isOpen && isHeld) add(task, ofPeriod, "pause-run", "resume-run");
  else if (run?.details.resumed) add(task, ofPeriod, "resume-run");

  const { mode } = settingsOf(ledger, task);
  if (run?.dry ? mode === "dry-run" : isOpen && mode !== "normal")
    for (const each of new Set([task.base, task])) add(each, [labelOf(each)], "pause", "resume", "override");
  return topics;
}

/** Newest first. */
async function entriesOn({ store }: Services, topics: Topic[]): Promise<AuditEntry[]> {
  const taskIds = topics.flatMap(({ taskId }) => taskId ?? []);
  const subjects = topics.flatMap((topic) => topic.subjects);
  const conditions = [
    ...(taskIds.length > 0 ? [{ subjects, within: { taskIds, projects: [] } }] : []),
    ...(taskIds.length < topics.length ? [{ subjects, onNoTask: true as const }] : []),
  ];
  const entries = await Promise.all(conditions.map((where) => auditEntries(store.sql, where, MAX_ENTRIES)));
  // A change of priority, say, leaves the mode as the action before it set it.
  const explains = ({ action, details }: AuditEntry): boolean =>
    action === "override" ? "mode" in details : action !== "override-event" || "validFor" in details;
  return entries.flat().filter(explains);
}

function inWords({ action, actor, details }: AuditEntry): string[] {
  const text = details.reason ?? details.note;
  if (typeof text !== "string" || !(action in DEEDS)) return [];
  return [`${DEEDS[action]} by ${actor}: ${text}${/[.!?。]$/.test(text) ? "" : "."}`];
}
