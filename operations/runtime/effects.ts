// Telling Temporal what a transition committed. The sweep repeats whatever is lost here.

import type { Task, Trigger } from "../../rules/catalog/catalog.ts";
import { runId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Backfill, Run } from "../../rules/ledger/records.ts";
import { LOWEST_PRIORITY, type Step } from "../../rules/nodes/dispatch.ts";
import { labelOf } from "../../rules/partitions/partition.ts";
import { backfillWorkflowId, groupWorkflowId } from "../../temporal/ids.ts";
import { asMarkdown } from "../../temporal/labels.ts";
import type { Services } from "./services.ts";

/** What a run's workflow is started with, read while the ledger could still load it. */
export interface Start {
  step: Step;
  owner: string | null;
}

export function dispatchEffects(services: Services, ledger: Ledger, starts: WeakMap<Run, Start>): void {
  const { temporal } = services;
  const done = new Set<object>();
  for (const effect of ledger.effects) {
    if (effect.kind === "judge" || effect.kind === "backfill") {
      const subject = effect.kind === "judge" ? effect.trigger : effect.backfill;
      if (done.has(subject)) continue;
      done.add(subject);
      if (effect.kind === "judge") wakeGroup(services, effect.trigger);
      else wakeBackfill(services, ledger.taskOf(effect.backfill), effect.backfill);
      continue;
    }
    const { run } = effect;
    const workflowId = run.workflowId as string;
    if (run.stage !== "running") continue;
    // The same transaction may since have handed the run to the workflow that cleans up.
    if (effect.kind === "stop" && run.details.cleanUp) continue;
    if (effect.kind === "start") startWorkflow(services, ledger.taskOf(run), run, starts.get(run) as Start);
    else if (effect.kind === "stop")
      services.background.add("cancel a run's workflow", workflowId, () => temporal.cancel(workflowId));
    else if (effect.node !== undefined) {
      const { node } = effect;
      services.background.add("wake a waiting node", `${workflowId} ${node}`, () => temporal.wake(workflowId, node));
    } else services.background.add("wake an invoking run", workflowId, () => temporal.wake(workflowId));
  }
  for (const project of new Set(ledger.appended.notices.map((notice) => notice.project)))
    services.alarms.emit("notices", project);
}

function startWorkflow(services: Services, task: Task, run: Run, { step, owner }: Start): void {
  const { project, period, cause } = run;
  const priority = run.details.backfill === undefined ? run.priority : LOWEST_PRIORITY;
  const [id, workflowId] = [runId(run), run.workflowId as string];
  const input = {
    project,
    runId: id,
    version: run.version as string,
    priority,
    heartbeatTimeoutMs: services.heartbeatTimeoutMs,
  };
  const plan = task.triggers.find(({ spec }) => spec.plan !== null)?.spec.plan;
  const labels = { project, task: task.name, plan, period, partition: task.partition?.key, cause, owner };
  const summary = `${run.details.cleanUp ? "Clean up after " : ""}${labelOf(task)} for ${period}, run ${run.number} (${cause})`;
  const link = services.publicUrl && `[Nodes, logs and what released it](${runLink(services, id)})`;
  const details = [asMarkdown(task.spec.description), link].filter(Boolean).join("\n\n");
  const start = (): Promise<void> =>
    services.temporal.startRun(workflowId, { ...input, step }, { summary, labels }, details);
  services.background.add("start a run's workflow", workflowId, start, priority);
}

export function wakeGroup(services: Services, { project, name, spec, tasks, inputs }: Trigger): void {
  const starts = tasks.length === 1 ? tasks[0]?.name : `${tasks.length} tasks`;
  const summary = `Starts ${starts} after ${inputs.map((input) => input.name).join(spec.join === "any" ? " or " : ", ")}`;
  const labels = { project, plan: spec.plan, task: spec.plan === null ? name : null };
  services.background.add("wake a group", groupWorkflowId(project, name), () =>
    services.temporal.wakeGroup({ project, trigger: name }, { summary, labels }),
  );
}

export function wakeBackfill(
  services: Services,
  task: Task,
  { id, project, status, firstPeriod, lastPeriod }: Backfill,
): void {
  const summary = `Backfill ${labelOf(task)} from ${firstPeriod} through ${lastPeriod}`;
  const workflowId = backfillWorkflowId(project, id);
  services.background.add("wake a backfill", workflowId, () =>
    status === "running"
      ? services.temporal.wakeBackfill(
          { project, backfill: id },
          { summary, labels: { project, task: task.name, partition: task.partition?.key, cause: "backfill" } },
        )
      : services.temporal.wake(workflowId),
  );
}

export function runLink({ publicUrl }: Services, id: string): string {
  return `${publicUrl}/runs/${encodeURIComponent(id)}`;
}
