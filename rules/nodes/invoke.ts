import { recordInputs } from "../actions/run.ts";
import type { Event, Task } from "../catalog/catalog.ts";
import { periodNamed } from "../catalog/lookup.ts";
import { runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { NodeRun, Run } from "../ledger/records.ts";
import type { JsonObject } from "../manifest.ts";
import { inheritedMembers, notAMember, partitionNamed } from "../partitions/select.ts";
import { isMember } from "../partitions/spans.ts";
import { periodInZone } from "../periods/windows.ts";
import { Refusal } from "../refusal.ts";
import { createRun } from "../runs/create.ts";
import { breakDeadlock } from "../runs/deadlock.ts";
import { periodOfRun } from "../runs/period.ts";
import { releaseRun } from "../runs/queue.ts";
import { lendSlot } from "../runs/turns.ts";
import { isSameCoverage } from "../time/coverage.ts";
import { dateOfDay } from "../time/days.ts";
import { coarser, grainOf, type Period, periodAt } from "../time/period.ts";

/** The run that the node's current attempt invoked, made on the first call. */
export function invokeTask(
  ledger: Ledger,
  parent: Run,
  record: NodeRun,
  declared: Task,
  request: { period?: string | undefined; params: JsonObject; secrets?: string[] },
): Run {
  const earlier = record.invoked === null ? undefined : ledger.run(record.invoked);
  if (earlier) return earlier;
  const own = declared.project === parent.project ? ledger.taskOf(parent).partition?.values : undefined;
  const task = partitionNamed(declared, inheritedMembers(own, declared));
  const period = periodNamed(task, request.period ?? periodHolding(task, periodOfRun(parent)));
  if (!isMember(task, period.key)) throw notAMember(task, period.key);
  if (request.period === undefined) checkCoversSame(parent, ledger.taskOf(parent), task, period.key);
  const lender = lenderFor(ledger, parent, task);
  const { params, secrets } = request;
  const details = {
    params,
    ...(secrets && { secrets }),
    invoker: runId(parent),
    ...(parent.details.aside && { aside: parent.details.aside }),
  };
  const run = createRun(ledger, task, period, { cause: "invoke", details });
  if (lender) lendSlot(ledger, lender, run);
  ledger.nodes.update(record, { invoked: runId(run) });
  recordInputs(ledger, task, run);
  releaseRun(ledger, run);
  breakDeadlock(ledger, run);
  return run;
}

/** The key of February's close may be 4 March, which to another task means that day, or March. */
function checkCoversSame(parent: Run, caller: Task, task: Task, key: string): void {
  const covered = caller.timeline.coverage(parent.period);
  if (!covered || isSameCoverage(covered, task.timeline.coverage(key))) return;
  const days = `${dateOfDay(covered.firstDay)} to ${dateOfDay(covered.endDay - 1)}`;
  throw new Refusal("invalid", `This run covers ${days}, and the period ${key} of "${task.name}" does not.`, {
    fix: "Say which period is meant.",
  });
}

/**
 * The nearest invoking run that holds a slot in the task's pool. That run is only waiting, so the new one can use its
 * slot.
 */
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
    return periodAt(periodInZone(period, timeZone).start, grain, timeZone).key;
  }
  throw new Refusal("invalid", `"${name}" has ${grain} periods, and ${period.key} holds several.`, {
    fix: "Say which period is meant.",
  });
}
