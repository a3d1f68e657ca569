import { inputsNow } from "../actions/run.ts";
import type { Task } from "../catalog.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import { periodNamed } from "../lookup.ts";
import type { JsonObject } from "../manifest.ts";
import { Refusal } from "../refusal.ts";
import { createRun, periodOfRun } from "../runs/create.ts";
import { releaseRun } from "../runs/queue.ts";
import { recordRelease } from "../runs/release.ts";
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
  // The invoking run holds a slot while it waits, so in its own pool it lends that slot.
  const own = ledger.taskOf(parent);
  const lends = task.spec.pool !== null && task.spec.pool === own.spec.pool && task.project === own.project;
  const details = { params: request.params, invoker: runId(parent), ...(lends && { lender: runId(parent) }) };
  const run = createRun(ledger, task, period, { cause: "invoke", details });
  if (lends) ledger.addDetails(parent, { borrowers: [...(parent.details.borrowers ?? []), runId(run)] });
  ledger.nodes.update(record, { invoked: runId(run) });
  recordRelease(ledger, [run], inputsNow(ledger, task, period));
  releaseRun(ledger, run);
  return run;
}

function periodHolding({ name, cadence: { grain, timeZone } }: Task, period: Period): string {
  if (coarser(grain, grainOf(period.key)) === grain)
    return periodAt(laidIn(period, timeZone).start, grain, timeZone).key;
  throw new Refusal("invalid", `Task "${name}" has ${grain} periods, and ${period.key} holds several.`, {
    fix: "Say which period to invoke it for.",
  });
}
