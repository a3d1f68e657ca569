import { Refusal, type Session, type Statement, type Table } from "../../../../extend.ts";
import { readQuery } from "../../../databases/sql-text/statements.ts";
import type { Bindings } from "../../sql/bindings.ts";
import type { OpenCursor } from "../cursor/open.ts";
import { narrowed } from "../cursor/select.ts";
import type { DatabaseSource } from "../declare.ts";
import { checkDriverRow, checkNames, Item, rowOf, type Source } from "../items.ts";
import { openJson } from "../steps.ts";
import type { Named } from "./name.ts";

export async function findTable(session: Session, name: string): Promise<Table | undefined> {
  const table = await session.findTable(name.split("."));
  return table && { ...table, name };
}

export async function tableNamed(session: Session, name: string): Promise<Table> {
  const table = await findTable(session, name);
  if (table) return table;
  throw new Refusal("not-found", `There is no table "${name}".`, {
    fix: "Create it, for example in a SQL node before this one. A target can have create: true.",
  });
}

/** `head`, and the user's condition if there is one. */
export function withWhere(head: string, where: string | undefined, session: Session, bindings: Bindings): Statement {
  if (where === undefined) return { parts: [head], values: [] };
  const { parts, values } = bindings.bind(readQuery(where, session.dialect, bindings.names), session.dialect);
  const last = parts.length - 1;
  return {
    parts: parts.map((part, index) => `${index ? "" : `${head} where (`}${part}${index < last ? "" : "\n)"}`),
    values,
  };
}

export async function openDatabase(
  session: Session,
  from: Named<DatabaseSource>,
  options: { bindings: Bindings; timeZone: string; hasSteps: boolean; cursor?: OpenCursor | undefined },
): Promise<Source> {
  const { bindings, timeZone, hasSteps, cursor } = options;
  // A query that deletes or updates could not be undone together with a failed load.
  const begin = (): Promise<void> =>
    session.begin({ timeZone, transaction: true, readOnly: true, allRows: from.rowSecurity !== "apply" });
  await begin();
  const selection = await selectionOf(session, from, bindings);
  const generated = selection.table?.columns.filter(({ isGenerated }) => isGenerated).map(({ name }) => name);
  const statement = cursor ? await narrowed(session, selection, cursor) : selection.statement;
  // The rows must include those of the transactions that have ended meanwhile.
  if (cursor) await session.run("rollback").then(begin);
  const { columns, rows, copyText } = await session.select(statement);
  const names = checkNames(columns.map(({ name }) => name));
  const opensJson = hasSteps && columns.some(({ kind }) => kind === "json");

  async function* thenEnd<Piece>(pieces: AsyncIterable<Piece>): AsyncGenerator<Piece> {
    yield* pieces;
    await session.run("rollback");
  }
  async function* batches(): AsyncGenerator<{ items: Item[]; bytes: number }> {
    let line = 0;
    for await (const batch of thenEnd(rows)) {
      const items = batch.rows.map((values) => {
        checkDriverRow(names, values);
        line += 1;
        return new Item(line, rowOf(names, opensJson ? values.map(openJson) : values));
      });
      yield { items, bytes: batch.bytes };
    }
  }
  return { names, columns, generated, batches: batches(), copy: copyText && { columns, text: thenEnd(copyText) } };
}

async function selectionOf(
  session: Session,
  from: Named<DatabaseSource>,
  bindings: Bindings,
): Promise<{ statement: Statement; table?: Table; query?: string }> {
  const { dialect } = session;
  if ("query" in from) {
    return { statement: bindings.bind(readQuery(from.query, dialect, bindings.names), dialect), query: from.query };
  }
  const table = await tableNamed(session, from.table);
  const { sqlName, columns } = table;
  const invisible = columns.filter(({ isInvisible }) => isInvisible).map(({ name }) => session.quote(name));
  return {
    statement: withWhere(`select ${["*", ...invisible].join(", ")} from ${sqlName}`, from.where, session, bindings),
    table,
  };
}

/** For an embedded database that is also the target: its one session cannot read and write at once. */
export async function readWhole(source: Source): Promise<Source> {
  const batches = [];
  for await (const batch of source.batches) batches.push(batch);
  return { names: source.names, columns: source.columns, generated: source.generated, batches };
}
