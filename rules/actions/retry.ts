import type { Task } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Run } from "../ledger/records.ts";
import { keptNodes } from "../nodes/kept.ts";
import { labelOf } from "../partitions/partition.ts";
import { Refusal } from "../refusal.ts";
import { periodOfRun } from "../runs/period.ts";
import { hasQueue, runsOfOccurrence } from "../runs/shared-period.ts";
import { failedInputs } from "../triggers/failed-inputs.ts";
import { triggerWithInputs } from "../triggers/rerun.ts";
import { lacksMember } from "../triggers/unsettled-inputs.ts";
import type { Actor } from "./actor.ts";
import { liveTaskOf, makeRun, type RunOptions, runPeriod, stillUnderWay } from "./run.ts";

export interface RetryOptions extends RunOptions {
  /** Where to start again: by default from the beginning. The other nodes keep their outputs. */
  from?: "failed" | { node: string } | undefined;
  /** Do not wait for inputs, though the run never started or an input has failed, and keep outputs that are stale. */
  force?: boolean | undefined;
}

/** The run that an earlier retry of this one made. */
export function earlierRetry(ledger: Ledger, { details }: Run): Run | undefined {
  return details.retriedAs === undefined ? undefined : ledger.run(details.retriedAs);
}

/** Asked twice, it returns the first retry, unless that has not succeeded either. */
export function retryRun(ledger: Ledger, actor: Actor, run: Run, options: RetryOptions): Run {
  const task = liveTaskOf(ledger, run);
  const earlier = earlierRetry(ledger, run);
  if (earlier?.stage === null && earlier.status !== "succeeded") throw retriedInVain(ledger, task, run, earlier);
  if (earlier) return earlier;
  const period = periodOfRun(run);
  if (run.status === "waiting")
    return runPeriod(ledger, actor, task, period, "run", { ...options, checkInputs: !options.force }, {});
  if (run.stage !== null) throw stillUnderWay(task, run);
  if (options.from === "failed" && run.status === "succeeded" && !hasFailedNode(ledger, task, run))
    throw new Refusal("conflict", `${labelOf(task)} ${run.period} succeeded, and none of its nodes failed.`, {
      field: "from",
      fix: "Retry it from the beginning, or from a node.",
    });
  if (!options.force && tookRevokedOccurrence(ledger, run))
    throw new Refusal(
      "conflict",
      `The occurrence that ${labelOf(task)} ${run.period} was to process has been revoked.`,
      {
        fix: "Send the event again, or force the retry to process the revoked payload.",
      },
    );

  const { until, aside, secrets } = run.details;
  const params = options.params ? { ...run.details.params, ...options.params } : run.details.params;
  const nodes = options.from ? keptNodes(ledger, task.spec, run, options.from) : [];
  if (nodes.length > 0 && hasStaleOutputs(ledger, run) && !options.force) throw keepsStaleOutputs(task, run);
  const details = {
    by: actor.name,
    ...(params && { params }),
    ...(secrets && { secrets }),
    ...(until !== undefined && { until }),
    ...(aside && { aside }),
    ...(nodes.length > 0 && { keep: { run: runId(run), nodes } }),
    ...(options.from === "failed" && !options.params && { resumes: runId(run) }),
  };
  const mustWait = !options.force && needsInputs(ledger, task, run);
  const checkInputs = countsAsState(run) && (options.checkInputs || mustWait);
  const downstream = countsAsState(run) ? (options.downstream ?? "waiting") : "none";
  const retry = makeRun(ledger, actor, task, period, "retry", { downstream, checkInputs }, details, run);
  ledger.addDetails(run, { retriedAs: runId(retry) });
  return retry;
}

/** A gather that went on without a late member would succeed with the same gap, and no longer be stale. */
function needsInputs(ledger: Ledger, task: Task, run: Run): boolean {
  if (run.startedAt === null || hasFailedInput(ledger, task, run)) return true;
  return run.stale && lacksMember(ledger, task, periodOfRun(run), run.details.waived);
}

/** A retry of a `match: "latest"` task reads what its run read, whatever has failed since. */
function hasFailedInput(ledger: Ledger, task: Task, run: Run): boolean {
  if (triggerWithInputs(task)?.spec.match !== "period") return false;
  return failedInputs(ledger, task, [periodOfRun(run)], run.details.waived).size > 0;
}

/** A retry that never started has only the outputs that it was to keep. */
function hasStaleOutputs(ledger: Ledger, { stale, startedAt, details: { keep } }: Run): boolean {
  const earlier = startedAt === null && keep ? ledger.run(keep.run) : undefined;
  return stale || (earlier !== undefined && hasStaleOutputs(ledger, earlier));
}

function hasFailedNode(ledger: Ledger, task: Task, run: Run): boolean {
  const statuses = task.spec.nodes.map(({ name }) => ledger.nodes.by.name.find(name, runId(run))?.status);
  return statuses.some((status) => status === "failed" || status === "terminated");
}

/** Nothing replaces an occurrence of a queue, so a retry would read the same payload. */
function tookRevokedOccurrence(ledger: Ledger, run: Run): boolean {
  if (!run.stale || run.releaseId === null || !ledger.taskOf(run).triggers.some(({ queue }) => queue)) return false;
  const inputs = ledger.releases.by.release.list(run.releaseId).flatMap(({ input }) => ledger.occurrence(input) ?? []);
  return inputs.some(({ revokedAt }) => revokedAt !== null);
}

function retriedInVain(ledger: Ledger, task: Task, run: Run, retry: Run): Refusal {
  const standsAlone = hasQueue(task) || !countsAsState(run);
  const newest = (standsAlone ? runsOfOccurrence(ledger, run).at(-1) : ledger.stateOf(task.id, run.period)) ?? retry;
  return new Refusal(
    "conflict",
    `${labelOf(task)} ${run.period} #${run.number} was retried already: #${retry.number} ended as ${retry.status}.`,
    { fix: `Retry the period's newest run, ${runId(newest)}.` },
  );
}

function keepsStaleOutputs(task: Task, run: Run): Refusal {
  return new Refusal(
    "conflict",
    `An input of ${labelOf(task)} ${run.period} has been replaced, and the nodes that would be kept read the old one.`,
    { fix: "Retry it from the beginning, or force it to keep their outputs." },
  );
}
