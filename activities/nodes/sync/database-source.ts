import type { DatabaseSource } from "../../../definitions/kinds/sync.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { readQuery } from "../../../rules/sql/statements.ts";
import type { Session, Statement, Table } from "../connections/session.ts";
import type { Bindings } from "../sql/bindings.ts";
import { checkNames, Item, rowOf, type Source } from "./items.ts";
import { openJson } from "./steps.ts";

export async function tableNamed(session: Session, name: string): Promise<Table> {
  const table = await session.findTable(name.split("."));
  if (table) return { ...table, name };
  throw new Refusal("not-found", `There is no table "${name}".`, {
    fix: "Create it, for example in a SQL node before this one.",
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
  from: DatabaseSource,
  options: { bindings: Bindings; timeZone: string; hasSteps: boolean },
): Promise<Source> {
  const { bindings, timeZone, hasSteps } = options;
  // A query that deletes or updates could not be undone together with a failed load.
  await session.begin({ timeZone, transaction: true, readOnly: true });
  const statement =
    "query" in from
      ? bindings.bind(readQuery(from.query, session.dialect, bindings.names), session.dialect)
      : withWhere(`select * from ${(await tableNamed(session, from.table)).sqlName}`, from.where, session, bindings);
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
      const items = batch.rows.map(
        (values) => new Item(++line, rowOf(names, opensJson ? values.map(openJson) : values)),
      );
      yield { items, bytes: batch.bytes };
    }
  }
  return { names, batches: batches(), copy: copyText && { columns, text: thenEnd(copyText) } };
}

/** For an embedded database that is also the target: its one session cannot read and write at once. */
export async function readWhole(source: Source): Promise<Source> {
  const batches = [];
  for await (const batch of source.batches) batches.push(batch);
  return { names: source.names, batches };
}
