import type { Task } from "../rules/catalog.ts";
import type { Ledger } from "../rules/ledger/ledger.ts";
import { periodNamed } from "../rules/lookup.ts";
import { explain } from "../rules/why/explain.ts";
import type { Explanation, Reason } from "../rules/why/reason.ts";
import type { Services } from "./services.ts";
import { inspect } from "./transact.ts";

/** `find` picks the task from the ledger's catalog. */
export async function why(services: Services, find: (ledger: Ledger) => Task, period: string): Promise<Explanation> {
  const explanation = await inspect(services, (ledger) => {
    const task = find(ledger);
    return explain(ledger, task, periodNamed(task, period));
  });
  const workers = new Map<string, Promise<number>>();
  await Promise.all(explanation.rootCauses.map((reason) => noteMissingWorker(services, reason, workers)));
  return explanation;
}

/** Only Temporal knows whether anyone serves a resource group. */
async function noteMissingWorker(
  { temporal }: Services,
  reason: Reason,
  workers: Map<string, Promise<number>>,
): Promise<void> {
  const { project, name } = reason.subject;
  for (const group of reason.awaitedWorkers ?? []) {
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
    reason.summary = `${name} ${reason.period} has started, but no worker serves ${group === null ? `project "${project}"` : `resource group "${group}"`}.`;
    reason.fix = group === null ? "tidegate worker" : `tidegate worker --resource-group ${group}`;
  }
}
