import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import type { NoticeKind } from "../manifest.ts";
import { labelOf } from "../partitions/partition.ts";

/** Queues one notice for each of the task's channels that listens for any of `kinds`. */
export function notify(
  ledger: Ledger,
  task: Task,
  kinds: NoticeKind[],
  about: Run | string,
  headline: string,
  text: string,
): void {
  const told = new Set<string>();
  for (const { channel, on } of task.spec.notify) {
    const kind = kinds.find((each) => on.includes(each));
    if (!kind || told.has(channel)) continue;
    told.add(channel);
    const period = typeof about === "string" ? about : about.period;
    ledger.appended.notices.push({
      project: task.project,
      channel,
      kind,
      taskId: task.id,
      period,
      runId: typeof about === "string" ? null : runId(about),
      title: `${labelOf(task)} ${period} ${headline}`,
      text,
      createdAt: ledger.now,
    });
  }
}
