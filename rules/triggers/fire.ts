// What a judgment does to the runs of a period.
import { tellOfSkippedGather } from "../alerts/blocked.ts";
import type { Trigger } from "../catalog/catalog.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Judgment, Run } from "../ledger/records.ts";
import { createRun, triggeredRun, waitingRun } from "../runs/create.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { releaseRun } from "../runs/queue.ts";
import { type Fact, recordRelease } from "../runs/release.ts";
import type { Finding } from "./inputs.ts";

export function factsOf(findings: Finding[]): Fact[] {
  const facts: Fact[] = [];
  for (const { fact } of findings) if (fact) facts.push(fact);
  return facts;
}

export function releaseAll(ledger: Ledger, runs: Run[], facts: Fact[]): void {
  recordRelease(ledger, runs, facts);
  for (const run of runs) releaseRun(ledger, run);
}

/** Counts a run that is already waiting as the period's firing, so that the trigger does not make a second run. */
export function claimPeriod(ledger: Ledger, run: Run): void {
  if (run.generation === null && !triggeredRun(ledger, ledger.taskOf(run), run.period)) {
    ledger.runs.update(run, { generation: 0 });
  }
}

/** Says whether it released any run. */
export function fire(
  ledger: Ledger,
  trigger: Trigger,
  judgment: Judgment,
  findings: Finding[],
  firesPeriod: boolean,
): boolean {
  const period = periodOfRun(judgment);
  const runs: Run[] = [];
  for (const task of trigger.tasks) {
    const waiting = waitingRun(ledger, task, period.key);
    if (waiting) {
      if (firesPeriod) claimPeriod(ledger, waiting);
      runs.push(waiting);
    } else if (firesPeriod && !triggeredRun(ledger, task, period.key)) {
      const cause = trigger.timetable ? "schedule" : "inputs";
      runs.push(
        createRun(ledger, task, period, { cause, generation: 0, triggerId: trigger.id, scheduledAt: judgment.tickAt }),
      );
    }
  }
  const outcome = firesPeriod ? "fired" : judgment.outcome;
  ledger.judgments.update(judgment, { state: "settled", outcome, watch: null, reason: null });
  releaseAll(ledger, runs, factsOf(findings));
  return runs.length > 0;
}

/** Records the period's runs as skipped. That is not a firing; with `closes`, late inputs do not reopen it. */
export function skip(ledger: Ledger, trigger: Trigger, judgment: Judgment, reason: string, closes: boolean): void {
  const outcome = judgment.outcome ?? (closes ? "closed" : null);
  const period = periodOfRun(judgment);
  const records = judgment.state === "open" && judgment.outcome === null;
  ledger.judgments.update(judgment, { state: outcome ? "settled" : "skipped", outcome, reason });
  for (const task of trigger.tasks) {
    const state = waitingRun(ledger, task, period.key) ?? ledger.stateOf(task.id, period.key);
    const run =
      state ?? (records ? createRun(ledger, task, period, { cause: "inputs", triggerId: trigger.id }) : undefined);
    if (run?.stage === "inputs" && run.triggerId === trigger.id) giveUp(ledger, run, "skipped", reason);
  }
  if (records) tellOfSkippedGather(ledger, trigger, period);
}

/** Ends a run that waited for its inputs, and leaves its period unfired. */
export function giveUp(ledger: Ledger, run: Run, status: "skipped" | "failed", reason: string): void {
  ledger.runs.update(run, { generation: null });
  endRun(ledger, run, status, reason);
}
