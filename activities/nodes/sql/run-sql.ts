import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { SqlSettings } from "../../../definitions/kinds/sql.ts";
import type { JsonObject } from "../../../rules/manifest.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { readScript } from "../../../rules/sql/statements.ts";
import { decodeText } from "../../../rules/tabular/text.ts";
import { withSessions } from "../connections/pool.ts";
import { plainJson, stringifyJson } from "../connections/raw-json.ts";
import type { Session, Statement } from "../connections/session.ts";
import { fitted } from "../failure.ts";
import { OUTPUT_BYTES, toJson, tooLarge } from "../output.ts";
import type { NodeCall } from "../runner.ts";
import { checkNames, Item, rowOf } from "../sync/items.ts";
import { fieldReader } from "../sync/schema-fields.ts";
import { Spelling } from "../sync/spelling.ts";
import { bindingsOf } from "./bindings.ts";

const MAX_OUTPUT_ROWS = 100_000;

export async function runSql(call: NodeCall<SqlSettings>): Promise<unknown> {
  const { settings, job, services } = call;
  const { connection, file, transaction = true } = settings;
  const script = file ? decodeText(await readFile(resolve(call.directory, file))) : (settings.sql ?? "");
  const bindings = await bindingsOf(settings.values, call);
  const statements = readScript(script, connection.kind, bindings.names, transaction).map((statement) => ({
    line: statement.line,
    ...bindings.bind(statement, connection.kind),
  }));

  return withSessions([connection], services, async (sessionFor) => {
    const session = sessionFor(0);
    await session.begin({ timeZone: job.timeZone, transaction });
    let count = 0;
    let items: Item[] = [];
    for (const statement of statements) {
      services.signal.throwIfAborted();
      try {
        if (settings.rows && statement === statements.at(-1)) items = await itemsOf(session, statement);
        else count = await session.run(statement);
      } catch (error) {
        throw error instanceof Refusal ? error : failureAt(statement.line, error);
      }
      services.log("debug", `line ${statement.line}: ${items.length || count} rows`);
    }
    // Before the commit, so that a node that fails on its output has changed nothing.
    const output = settings.rows ? toJson(await outputRows(items, settings.rows, job.timeZone), "rows") : { count };
    services.signal.throwIfAborted();
    if (transaction) await session.run("commit");
    return output;
  });
}

async function itemsOf(session: Session, statement: Statement): Promise<Item[]> {
  const items: Item[] = [];
  let names: string[] | undefined;
  let size = 0;
  await session.run(statement, (values, columns) => {
    names ??= checkNames(columns.map(({ name }) => name));
    for (const value of values) size += String(value).length;
    if (size > OUTPUT_BYTES) throw tooLarge("The query's result");
    if (items.length === MAX_OUTPUT_ROWS) {
      throw new Refusal("too-large", `The query gives more than ${MAX_OUTPUT_ROWS} rows.`, {
        fix: "Add a LIMIT, or move the rows with a sync node.",
      });
    }
    items.push(new Item(items.length + 1, rowOf(names, values)));
  });
  return items;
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
