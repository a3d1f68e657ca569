import { durationInWords } from "../../rules/time/words.ts";
import type { NodeJob, NodeOutcome } from "../nodes/contract.ts";
import type { Ending } from "./running-node.ts";

/** If a shared process was computing for more of a node's time than this, the node may have timed out for that. */
const MAX_BUSY_SHARE = 0.25;
const AGAIN = "It starts again in a process of its own, and no attempt is used up.";

export interface Verdict {
  outcome: NodeOutcome;
  /** For the node's log, which its process could not write to any more. */
  note?: string;
  /** It would harm other nodes, so it must share no process again. */
  isCulprit: boolean;
}

/**
 * Turns the way an attempt ended into the node's outcome. A node is blamed for its process only if it did not share it.
 */
export function verdictOf(ending: Ending, job: Pick<NodeJob, "timeLeftMs">, isStopped: boolean): Verdict {
  const { sharedProcess, hasBlocked } = ending;
  if ("done" in ending) {
    const { outcome, busyShare, isAbandoned } = ending.done;
    const wasStarved =
      outcome.status === "failed" && outcome.error.timedOut && sharedProcess && busyShare > MAX_BUSY_SHARE;
    if (wasStarved && !isAbandoned)
      return interrupted("Its time ran out in a busy process that it shared with other nodes.");
    return { outcome, isCulprit: hasBlocked || isAbandoned };
  }
  const { kind, words, stack } = ending.death;
  if (isStopped) return { outcome: { status: "stopped" }, isCulprit: hasBlocked };
  if (sharedProcess) return interrupted(`The process that it shared with other nodes ${words}.`);
  const timedOut = kind === "blocked";
  const timeout = timedOut ? `Timed out after ${durationInWords(Math.max(0, job.timeLeftMs ?? 0))}. ` : "";
  const message = `${timeout}Its process ${words}.`;
  return {
    outcome: { status: "failed", error: { message, timedOut } },
    note: [message, stack].filter(Boolean).join("\n"),
    isCulprit: true,
  };
}

function interrupted(reason: string): Verdict {
  return { outcome: { status: "interrupted", reason }, note: `${reason} ${AGAIN}`, isCulprit: false };
}
