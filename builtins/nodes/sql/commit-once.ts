// A worker can be lost between a script's COMMIT and the record of its result. So the node stores a note before it
// commits, and whoever runs it next asks the database what became of that transaction.
import { type Json, type NodeCall, NodeFailure, type Session } from "../../../extend.ts";
import { askOutcome, commitKnown, OutcomeUnknown, transactionIdOf } from "../../databases/commit.ts";
import type { SqlSettings } from "./declare.ts";

type CommitNote = { lease: number; transactionId: string; output: Json };

const NOTE_INDEX = 0;

/** The node's output, if an earlier attempt or worker has committed the script. */
export async function earlierCommit(
  session: Session,
  call: NodeCall<SqlSettings>,
): Promise<{ output: Json } | undefined> {
  const note = call.job.lease > 1 ? await storedNote(call) : undefined;
  if (!note) return undefined;
  const outcome = await askOutcome(note.transactionId, (ask) => ask(session));
  if (outcome === "aborted") return undefined;
  if (outcome === "unknown") throw new OutcomeUnknown("an earlier attempt was lost or stopped as it committed");
  call.services.log("info", "An earlier attempt committed this script, so it is not repeated.");
  return { output: note.output };
}

export async function commitOnce(session: Session, call: NodeCall<SqlSettings>, output: Json): Promise<void> {
  const { job, services, settings } = call;
  const transactionId = await transactionIdOf(session);
  if (transactionId === undefined) return commitKnown(session, settings.connection, undefined);
  await services.finishItem(NOTE_INDEX, { lease: job.lease, transactionId, output } satisfies CommitNote);
  // Only the worker that holds the node can store a note.
  if ((await storedNote(call))?.lease !== job.lease) {
    throw new NodeFailure("The node was handed to another worker, so this one did not commit.");
  }
  try {
    services.signal.throwIfAborted();
    await commitKnown(session, settings.connection, transactionId);
  } catch (error) {
    if (!(error instanceof OutcomeUnknown)) await services.finishItem(NOTE_INDEX, null);
    throw error;
  }
}

async function storedNote({ services }: NodeCall<SqlSettings>): Promise<CommitNote | null | undefined> {
  return (await services.finishedItems()).get(NOTE_INDEX) as CommitNote | null | undefined;
}
