// Finds the tasks downstream whose owners must hear of something, and sums them up for each channel.
import type { Catalog, Source, Task, Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Notice } from "../ledger/records.ts";
import type { NoticeKind } from "../manifest.ts";
import { labelOf } from "../partitions/partition.ts";
import type { Expected } from "../periods/expected.ts";
import type { Period } from "../time/period.ts";
import { periodsWaitingFor } from "../triggers/rerun.ts";
import { listenersOf, noticeOf, priorityOf } from "./notices.ts";

/** One search looks at no more periods of tasks than this. */
const MAX_REACHED = 100_000;
const TASKS_NAMED = 10;

/** A period of a task downstream. */
export interface Affected {
  task: Task;
  period: Period;
}

/** What one channel must hear of. The most urgent comes first. */
export interface Affection {
  project: string;
  channel: string;
  affected: [Affected, ...Affected[]];
}

const heard = new WeakMap<Catalog, Map<NoticeKind, Set<Trigger>>>();

/** Whether a task of the trigger, or one downstream of it, listens for this kind. */
export function hasListeners({ catalog }: Ledger, trigger: Trigger, kind: NoticeKind): boolean {
  const byKind = heard.get(catalog) ?? new Map<NoticeKind, Set<Trigger>>();
  heard.set(catalog, byKind);
  const triggers = byKind.get(kind) ?? triggersWithListeners(catalog, kind);
  byKind.set(kind, triggers);
  return triggers.has(trigger);
}

function triggersWithListeners({ tasks }: Catalog, kind: NoticeKind): Set<Trigger> {
  const listening = [...tasks.values()].filter((task) => listenersOf(task, [kind]).length > 0);
  const found = new Set(listening.flatMap((task) => task.triggers));
  for (const { sources } of found)
    for (const { task } of sources) for (const upstream of task?.triggers ?? []) found.add(upstream);
  return found;
}

/**
 * Goes downstream for as long as someone there listens for `kind`. `reach` gives the tasks of a trigger that are
 * affected through one of its sources, or `undefined` if that source does not decide it.
 */
export function walkDownstream(
  ledger: Ledger,
  from: { dependants: Source[]; period: Period }[],
  kind: NoticeKind,
  reach: (source: Source, period: Expected) => Task[] | undefined,
): Affected[] {
  const found: Affected[] = [];
  const pending = [...from];
  const seen = new Set<string>();
  for (const upstream of pending) {
    const dependants = upstream.dependants.filter(({ trigger }) => hasListeners(ledger, trigger, kind));
    for (const { source, trigger, period } of periodsWaitingFor(ledger, { dependants }, upstream.period)) {
      const key = `${trigger.id} ${period.key}`;
      const tasks = seen.has(key) ? undefined : reach(source, period);
      if (!tasks) continue;
      seen.add(key);
      for (const task of tasks) {
        found.push({ task, period });
        pending.push({ dependants: task.dependants, period });
      }
      if (found.length > MAX_REACHED) return found;
    }
  }
  return found;
}

export function byChannel(ledger: Ledger, all: Affected[], kind: NoticeKind): Affection[] {
  const channels = new Map<string, Affection>();
  const listening = all
    .filter(({ task }) => listenersOf(task, [kind]).length > 0)
    .map((affected) => ({ affected, priority: priorityOf(ledger, affected.task) }))
    .sort((a, b) => a.priority - b.priority);
  for (const { affected } of listening) {
    const { project } = affected.task;
    for (const { channel } of listenersOf(affected.task, [kind])) {
      const known = channels.get(`${project}/${channel}`);
      if (known) known.affected.push(affected);
      else channels.set(`${project}/${channel}`, { project, channel, affected: [affected] });
    }
  }
  return [...channels.values()];
}

/** One notice for all that a channel must hear of. `state` is what they are, such as "stale". */
export function noticeOfAll(
  ledger: Ledger,
  { channel, affected }: Affection,
  kind: NoticeKind,
  state: string,
  cause: string,
): Notice {
  const [{ task, period }, ...others] = affected;
  if (others.length === 0) return noticeOf(ledger, task, { channel, kind }, period.key, `is ${state}`, cause);
  const text = `${cause}\nThey are: ${affectedInWords(affected)}.`;
  return noticeOf(ledger, task, { channel, kind }, period.key, `and ${others.length} more are ${state}`, text);
}

export function affectedInWords(affected: Affected[]): string {
  const named = affected.slice(0, TASKS_NAMED).map(({ task, period }) => `${labelOf(task)} ${period.key}`);
  const more = affected.length - named.length;
  return more > 0 ? `${named.join("; ")}; and ${more} more` : named.join("; ");
}
