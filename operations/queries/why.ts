import type { Task } from "../../rules/catalog/catalog.ts";
import { periodNamed } from "../../rules/catalog/lookup.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import { withPartition } from "../../rules/partitions/partition.ts";
import { explain } from "../../rules/why/explain.ts";
import type { Explanation, Reason } from "../../rules/why/reason.ts";
import type { Services } from "../runtime/services.ts";
import { inspect } from "../runtime/transact.ts";
import { type FullSlots, fullSlots } from "./full-slots.ts";

/** `find` picks the task from the ledger's catalog. */
export async function why(
  services: Services,
  find: (ledger: Ledger) => Task,
  period: string,
  maySee?: (task: Task) => boolean,
): Promise<Explanation> {
  const explanation = await inspect(services, (ledger) => {
    const task = find(ledger);
    return explain(ledger, task, periodNamed(task, period));
  });
  const waiting = explanation.rootCauses.filter(({ awaitedWorkers }) => awaitedWorkers?.length);
  if (waiting.length === 0) return explanation;
  const full = await fullSlots(services, maySee);
  const workers = new Map<string, Promise<number>>();
  await Promise.all(waiting.map((reason) => noteWorkers(services, reason, full, workers)));
  return explanation;
}

/** The ledger knows that a node is ready, but not whether its workers are full or missing. */
async function noteWorkers(
  { temporal }: Services,
  reason: Reason,
  full: FullSlots,
  workers: Map<string, Promise<number>>,
): Promise<void> {
  const { project } = reason.subject;
  const name = withPartition(reason.subject.name, reason.subject.partition);
  for (const group of reason.awaitedWorkers ?? []) {
    const queue = group === null ? `project "${project}"` : `resource group "${group}"`;
    const startWorker = group === null ? "tidegate worker" : `tidegate worker --resource-group ${group}`;
    const takers = full(project, group);
    if (takers) {
      // A retry's delay, or missing code, is the better reason.
      if (reason.code !== "running") continue;
      reason.code = "slots-full";
      reason.summary = `${name} ${reason.period} has a node that waits for a worker. The slots of ${queue} are full: ${takers}.`;
      reason.fix = startWorker;
      continue;
    }
    const key = `${project}/${group ?? ""}`;
    if (!workers.has(key))
      workers.set(
        key,
        temporal.workersOf(project, group).catch(() => Number.NaN),
      );
    const count = await workers.get(key);
    if (Number.isNaN(count)) reason.summary += " Temporal cannot be reached, so its nodes cannot start.";
    if (count !== 0) continue;
    reason.code = "no-worker";
    reason.summary = `${name} ${reason.period} has started, but no worker serves ${queue}.`;
    reason.fix = startWorker;
  }
}
