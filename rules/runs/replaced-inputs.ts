// A run can stand in a queue for hours, and meanwhile one of its inputs may be run again.
import type { Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { examine } from "../triggers/inputs.ts";
import { reopen, triggerWithInputs } from "../triggers/rerun.ts";
import { waitingRun } from "./create.ts";
import { periodOfRun } from "./period.ts";
import { takeTurn } from "./turns.ts";

/** Whether a trigger released this run on an input whose rerun has failed or is still under way. */
export function hasReplacedInput(ledger: Ledger, run: Run): boolean {
  const isByHand = run.details.by !== undefined && run.cause !== "rerun";
  if (!run.stale || isByHand || run.triggerId === null) return false;
  const task = ledger.taskOf(run);
  const trigger = triggerWithInputs(task, run.triggerId);
  if (trigger?.id !== run.triggerId || trigger.spec.match !== "period") return false;
  // A newer run of the period will read the new input.
  if (ledger.stateOf(task.id, run.period) !== run || waitingRun(ledger, task, run.period)) return false;
  const view = { asOf: ledger.now, ignoreExpiry: true, waived: run.details.waived };
  const { standing, findings } = examine(ledger, trigger, periodOfRun(run), view);
  return (
    standing === "pending" && findings.some(({ source, fact }) => source.task && fact && source.input.on !== "failed")
  );
}

/** Takes such a run out of its queue, to wait for its inputs again. */
export function returnToWaiting(ledger: Ledger, run: Run): void {
  ledger.runs.update(run, { status: "waiting", stage: "inputs", pool: null, queuedAt: null });
  reopen(ledger, ledger.catalog.triggers.get(run.triggerId as number) as Trigger, periodOfRun(run));
  takeTurn(ledger, run);
}
