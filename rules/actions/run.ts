// Runs that operators ask for: run, mark-success and waive.

import type { Task, Trigger } from "../catalog/catalog.ts";
import { runId } from "../ledger/ids.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Cause, Downstream, Run, RunDetails } from "../ledger/records.ts";
import type { JsonObject } from "../manifest.ts";
import { nodeNamed } from "../nodes/graph.ts";
import { labelOf, partitionFlags } from "../partitions/partition.ts";
import { Refusal } from "../refusal.ts";
import { createRun, waitingRun } from "../runs/create.ts";
import { endRun } from "../runs/end.ts";
import { periodOfRun } from "../runs/period.ts";
import { queueRun, releaseRun } from "../runs/queue.ts";
import { type Fact, isRun, lastEnded, markStale, renewRelease, shareRelease } from "../runs/release.ts";
import { hasQueue, openRuns, runsOfOccurrence } from "../runs/shared-period.ts";
import type { Period } from "../time/period.ts";
import { claimPeriod } from "../triggers/fire.ts";
import { examine, findingsOf } from "../triggers/inputs.ts";
import { reopen, rerunDownstream, triggerWithInputs } from "../triggers/rerun.ts";
import { wakeDependants } from "../triggers/wake.ts";
import type { Actor } from "./actor.ts";

export interface RunOptions {
  params?: JsonObject | undefined;
  downstream?: Downstream | undefined;
  /** Wait for the task's inputs, as a triggered run does. */
  checkInputs?: boolean | undefined;
}

export function runTask(
  ledger: Ledger,
  actor: Actor,
  task: Task,
  period: Period,
  options: RunOptions & { until?: string | undefined; aside?: boolean | undefined },
): Run {
  const { until, aside, params } = options;
  if (until === undefined && !aside) return runPeriod(ledger, actor, task, period, "run", options, {});
  if (until !== undefined) nodeNamed(task.spec, until);
  if (aside) checkAsideOptions(options);
  const details = {
    by: actor.name,
    ...(until !== undefined && { until }),
    ...(aside && { aside }),
    ...(params && { params }),
  };
  const run = createRun(ledger, task, period, { cause: "run", downstream: "none", details });
  recordInputs(ledger, task, run);
  queueRun(ledger, run);
  return run;
}

function checkAsideOptions({ downstream = "none", checkInputs }: RunOptions): void {
  if (downstream === "none" && !checkInputs) return;
  const field = checkInputs ? "checkInputs" : "downstream";
  throw new Refusal("invalid", `A run made aside ${checkInputs ? "waits for no inputs" : "releases nothing"}.`, {
    field,
    fix: `Leave out either aside or ${field}.`,
  });
}

/** Releases the period's waiting record if it has one, else makes its next run. */
export function runPeriod(
  ledger: Ledger,
  actor: Actor,
  task: Task,
  period: Period,
  cause: "run" | "backfill",
  options: RunOptions,
  extra: RunDetails,
): Run {
  const details = { by: actor.name, ...(options.params && { params: options.params }), ...extra };
  const state = waitingRun(ledger, task, period.key) ?? ledger.stateOf(task.id, period.key);
  if (state?.status !== "waiting")
    return makeRun(
      ledger,
      actor,
      task,
      period,
      cause,
      { ...options, downstream: options.downstream ?? "none" },
      details,
    );
  ledger.addDetails(state, details);
  if (options.downstream === "all") rerunDownstream(ledger, task, period, actor.name, actor.may);
  if (!options.checkInputs) forceRelease(ledger, task, state, cause);
  return state;
}

/**
 * Makes the period's state `succeeded`. A run that has ended stays as it was, and a new one says so.
 * With `only`, it marks that run of a queue and leaves the other occurrences' runs in its minute as they are.
 */
export function markSuccess(
  ledger: Ledger,
  actor: Actor,
  task: Task,
  period: Period,
  downstream: Downstream = "waiting",
  only?: Run,
): Run {
  if (only?.details.aside)
    throw new Refusal("conflict", `Run ${runId(only)} was made aside, so it is not the state of its period.`, {
      fix: "To mark the period, name its task and period.",
    });
  const state = runToMark(ledger, task, period, only);
  if (state?.status === "succeeded" && !state.stale) {
    if (downstream !== "none") wakeAgain(ledger, task, state, downstream);
    return state;
  }
  if (state?.status === "running") throw stillUnderWay(task, state);
  if (state && !hasQueue(task)) skipOlderRuns(ledger, actor, task, state);
  const run = state && state.stage !== null ? state : createRun(ledger, task, period, { cause: "mark-success" });
  if (state && state !== run && hasQueue(task)) {
    ledger.addDetails(run, { marks: state.number });
    takeOver(ledger, run, state, downstream);
  }
  ledger.runs.update(run, { downstream });
  ledger.addDetails(run, { by: actor.name });
  recordInputs(ledger, task, run);
  if (downstream === "all") rerunDownstream(ledger, task, period, actor.name, actor.may);
  endRun(ledger, run, "succeeded", `${actor.name} marked it as succeeded.`);
  return run;
}

/** The run may have had downstream "none". A wake that is not needed does nothing, except in a queue. */
function wakeAgain(ledger: Ledger, task: Task, run: Run, downstream: Downstream): void {
  const wasQuiet = run.downstream === "none";
  const dependants = task.dependants.filter(({ trigger }) => wasQuiet || !trigger.queue);
  if (wasQuiet && hasQueue(task)) ledger.runs.update(run, { downstream });
  wakeDependants(ledger, dependants, periodOfRun(run), run);
}

/** Makes `run` stand for the occurrence of a queue that `earlier` stood for. */
export function takeOver(ledger: Ledger, run: Run, earlier: Run, downstream: Downstream): void {
  markStale(ledger, runId(earlier));
  const { occurrence } = earlier.details;
  if (occurrence) ledger.addDetails(run, { occurrence });
  // With "all", what the occurrence has fired is to run again.
  if (downstream === "all") return;
  const ends = new Set(earlier.details.earlierEnds);
  if (earlier.downstream !== "none") ends.add(earlier.status);
  ledger.addDetails(run, { earlierEnds: [...ends] });
}

/** They would go on behind a period that counts as succeeded, and nothing would show if they failed. */
function skipOlderRuns(ledger: Ledger, actor: Actor, task: Task, state: Run): void {
  const older = openRuns(ledger, task, state.period).filter((run) => run !== state && run.cause !== "invoke");
  const running = older.find(({ status }) => status === "running");
  if (running) throw stillUnderWay(task, running);
  for (const run of older.filter(({ status }) => status === "queued"))
    endRun(ledger, run, "skipped", `${actor.name} marked its period as succeeded.`);
}

/** The period's state or, for one run of a queue, its last retry or the run that marked it. */
export function runToMark(ledger: Ledger, task: Task, period: Period, only: Run | undefined): Run | undefined {
  return only ? runsOfOccurrence(ledger, only).at(-1) : ledger.stateOf(task.id, period.key);
}

/** Lets one run go on without one of its inputs. A period that has no record yet gets one. */
export function waiveInput(ledger: Ledger, actor: Actor, task: Task, period: Period, input: string): Run {
  const state = ledger.stateOf(task.id, period.key);
  if (state?.details.waived?.includes(input)) return state;
  const trigger = triggerWithInputs(task, state?.triggerId);
  const names = new Set(
    trigger?.inputs.flatMap(({ name, sources, gathers }) => [
      name,
      ...sources.map((source) => source.name),
      ...gathers.map((source) => source.name),
    ]),
  );
  if (!trigger || !names.has(input)) {
    throw new Refusal("invalid", `Task "${task.name}" has no input "${input}".`, {
      field: "input",
      fix: names.size > 0 ? `Its inputs include ${[...names].slice(0, 10).join(", ")}.` : "It waits for nothing.",
    });
  }
  if (state && state.stage !== "inputs" && (state.stage !== null || state.startedAt !== null)) {
    throw new Refusal("conflict", `${labelOf(task)} ${period.key} is not waiting for inputs: it is ${state.status}.`);
  }
  const run =
    waitingRun(ledger, task, period.key) ?? createRun(ledger, task, period, { cause: "run", triggerId: trigger.id });
  ledger.addDetails(run, { by: actor.name, waived: [...(run.details.waived ?? []), input] });
  reopen(ledger, trigger, period);
  return run;
}

export function liveTaskOf(ledger: Ledger, run: Run): Task {
  const task = ledger.taskOf(run);
  if (task.removed)
    throw new Refusal("conflict", `Task "${task.name}" has been removed.`, { fix: "Declare it again and deploy." });
  return task;
}

/** Records what a run that is not fired reads: whatever its inputs have for the period now. */
export function recordInputs(ledger: Ledger, task: Task, run: Run): void {
  const trigger = triggerWithInputs(task);
  if (!trigger) return;
  shareRelease(ledger, run, `${trigger.id} ${run.period}`, () => inputsNow(ledger, trigger, periodOfRun(run)));
}

function inputsNow(ledger: Ledger, trigger: Trigger, period: Period): Fact[] {
  const view = { asOf: ledger.now, ignoreExpiry: true };
  const findings = trigger.sources.flatMap((source) => {
    if (trigger.spec.match === "period") return findingsOf(ledger, source, period, view);
    const alone = { ...trigger, inputs: [{ ...source.input, sources: [source] }] };
    return examine(ledger, alone, null, view).findings;
  });
  return findings.flatMap(({ fact, state }) => {
    if (!fact || state === "revoked") return [];
    return (isRun(fact) ? lastEnded(ledger, fact.taskId, fact.period) : fact) ?? [];
  });
}

export function makeRun(
  ledger: Ledger,
  actor: Actor,
  task: Task,
  period: Period,
  cause: Cause,
  options: RunOptions,
  details: RunDetails,
  retried?: Run,
): Run {
  const trigger = options.checkInputs ? triggerWithInputs(task, retried?.triggerId) : undefined;
  const superseded = countsAsState({ details }) ? waitingRun(ledger, task, period.key) : undefined;
  if (superseded) {
    throw new Refusal(
      "conflict",
      `${labelOf(task)} ${period.key} has another run, ${runId(superseded)}, which is waiting.`,
      {
        fix: `Release it with \`tidegate run ${task.name}${partitionFlags(task.partition?.values)} --period ${period.key}\`.`,
      },
    );
  }
  const run = createRun(ledger, task, period, {
    cause,
    downstream: options.downstream,
    triggerId: trigger?.id ?? null,
    details,
  });
  if (retried && hasQueue(task)) takeOver(ledger, run, retried, run.downstream);
  if (options.downstream === "all") rerunDownstream(ledger, task, period, actor.name, actor.may);
  if (trigger) reopen(ledger, trigger, period);
  else {
    // Only period matching can tell from a period what its inputs are. Otherwise a retry reads what its run read.
    const byPeriod = triggerWithInputs(task)?.spec.match === "period";
    if (retried?.releaseId && !byPeriod) renewRelease(ledger, run, retried);
    else recordInputs(ledger, task, run);
    releaseRun(ledger, run);
  }
  return run;
}

function forceRelease(ledger: Ledger, task: Task, run: Run, cause: "run" | "backfill"): void {
  if (run.stage === "inputs") {
    claimPeriod(ledger, run);
    recordInputs(ledger, task, run);
  }
  // A backfill keeps to `afterPrevious`, as it does for the runs that it makes. Only `run` goes past it.
  if (cause === "backfill") releaseRun(ledger, run);
  else queueRun(ledger, run);
}

export function stillUnderWay(task: Task, run: Run): Refusal {
  return new Refusal("conflict", `${labelOf(task)} ${run.period} is still ${run.status}.`, {
    fix: run.status === "paused" ? "Resume it instead." : "Wait for it to end, or terminate it first.",
  });
}
