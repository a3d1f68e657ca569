import type { Task } from "../catalog/catalog.ts";
import { settingsOf } from "../catalog/settings.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Notice, Run } from "../ledger/records.ts";
import { type NoticeKind, PRIORITIES } from "../manifest.ts";
import { labelOf } from "../partitions/partition.ts";

/** A channel, and the kind of notice that it gets. */
export interface Listener {
  channel: string;
  kind: NoticeKind;
}

/** What the manifest holds for a channel that is given by itself. */
export const TROUBLE: NoticeKind[] = ["failure", "timeout", "deadline"];
/** A channel that listens for all of those gets these too. They are not in the manifest, so they change no version. */
const WITH_TROUBLE: NoticeKind[] = ["blocked", "recovered", "warning"];

function listensFor(task: Task, on: NoticeKind[], kind: NoticeKind): boolean {
  // A poll has no deadline.
  const covers = (each: NoticeKind): boolean => on.includes(each) || (each === "deadline" && task.spec.polls !== null);
  return on.includes(kind) || (WITH_TROUBLE.includes(kind) && TROUBLE.every(covers));
}

/** Each of the task's channels that listens for any of `kinds`, with the first that it listens for. */
export function listenersOf(task: Task, kinds: NoticeKind[]): Listener[] {
  return task.spec.notify.flatMap(({ channel, on }) => {
    const kind = kinds.find((each) => listensFor(task, on, each));
    return kind ? { channel, kind } : [];
  });
}

/** Queues one notice for each of the task's channels that listens for any of `kinds`. */
export function notify(
  ledger: Ledger,
  task: Task,
  kinds: NoticeKind[],
  about: Run | string,
  headline: string,
  text: string,
): void {
  for (const listener of listenersOf(task, kinds))
    ledger.appended.notices.push(noticeOf(ledger, task, listener, about, headline, text));
}

export function noticeOf(
  ledger: Ledger,
  task: Task,
  listener: Listener,
  about: Run | string,
  headline: string,
  text: string,
): Notice {
  const period = typeof about === "string" ? about : about.period;
  return {
    project: task.project,
    ...listener,
    taskId: task.id,
    period,
    runId: typeof about === "string" ? null : runId(about),
    title: `${labelOf(task)} ${period} ${headline}`,
    text,
    createdAt: ledger.now,
    priority: priorityOf(ledger, task),
    gathers: task.partition !== null,
  };
}

export function priorityOf(ledger: Ledger, task: Task): number {
  return PRIORITIES.indexOf(settingsOf(ledger, task).priority) + 1;
}
