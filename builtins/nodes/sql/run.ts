import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import {
  fitted,
  type JsonObject,
  messageOf,
  type NodeCall,
  NodeFailure,
  plainJson,
  Refusal,
  stringifyJson,
  toJson,
} from "../../../extend.ts";
import { isConnected, OutcomeUnknown } from "../../databases/commit.ts";
import { databaseOf } from "../../databases/connection.ts";
import { withSessions } from "../../databases/pool.ts";
import { readScript } from "../../databases/sql-text/statements.ts";
import { decodeText } from "../../formats/spelling/text.ts";
import type { Item } from "../sync/items.ts";
import { fieldReader } from "../sync/schema-fields.ts";
import { Spelling } from "../sync/spelling.ts";
import { bindingsOf } from "./bindings.ts";
import { commitOnce, earlierCommit } from "./commit-once.ts";
import type { SqlSettings } from "./declare.ts";
import { itemsOf } from "./result.ts";

export async function run(call: NodeCall<SqlSettings>): Promise<unknown> {
  const { settings, job, services } = call;
  const { connection, file } = settings;
  const { dialect } = databaseOf(connection);
  const text = file ? decodeText(await readFile(resolve(call.directory, file))) : (settings.sql ?? "");
  const bindings = await bindingsOf(settings.values, call);
  const script = readScript(text, dialect, bindings.names, settings.transaction ?? true);
  const statements = script.map((statement) => ({ line: statement.line, ...bindings.bind(statement, dialect) }));
  const commits = script.map(({ words }) => dialect.commitsImplicitly(words));
  const transaction = (settings.transaction ?? true) && !commits.includes(true);

  return withSessions([connection], call, async (sessionFor) => {
    const session = sessionFor(0);
    for (const { line, words } of script) {
      const fault = session.statementFault?.(words, { transaction });
      if (fault) throw new NodeFailure(`line ${line} of the SQL: ${fault.cause}.`, { fix: fault.fix, retry: false });
    }
    const earlier = await earlierCommit(session, call);
    if (earlier) return earlier.output;
    await session.begin({ timeZone: job.timeZone, transaction, isGuarded: commits.includes("maybe") });
    let count = 0;
    let items: Item[] = [];
    for (const statement of statements) {
      services.signal.throwIfAborted();
      try {
        if (settings.rows && statement === statements.at(-1)) items = await itemsOf(session, statement);
        else count = await session.run(statement);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (transaction || (await isConnected(session))) throw failureAt(statement.line, error);
        throw new OutcomeUnknown(`the connection was lost at line ${statement.line} of the SQL (${messageOf(error)})`);
      }
      services.log("debug", `line ${statement.line}: ${items.length || count} rows`);
    }
    if (!transaction && (await session.inTransaction())) {
      throw new NodeFailure("The script left a transaction open, so what it did in that one was rolled back.", {
        fix: "End the script with COMMIT.",
        retry: false,
      });
    }
    // Before the commit, so that a node that fails on its output has changed nothing.
    const output = settings.rows ? toJson(await outputRows(items, settings.rows, job.timeZone), "rows") : { count };
    services.signal.throwIfAborted();
    if (transaction) await commitOnce(session, call, output);
    return output;
  });
}

async function outputRows(items: Item[], schema: NonNullable<SqlSettings["rows"]>, zone: string): Promise<unknown[]> {
  const readFields = schema === true ? undefined : fieldReader(schema, new Spelling(zone));
  const rows: unknown[] = [];
  for (const item of items) {
    const row = plainJson(stringifyJson(item.row)) as JsonObject;
    rows.push(schema === true ? row : await fitted(schema, readFields?.(row, item), `rows.${rows.length}`));
  }
  return rows;
}

function failureAt(line: number, error: unknown): Refusal {
  const { message, detail, hint } = error as Error & { detail?: string; hint?: string };
  return new Refusal("invalid", `line ${line} of the SQL: ${message}.${detail ? ` ${detail}` : ""}`, { fix: hint });
}
