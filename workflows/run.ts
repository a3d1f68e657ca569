import {
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { type Dispatch, MAX_DISPATCHES, type Step } from "../rules/nodes/dispatch.ts";
import { bookkeeping, wake } from "./bookkeeping.ts";
import type { RunInput } from "./inputs.ts";
import { runNode } from "./run-node.ts";
import { Waits } from "./waits.ts";

/**
 * Past this many events, the workflow starts no more nodes until it can continue as new. Temporal's limit is 51,200.
 */
const MAX_HISTORY_EVENTS = 20_000;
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
  const waits = new Waits();
  setHandler(wake, (node) => {
    if (node === undefined) wakes++;
    else waits.answer(node);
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
        const pause = dispatch.wait
          ? waits.sitOut(dispatch.node, dispatch.wait, pauseMs)
          : condition(() => dispatch.suspended === true && wakes > wakesBefore, pauseMs);
        pause.then(
          () => queue.push(dispatch),
          () => {},
        );
      }
    }
  };

  const work = async (dispatch: Dispatch): Promise<void> => {
    const wakesBefore = wakes;
    waits.forgetAnswer(dispatch.node);
    working++;
    try {
      const step = await runNode(input, dispatch);
      active.delete(dispatch.node);
      take(step, wakesBefore);
    } catch (error) {
      fault ??= error;
    }
    working--;
  };

  const full = (): boolean => workflowInfo().historyLength > MAX_HISTORY_EVENTS;
  const canStart = (): boolean => working < MAX_DISPATCHES && !full();
  const canAsk = (): boolean => more && active.size < MAX_DISPATCHES * 4;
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
      // The run keeps its pool slot until all of its nodes have stopped.
      await condition(() => working === 0);
      await bookkeeping.closeRun(
        key,
        isCancellation(error) ? "Its workflow was cancelled in Temporal." : `Its workflow failed: ${error}`,
      );
    });
    throw error;
  }

  if (!isDone()) await continueAsNew<typeof run>({ ...input, step: { next: [], more: true } });
  // Nothing is left to run, yet the run has not ended. So it was told to stop, and the cancellation will arrive soon.
  const close = (): Promise<NonNullable<Step["end"]>> =>
    bookkeeping.closeRun(key, "Its workflow found no node left to run.");
  const { status, reason } = end ?? (await CancellationScope.nonCancellable(close));
  if (status !== "succeeded") throw ApplicationFailure.nonRetryable(reason ?? status, `Run ${status}`);
}
