// Commits a node's transaction. If the answer is lost, finds out what happened, so that no retry applies it twice.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, NodeFailure, type Session, type TransactionOutcome } from "../../extend.ts";
import type { Connection } from "./connection.ts";
import { openSession } from "./pool.ts";

const ASK_FOR_MS = 10_000;
const ASK_EVERY_MS = 250;

/** `undefined` if the transaction has changed nothing, and empty if the database has no name for it. */
export async function transactionIdOf(session: Session): Promise<string | undefined> {
  return session.transactionId ? session.transactionId() : "";
}

/** Throws only if nothing was committed, or else as `OutcomeUnknown`. */
export async function commit(session: Session, connection: Connection): Promise<void> {
  await commitKnown(session, connection, await transactionIdOf(session));
}

/** For a caller that has the transaction's id already. */
export async function commitKnown(session: Session, connection: Connection, id: string | undefined): Promise<void> {
  try {
    await (session.commit ? session.commit() : session.run("commit"));
  } catch (error) {
    if (id === undefined || (await isConnected(session))) throw error;
    // An embedded database lets nobody else in until this session is closed.
    await session.close();
    const outcome = await askOutcome(id, async (ask) => {
      const other = await openSession(connection);
      return ask(other).finally(() => other.close());
    });
    if (outcome === "committed") return;
    if (outcome === "aborted") {
      throw new NodeFailure(`The connection was lost before COMMIT, so nothing was changed: ${messageOf(error)}`);
    }
    throw new OutcomeUnknown(`the connection to "${connection.name}" was lost during COMMIT (${messageOf(error)})`);
  }
}

type Ask = (session: Session) => Promise<TransactionOutcome>;

/** Asks until the database can tell, or time is up. `withSession` lends a session that is in no transaction. */
export async function askOutcome(
  id: string,
  withSession: (ask: Ask) => Promise<TransactionOutcome>,
): Promise<Exclude<TransactionOutcome, "pending">> {
  if (id === "") return "unknown";
  const ask: Ask = async (session) => (await session.outcomeOf?.(id)) ?? "unknown";
  for (const endsAt = performance.now() + ASK_FOR_MS; performance.now() < endsAt; await sleep(ASK_EVERY_MS)) {
    const outcome = await withSession(ask).catch(() => "pending" as const);
    if (outcome !== "pending") return outcome;
  }
  return "unknown";
}

/** After a statement has failed: whether the server refused it, rather than never answering. */
export async function isConnected(session: Session): Promise<boolean> {
  // A transaction that has failed may take nothing but ROLLBACK.
  const answer = session.run("select 1").catch(() => session.run("rollback"));
  return answer.then(
    () => true,
    () => false,
  );
}

export class OutcomeUnknown extends NodeFailure {
  constructor(cause: string) {
    super(`Outcome unknown: ${cause}. Its changes may or may not be there, so the node is not tried again.`, {
      fix: "Look in the database, then retry the run or mark it as succeeded.",
      retry: false,
    });
  }
}
