// Who is told when a run ends.
import type { Task } from "../catalog/catalog.ts";
import { countsAsState, type Ledger } from "../ledger/ledger.ts";
import type { Notice, Run } from "../ledger/records.ts";
import type { NoticeKind } from "../manifest.ts";
import { periodOfRun } from "../runs/period.ts";
import { failedInQueue } from "../runs/shared-period.ts";
import { heldUpBy, tellOfBlocked } from "./blocked.ts";
import { affectedInWords } from "./downstream.ts";
import { tellOfOwnTrouble, tellOfRecovery } from "./incidents.ts";
import { listenersOf, noticeOf, priorityOf } from "./notices.ts";
import { tellOfStale } from "./stale.ts";

/** `waitedTooLong` says that it ended while it waited for its inputs. */
export function tellOfEnd(ledger: Ledger, task: Task, run: Run, waitedTooLong: boolean): void {
  if (run.status === "succeeded") tellOfSuccess(ledger, task, run);
  else if (run.status !== "skipped") tellOfFailure(ledger, task, run, waitedTooLong);
}

function tellOfSuccess(ledger: Ledger, task: Task, run: Run): void {
  const isState = countsAsState(run) && !run.dry;
  // A first run of a task that tells nobody has no incident, and most runs are such. They need load nothing.
  const mayHaveIncident = isState && (run.number > 1 || task.spec.notify.length > 0);
  const mends = mayHaveIncident && !failedInQueue(ledger, task, run.period);
  const recovered = mends ? tellOfRecovery(ledger, task, run) : [];
  if (run.startedAt !== null && !run.dry) {
    for (const listener of listenersOf(task, ["success"]).filter(({ channel }) => !recovered.includes(channel)))
      ledger.appended.notices.push(noticeOf(ledger, task, listener, run, "succeeded", `Run ${run.number} succeeded.`));
  }
  if (!isState || run.number === 1) return;
  const isEarlierSuccess = (other: Run): boolean =>
    other.number < run.number && other.status === "succeeded" && countsAsState(other);
  const replaced = ledger.runs.by.period.find(task.id, run.period, isEarlierSuccess);
  // What a stale run released was stale with it, and its owners have been told.
  if (replaced && !replaced.stale) tellOfStale(ledger, task, periodOfRun(run), "was run again");
}

function tellOfFailure(ledger: Ledger, task: Task, run: Run, waitedTooLong: boolean): void {
  const held = heldUpBy(ledger, run);
  const words = failureInWords(run, waitedTooLong);
  if (words) {
    const notices = listenersOf(task, words.kinds).map((listener): Notice => {
      const notice = noticeOf(ledger, task, listener, run, words.headline, run.reason ?? "");
      const { affected } =
        held.find((each) => each.project === task.project && each.channel === listener.channel) ?? {};
      if (!affected) return notice;
      // It stands for the channel's `blocked` notice too, and is as urgent as that would be.
      const priority = Math.min(priorityOf(ledger, task), priorityOf(ledger, affected[0].task));
      const text = `${notice.text}\nIt holds up ${affectedInWords(affected)}.`;
      return { ...notice, text, priority };
    });
    if (countsAsState(run)) tellOfOwnTrouble(ledger, task, run.period, notices);
    else ledger.appended.notices.push(...notices);
  }
  tellOfBlocked(ledger, run, held);
}

/** An operator who terminates a run needs no notice of it. One that was terminated in Temporal's UI does send one. */
function failureInWords(run: Run, waitedTooLong: boolean): { kinds: NoticeKind[]; headline: string } | undefined {
  const { failure, stop } = run.details;
  if (run.status === "terminated")
    return run.startedAt !== null && !stop ? { kinds: ["failure"], headline: "was terminated" } : undefined;
  const timedOut = failure?.timedOut || stop !== undefined || waitedTooLong;
  return timedOut
    ? { kinds: ["timeout", "failure"], headline: "timed out" }
    : { kinds: ["failure"], headline: "failed" };
}
