import { tellOfEnd } from "../alerts/run-end.ts";
import { runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { EndStatus, Run } from "../ledger/records.ts";
import { outdateGathers } from "../partitions/outdate.ts";
import { repeatJudgment, wakeDependants } from "../triggers/wake.ts";
import { stopWatching } from "../triggers/watch.ts";
import { periodOfRun } from "./period.ts";
import { passOnSlot, runsSharingSlot, takeTurn } from "./turns.ts";

/** The one way in which a run ends, whether or not it ever started. */
export function endRun(ledger: Ledger, run: Run, status: EndStatus, reason: string | null): void {
  const task = ledger.taskOf(run);
  const { backfill: backfillId, invoker, heldUp } = run.details;
  const waitedTooLong = run.stage === "inputs";
  if (run.pool !== null) ledger.poolTurns.add(`${run.project}/${run.pool}`);
  ledger.runs.update(run, { status, stage: null, reason, endedAt: ledger.now, limitAt: null });
  takeTurn(ledger, run);

  if (task.partition && status === "succeeded" && countsAsState(run))
    outdateGathers(ledger, task.dependants, periodOfRun(run));
  if (countsAsState(run) && run.downstream !== "none") wakeDependants(ledger, task.dependants, periodOfRun(run), run);
  else {
    stopWatching(ledger, run);
    for (const { triggerId, period } of heldUp ?? []) repeatJudgment(ledger, triggerId, period, ledger.now);
  }

  const backfill = backfillId && ledger.backfills.by.id.find(backfillId);
  if (backfill) {
    const id = runId(run);
    ledger.backfills.update(backfill, {
      underWay: backfill.underWay.filter((each) => each !== id),
      ...(status === "succeeded" ? { succeeded: backfill.succeeded + 1 } : { unsuccessful: backfill.unsuccessful + 1 }),
    });
    ledger.effects.push({ kind: "backfill", backfill });
  }

  const parent = invoker && ledger.run(invoker);
  if (parent && parent.stage === "running") ledger.effects.push({ kind: "resume", run: parent });
  passOnSlot(ledger, run);
  for (const other of runsSharingSlot(ledger, run)) if (other.status === "queued") takeTurn(ledger, other);

  tellOfEnd(ledger, task, run, waitedTooLong);
}

/**
 * Ends a run at once if it has not started. A running one ends, and frees its slot, once its nodes have stopped and it
 * has cleaned up.
 */
export function stopRun(ledger: Ledger, run: Run, status: "terminated" | "failed", reason: string): void {
  if (run.stage === null) return;
  if (run.stage !== "running") return endRun(ledger, run, status, reason);
  if (!run.details.stop) {
    ledger.addDetails(run, { stop: { status, reason } });
    ledger.runs.update(run, { limitAt: null });
  }
  if (!run.details.cleanUp) ledger.effects.push({ kind: "stop", run });
}
