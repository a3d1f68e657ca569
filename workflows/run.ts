import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { type Dispatch, MOST_DISPATCHES, type Step } from "../rules/nodes/dispatch.ts";
import { bookkeeping, wake } from "./bookkeeping.ts";
import type { RunInput } from "./inputs.ts";
import { runNode } from "./run-node.ts";

/** Past this it starts no more nodes until it can continue as new. Temporal ends a workflow at 51,200 events. */
const LONGEST_HISTORY = 20_000;
/** How many of the nodes that start together stay on this worker. The task queue spreads the rest over all workers. */
const KEPT_AT_ONCE = 3;
/** How often a node that waits for an invoked run looks again, in case the signal was lost. */
const INVOKED_CHECK_MS = 60_000;

/** Runs the nodes that the rules say are ready, until they say that the run has ended. */
export async function run(input: RunInput): Promise<void> {
  const { project, runId, version } = input;
  const key = { project, runId, version };
  const queue: Dispatch[] = [];
  /** Nodes that are queued, pausing or working. */
  const active = new Set<string>();
  let working = 0;
  let wakes = 0;
  let more = false;
  let end: Step["end"];
  let fault: unknown;
  let kept = { historyLength: 0, nodes: 0 };
  setHandler(wake, () => {
    wakes++;
  });

  const take = (step: Step, wakesBefore: number): void => {
    more ||= step.more === true;
    end ??= step.end;
    for (const dispatch of step.next) {
      if (active.has(dispatch.node)) continue;
      active.add(dispatch.node);
      const pauseMs = dispatch.suspended ? INVOKED_CHECK_MS : dispatch.delayMs;
      if (pauseMs === undefined) queue.push(dispatch);
      else {
        condition(() => dispatch.suspended === true && wakes > wakesBefore, pauseMs).then(
          () => queue.push(dispatch),
          () => {},
        );
      }
    }
  };

  const skipsQueue = ({ eager, quick, resourceGroup }: Dispatch): boolean => {
    // The history's length tells one workflow task from the next.
    const { historyLength } = workflowInfo();
    if (kept.historyLength !== historyLength) kept = { historyLength, nodes: 0 };
    return eager ?? (!quick && resourceGroup === undefined && ++kept.nodes <= KEPT_AT_ONCE);
  };

  const work = async (dispatch: Dispatch): Promise<void> => {
    const wakesBefore = wakes;
    working++;
    try {
      const step = await runNode(input, dispatch, skipsQueue(dispatch));
      active.delete(dispatch.node);
      take(step, wakesBefore);
    } catch (error) {
      fault ??= error;
    }
    working--;
  };

  const full = (): boolean => workflowInfo().historyLength > LONGEST_HISTORY;
  const canStart = (): boolean => working < MOST_DISPATCHES && !full();
  const canAsk = (): boolean => more && active.size < MOST_DISPATCHES * 4;
  const isDone = (): boolean => working === 0 && (end !== undefined || (active.size === 0 && !more));
  const canContinue = (): boolean => working === 0 && workflowInfo().continueAsNewSuggested;

  try {
    take(input.step, 0);
    while (!isDone() && !canContinue()) {
      if (fault) throw fault;
      while (queue.length > 0 && canStart()) void work(queue.shift() as Dispatch);
      if (queue.length === 0 && canAsk() && canStart()) {
        more = false;
        take(await bookkeeping.readyNodes(key, [...active]), wakes);
      } else
        await condition(
          () => fault !== undefined || isDone() || canContinue() || (canStart() && (queue.length > 0 || canAsk())),
        );
    }
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      // The run keeps its slot until nothing of it is still working.
      await condition(() => working === 0);
      await bookkeeping.closeRun(
        key,
        isCancellation(error) ? "Its workflow was cancelled in Temporal." : `Its workflow failed: ${error}`,
      );
    });
    throw error;
  }

  if (!isDone()) await continueAsNew<typeof run>({ ...input, step: { next: [], more: true } });
  // With nothing left to run and no end, it was told to stop, and the cancellation is on its way.
  const close = (): Promise<NonNullable<Step["end"]>> =>
    bookkeeping.closeRun(key, "Its workflow found no node left to run.");
  const { status, reason } = end ?? (await CancellationScope.nonCancellable(close));
  if (status !== "succeeded") throw ApplicationFailure.nonRetryable(reason ?? status, `Run ${status}`);
}
