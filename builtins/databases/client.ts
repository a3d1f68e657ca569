// `context.db`. Each call borrows a session and gives it back, so the user's code has nothing to close.
import pLimit from "p-limit";
import {
  type DatabaseClient,
  messageOf,
  type NodeCall,
  plainJson,
  RawJson,
  Refusal,
  type Session,
  type SqlRunner,
  type SqlValues,
  type Statement,
} from "../../extend.ts";
import { bindingsFor } from "../nodes/sql/bindings.ts";
import { itemsOf } from "../nodes/sql/result.ts";
import type { Row } from "../nodes/sync/declare-steps.ts";
import { commit } from "./commit.ts";
import { type Connection, connectionSchema, databaseOf } from "./connection.ts";
import { withSessions } from "./pool.ts";
import { readScript } from "./sql-text/statements.ts";

/** Of one node on one connection: this many transactions, and this many calls outside one. */
const MAX_AT_ONCE = 4;

interface Script {
  statements: (Statement & { words: string[] })[];
  commits: (boolean | "maybe")[];
}

type Finish<Result> = (session: Session, last: Statement) => Promise<Result>;
type Run = <Result>(script: Script, finish: Finish<Result>) => Promise<Result>;

export function openClient(connection: Connection, call: Pick<NodeCall<unknown>, "job" | "services">): DatabaseClient {
  checkConnection(connection);
  const { job, services } = call;
  const { dialect } = databaseOf(connection);
  // Apart, so that a call made during a transaction does not wait for that transaction to end.
  const [calls, transactions] = [pLimit(MAX_AT_ONCE), pLimit(MAX_AT_ONCE)];

  function scriptOf(sql: string, values: SqlValues = {}): Script {
    if (typeof sql !== "string" || typeof values !== "object" || values === null || Array.isArray(values)) {
      throw new Refusal("invalid", "db takes SQL as text, and its values by name.", {
        fix: 'Write it as db.query("select * from orders where id = :id", { id }).',
      });
    }
    const bindings = bindingsFor(values, job);
    const script = readScript(sql, dialect, bindings.names, true);
    return {
      statements: script.map((statement) => ({ words: statement.words, ...bindings.bind(statement, dialect) })),
      commits: script.map(({ words }) => dialect.commitsImplicitly(words)),
    };
  }

  function runnerOf(run: Run): SqlRunner {
    return {
      query: async <Typed>(sql: string, values?: SqlValues) => (await run(scriptOf(sql, values), rowsOf)) as Typed[],
      execute: async (sql, values) => run(scriptOf(sql, values), (session, last) => session.run(last)),
    };
  }

  function inSession<Result>(
    options: { transaction: boolean; isGuarded: boolean },
    use: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    services.signal.throwIfAborted();
    return withSessions([connection], call, async (sessionFor) => {
      const session = sessionFor(0);
      await session.begin({ timeZone: job.timeZone, ...options });
      const result = await use(session);
      services.signal.throwIfAborted();
      if (options.transaction) await commit(session, connection);
      return result;
    });
  }

  async function useTransaction<Result>(
    session: Session,
    use: (runner: SqlRunner) => Promise<Result>,
  ): Promise<Result> {
    const inTurn = pLimit(1);
    let hasEnded = false;
    // PostgreSQL, and MySQL after a deadlock, have undone the transaction by then, whatever the code catches.
    let failure: Refusal | undefined;
    const runner = runnerOf((script, finish) => {
      if (hasEnded) throw new Refusal("invalid", "The transaction has ended.", { fix: "Await every call inside it." });
      return inTurn(async () => {
        if (failure) throw failure;
        return runScript(session, script, finish).catch((error) => {
          failure = new Refusal("invalid", `The transaction is undone, since a statement failed: ${messageOf(error)}`, {
            fix: "To go on after a failure, catch it outside the transaction.",
          });
          throw error;
        });
      });
    });
    const result = await Promise.resolve(runner)
      .then(use)
      .finally(() => {
        hasEnded = true;
      });
    await inTurn(() => undefined);
    if (failure) throw failure;
    return result;
  }

  return {
    ...runnerOf((script, finish) => {
      const options = { transaction: !script.commits.includes(true), isGuarded: script.commits.includes("maybe") };
      return calls(() => inSession(options, (session) => runScript(session, script, finish)));
    }),
    transaction: (use) =>
      transactions(() => inSession({ transaction: true, isGuarded: true }, (session) => useTransaction(session, use))),
  };
}

/** `check` sees only the connections that are a node's options. */
function checkConnection(connection: Connection): void {
  const [issue] = connectionSchema.safeParse(connection).error?.issues ?? [];
  if (issue)
    throw new Refusal("invalid", `In the connection "${connection.name}", ${issue.path.join(".")} ${issue.message}`);
}

async function runScript<Result>(session: Session, { statements }: Script, finish: Finish<Result>): Promise<Result> {
  for (const statement of statements.slice(0, -1)) await session.run(statement);
  return finish(session, statements.at(-1) as Statement);
}

async function rowsOf(session: Session, statement: Statement): Promise<Row[]> {
  return (await itemsOf(session, statement)).map(({ row }) => {
    for (const [name, value] of Object.entries(row)) if (value instanceof RawJson) row[name] = plainJson(value.text);
    return row;
  });
}
