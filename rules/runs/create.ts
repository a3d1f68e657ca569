import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Cause, Downstream, Run, RunDetails } from "../ledger/records.ts";
import { hasDimensions } from "../partitions/select.ts";
import { Refusal } from "../refusal.ts";
import { horizonOver } from "../retention/horizon.ts";
import { coveredSpan } from "../time/coverage.ts";
import type { Period } from "../time/period.ts";
import { stopWatching } from "../triggers/watch.ts";
import { markStale } from "./release.ts";
import { hasQueue } from "./shared-period.ts";

export interface NewRun {
  cause: Cause;
  downstream?: Downstream;
  generation?: number | null;
  triggerId?: number | null;
  scheduledAt?: number | null;
  details?: RunDetails;
}

const NO_DETAILS: RunDetails = Object.freeze({});

/** Makes the period's next run, waiting for its inputs. */
export function createRun(ledger: Ledger, task: Task, period: Period, fields: NewRun): Run {
  if (hasDimensions(task))
    throw new Refusal(
      "conflict",
      `Task "${task.name}" is now per ${task.spec.per?.join(" and ")}, so it cannot run whole.`,
      {
        fix: "Run or backfill the period, which runs its partitions.",
      },
    );
  const newest = ledger.runs.by.period.find(task.id, period.key);
  const replaced = newest && ledger.stateOf(task.id, period.key);
  const coverage = task.timeline.coverage(period.key);
  const run = ledger.runs.insert({
    project: task.project,
    taskId: task.id,
    period: period.key,
    number: ((newest ?? horizonOver(ledger, task, period))?.number ?? 0) + 1,
    periodStart: period.start,
    periodEnd: period.end,
    status: "waiting",
    stage: "inputs",
    cause: fields.cause,
    reason: null,
    generation: fields.generation ?? null,
    triggerId: fields.triggerId ?? null,
    downstream: fields.downstream ?? "waiting",
    releaseId: null,
    stale: false,
    dry: false,
    version: null,
    priority: 3,
    pool: null,
    scheduledAt: fields.scheduledAt ?? null,
    createdAt: ledger.now,
    queuedAt: null,
    startedAt: null,
    endedAt: null,
    limitAt: null,
    workflowId: null,
    nodesLeft: 0,
    details: coverage
      ? { ...fields.details, covers: coveredSpan(coverage, task.cadence.timeZone) }
      : (fields.details ?? NO_DETAILS),
  });
  if (replaced && countsAsState(run)) markStale(ledger, runId(replaced), hasQueue(task));
  if (run.downstream === "none") stopWatching(ledger, run);
  return run;
}

/** The newest run that a firing of the period has made, or will release. */
export function triggeredRun(ledger: Ledger, task: Task, period: string): Run | undefined {
  return ledger.runs.by.period.find(task.id, period, isTriggered);
}

/** The period's run that waits for inputs. It has at most one, though an invoked run may be newer. */
export function waitingRun(ledger: Ledger, task: Task, period: string): Run | undefined {
  return ledger.runs.by.period.find(task.id, period, waitsForInputs);
}

function waitsForInputs(run: Run): boolean {
  return run.stage === "inputs";
}

function isTriggered(run: Run): boolean {
  return run.generation !== null;
}
