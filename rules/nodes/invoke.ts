import { recordInputs } from "../actions/run.ts";
import type { Event, Task } from "../catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import { periodNamed } from "../lookup.ts";
import type { JsonObject } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { createRun, periodOfRun } from "../runs/create.ts";
import { releaseRun } from "../runs/queue.ts";
import { coarser, grainOf, type Period, periodAt } from "../time/period.ts";
import { laidIn } from "../windows.ts";

/** The run that the node's current attempt invoked, made on the first call. */
export function invokeTask(
  ledger: Ledger,
  parent: Run,
  record: NodeRun,
  task: Task,
  request: { period?: string | undefined; params: JsonObject },
): Run {
  const earlier = record.invoked === null ? undefined : ledger.run(record.invoked);
  if (earlier) return earlier;
  const period = periodNamed(task, request.period ?? periodHolding(task, periodOfRun(parent)));
  const lender = lenderFor(ledger, parent, task);
  const details = { params: request.params, invoker: runId(parent), ...(lender && { lender: runId(lender) }) };
  const run = createRun(ledger, task, period, { cause: "invoke", details });
  if (lender) ledger.addDetails(lender, { borrowers: [...(lender.details.borrowers ?? []), runId(run)] });
  ledger.nodes.update(record, { invoked: runId(run) });
  recordInputs(ledger, task, run);
  releaseRun(ledger, run);
  return run;
}

/** The nearest of the invoking runs that holds a slot in the task's pool. It only waits, so it lends that slot. */
function lenderFor(ledger: Ledger, parent: Run, task: Task): Run | undefined {
  if (task.spec.pool === null) return undefined;
  let run: Run | undefined = parent;
  while (run && (run.project !== task.project || ledger.taskOf(run).spec.pool !== task.spec.pool))
    run = ledger.run(run.details.invoker ?? "");
  return run;
}

/** The period of a task or an event that holds a run's period. */
export function periodHolding({ name, timeline: { grain, timeZone } }: Task | Event, period: Period): string {
  if (coarser(grain, grainOf(period.key)) === grain) {
    return periodAt(laidIn(period, timeZone).start, grain, timeZone).key;
  }
  throw new Refusal("invalid", `"${name}" has ${grain} periods, and ${period.key} holds several.`, {
    fix: "Say which period is meant.",
  });
}
