// What a run's workflow and its nodes ask of the rules.

import { Memo } from "../../rules/catalog/memo.ts";
import { parseRunId } from "../../rules/ledger/ids.ts";
import type { Ledger } from "../../rules/ledger/ledger.ts";
import type { Run } from "../../rules/ledger/records.ts";
import type { TaskSpec } from "../../rules/manifest.ts";
import { type ClosedWorkflow, closeWorkflow } from "../../rules/nodes/clean-up.ts";
import type { RunKey, Step } from "../../rules/nodes/dispatch.ts";
import { readyNodes } from "../../rules/nodes/step.ts";
import { taskVersion } from "../../store/declarations.ts";
import type { Services } from "../runtime/services.ts";
import { transact } from "../runtime/transact.ts";

const FORGOTTEN = { status: "terminated", reason: "The run is no longer stored." };
const earlierVersions = new Memo<TaskSpec>();

/** Commits a transition of a run, given the version of its task that it started with. */
export async function transactRun<Result>(
  services: Services,
  key: RunKey,
  transition: (ledger: Ledger, run: Run, spec: TaskSpec) => Result,
  forgotten: (step: Step) => Result,
): Promise<Result> {
  const spec = await specOf(services, key);
  return transact(services, key.project, (ledger) => {
    const run = ledger.run(key.runId);
    return spec && run?.version === key.version
      ? transition(ledger, run, spec)
      : forgotten({ next: [], end: FORGOTTEN });
  });
}

export function nodesToRun(services: Services, key: RunKey, active: string[]): Promise<Step> {
  return transactRun(
    services,
    key,
    (ledger, run, spec) => readyNodes(ledger, run, spec, active),
    (step) => step,
  );
}

/** Says how the run ended or, if it still has to clean up, how its work did. */
export function endStoppedRun(
  services: Services,
  key: RunKey,
  workflow: ClosedWorkflow,
): Promise<NonNullable<Step["end"]>> {
  return transactRun(
    services,
    key,
    (ledger, run, spec) => {
      closeWorkflow(ledger, run, spec, workflow);
      const { status, reason } = (run.stage !== null && run.details.cleanUp?.outcome) || run;
      return { status: status as string, reason };
    },
    () => FORGOTTEN,
  );
}

async function specOf({ store }: Services, { project, runId, version }: RunKey): Promise<TaskSpec | undefined> {
  const taskId = parseRunId(runId)?.taskId as number;
  // Only the catalog knows whose partition an id is, and this process may not have seen a new member yet.
  const task = store.knownCatalog.tasks.get(taskId) ?? (await store.catalog()).tasks.get(taskId);
  if (task?.version === version) return task.spec;
  const spec =
    earlierVersions.get(version) ?? (await taskVersion(store.sql, project, task?.base.id ?? taskId, version));
  return spec && earlierVersions.set(version, spec);
}
