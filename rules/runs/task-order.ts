import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { followsOverlap } from "./queue.ts";

/** The run of its own task that a queued run must wait behind, if any. */
export function runAheadInTask(ledger: Ledger, run: Run): Run | undefined {
  const { stage } = ledger.runs.by;
  const { taskId } = run;
  const sideBySide = ledger.taskOf(run).spec.overlap === "parallel";
  if (run.stage === "serial") {
    const first = stage.find(taskId, "serial");
    if (first !== run) return first;
    if (!sideBySide) return stage.find(taskId, "running");
    return stage.find(taskId, "running", (other) => other.period === run.period || isSerial(other));
  }
  const samePeriod = ledger.runs.by.period.find(
    taskId,
    run.period,
    (other) =>
      other.stage === "running" ||
      (other.status === "queued" && other.number < run.number && other.stage === run.stage),
  );
  if (samePeriod) return samePeriod;
  if (run.stage === "parallel") return sideBySide ? undefined : stage.find(taskId, "running");
  // A backfill gives way to the task's other runs.
  return (
    stage.find(taskId, "serial") ??
    (sideBySide ? undefined : stage.find(taskId, "running", (other) => !other.details.backfill))
  );
}

function isSerial(run: Run): boolean {
  return !followsOverlap(run) && run.cause !== "invoke" && !run.details.backfill;
}
