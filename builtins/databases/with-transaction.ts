import type { NodeCall, Session } from "../../extend.ts";
import { commit } from "./commit.ts";
import type { Connection } from "./connection.ts";
import { withSessions } from "./pool.ts";

/**
 * For a kind of node: calls `use` in a transaction on one of the project's connections, in the task's time zone. It
 * commits if `use` returns, and rolls back if that throws or the node is stopped.
 *
 * @example
 * ```ts
 * const rows = await withTransaction(call.settings.connection, call, (session) => allRows(session, "select 1"));
 * ```
 */
export function withTransaction<Result>(
  connection: Connection,
  call: NodeCall<unknown>,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  return withSessions([connection], call, async (sessionFor) => {
    const session = sessionFor(0);
    await session.begin({ timeZone: call.job.timeZone, transaction: true, isGuarded: true });
    const result = await use(session);
    call.context.signal.throwIfAborted();
    await commit(session, connection);
    return result;
  });
}
