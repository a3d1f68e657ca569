// An append is recorded together with its rows, so that a later attempt or run can tell that it has happened.

import { fingerprintOf, type NodeJob, type NodeServices, Refusal } from "../../../extend.ts";
import type { Append, SyncOutput } from "./declare.ts";

export interface AppendRecord {
  /** The same for every run of one node, period, partition and occurrence of a queue into one target. */
  loadId: string;
  /** The same for every attempt within a run. */
  attemptsId: string;
  runId: string;
  output: SyncOutput;
}

export function appendIds(job: NodeJob, target: string): Omit<AppendRecord, "output"> {
  return {
    loadId: fingerprintOf([
      job.project,
      job.task,
      job.node,
      job.period.key,
      target,
      ...(job.partitionKey ? [job.partitionKey] : []),
      ...(job.occurrenceId ? [job.occurrenceId] : []),
    ]),
    attemptsId: fingerprintOf(job.idempotencyKey),
    runId: job.runId,
  };
}

/** The node's output if there is nothing to do. `earlier` are the records that have its `loadId`. */
export function outputIfAppended(
  earlier: Omit<AppendRecord, "loadId">[],
  { ifRepeated = "fail" }: Append,
  { job, services }: { job: NodeJob; services: NodeServices },
  recordedIn: string,
): SyncOutput | undefined {
  const own = earlier.find(({ attemptsId }) => attemptsId === fingerprintOf(job.idempotencyKey));
  if (own) {
    services.log("info", "An earlier attempt committed this append, so it is not repeated.");
    return own.output;
  }
  const [other] = earlier;
  if (!other && job.aside && ifRepeated === "skip") {
    throw new Refusal(
      "conflict",
      `The run that counts for ${job.period.key} would skip its append after this one. Nothing was loaded.`,
      {
        fix: "Run the task without --aside.",
      },
    );
  }
  if (!other) return undefined;
  const subject = job.occurrenceId ? `the occurrence ${job.occurrenceId}` : `the period ${job.period.key}`;
  const fact = `Run ${other.runId} has already appended ${other.output.written} rows for ${subject}.`;
  if (ifRepeated === "fail") {
    throw new Refusal("conflict", `${fact} Nothing was loaded.`, {
      fix: `Use a mode that can be repeated, or set ifRepeated to "skip" or "append". If those rows are gone, delete that run's record from ${recordedIn}.`,
    });
  }
  services.log("warn", `${fact} ${ifRepeated === "skip" ? "Nothing was loaded." : "This run appends as well."}`);
  return ifRepeated === "skip" ? { read: 0, written: 0, filtered: 0, dirty: 0 } : undefined;
}
