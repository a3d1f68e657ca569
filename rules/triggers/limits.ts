import type { Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { isTimeoutStopped, suspendTimeLimit, timeoutOf } from "../nodes/run-timeout.ts";
import { stopRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { durationInWords } from "../time/words.ts";
import { giveUp } from "./fire.ts";
import { examine } from "./inputs.ts";
import { findingsInWords } from "./words.ts";

const BATCH = 1000;

/** Fails the runs whose `waitAtMost` or timeout has run out. */
export function enforceLimits(ledger: Ledger, project: string): void {
  const first = ledger.runs.by.limit.find(project);
  if (!first || (first.limitAt as number) > ledger.now) return;
  const reasons = new Map<string, string>();
  for (const run of ledger.runs.by.limit.list(project, "", BATCH)) {
    if (run.limitAt === null) continue;
    if (run.limitAt > ledger.now) return;
    if (run.stage !== "running") endWait(ledger, run, run.limitAt, reasons);
    else if (isTimeoutStopped(ledger, run)) suspendTimeLimit(ledger, run);
    else timeOut(ledger, run);
  }
}

export function timeOut(ledger: Ledger, run: Run): void {
  const allowed = durationInWords(timeoutOf(run)?.allowedMs as number);
  stopRun(ledger, run, "failed", `It timed out after ${allowed}.`);
}

function endWait(ledger: Ledger, run: Run, limitAt: number, reasons: Map<string, string>): void {
  const trigger = ledger.catalog.triggers.get(run.triggerId as number);
  // Inputs that came in time are judged first.
  if (trigger && (ledger.wakes.by.trigger.find(trigger.id)?.at ?? Number.POSITIVE_INFINITY) <= limitAt) return;
  const period = periodOfRun(run);
  const key = `${run.triggerId} ${run.period}`;
  if (trigger && !reasons.has(key)) {
    reasons.set(key, findingsInWords(examine(ledger, trigger, period, { asOf: limitAt }).findings, period));
    const judgment = ledger.judgments.by.period.find(trigger.id, run.period);
    // Runs that an operator made wait on the period have no limit, and go on waiting.
    const state = judgment?.reopenedAt === null ? "settled" : "open";
    if (judgment) ledger.judgments.update(judgment, { state, outcome: judgment.outcome ?? "closed" });
  }
  const waited = durationInWords(limitAt - (run.scheduledAt ?? run.createdAt));
  giveUp(ledger, run, "failed", `It waited ${waited}, which is all that waitAtMost allows: ${reasons.get(key)}.`);
}
