// Undoes the firings of an occurrence that turns out to be a mistake, so that the correct occurrence fires again.
import type { Event, Task, Trigger } from "../catalog/catalog.ts";
import { occurrenceId, runId } from "../ledger/ids.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Occurrence, Run } from "../ledger/records.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { eventUseKey } from "./inputs.ts";
import { periodFirstCameAt } from "./latest.ts";
import { addRerun, reopen, reopenWithoutWake, triggerWithInputs } from "./rerun.ts";

/** Whether it came before its period began, and the period before it came only afterwards. */
export function cameOutOfTurn(ledger: Ledger, { event, periodStart, receivedAt }: Occurrence): boolean {
  if (receivedAt >= periodStart) return false;
  const before = ledger.occurrences.by.newest.find(
    event,
    "",
    (each) => each.periodStart < periodStart && each.revokedAt === null,
  );
  return before !== undefined && periodFirstCameAt(ledger, before) > receivedAt;
}

/**
 * Follows what these occurrences released, to the end of the graph. Runs that have not started are skipped, and each
 * period gets a new run that waits for its inputs.
 */
export function withdraw(ledger: Ledger, occurrences: Occurrence[], reason: string): void {
  const pending = occurrences.map((occurrence) => ({ input: occurrenceId(occurrence), wakes: true }));
  const seen = new Set<string>();
  for (const { input, wakes } of pending) {
    for (const { releaseId } of ledger.releases.by.input.list(input)) {
      if (seen.has(releaseId)) continue;
      seen.add(releaseId);
      for (const run of ledger.runs.by.release.list(releaseId)) {
        const task = ledger.taskOf(run);
        const trigger = triggerWithInputs(task, run.triggerId);
        if (run.stage !== null && run.stage !== "running") endRun(ledger, run, "skipped", reason);
        if (trigger?.spec.match === "period") {
          waitAgain(ledger, trigger, task, run, wakes);
          pending.push({ input: runId(run), wakes });
        } else if (trigger?.timetable === null && run.periodStart > run.createdAt) {
          // A `latest` trigger fires for this period again by itself. What follows it must wait until then.
          pending.push({ input: runId(run), wakes: false });
        }
      }
    }
  }
}

/** Lets the next occurrence of this period count as fresh to the `match: "latest"` triggers that fired on it. */
export function forgetUse(ledger: Ledger, event: Event, period: string): void {
  for (const source of event.dependants) {
    const use = source.trigger.spec.match === "latest" ? ledger.uses.by.trigger.find(source.trigger.id) : undefined;
    const { [eventUseKey(event, source.input.on)]: used, ...inputs } = use?.inputs ?? {};
    if (use && used === period) ledger.uses.update(use, { inputs });
  }
}

function waitAgain(ledger: Ledger, trigger: Trigger, task: Task, run: Run, wakes: boolean): void {
  if (task.removed || ledger.stateOf(task.id, run.period) !== run) return;
  const period = periodOfRun(run);
  const { params, secrets, hold } = run.details;
  const staysHeld = hold !== undefined && run.startedAt === null;
  const details = { ...(params && { params }), ...(secrets && { secrets }), ...(staysHeld && { hold }) };
  addRerun(ledger, trigger, task, period, { scheduledAt: run.scheduledAt, details });
  if (wakes) reopen(ledger, trigger, period);
  else reopenWithoutWake(ledger, trigger, period);
}
