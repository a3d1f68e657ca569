// Narrows a database's query to the rows that a cursor wants.
import { setTimeout as sleep } from "node:timers/promises";
import { fingerprintOf, Refusal, type Session, type Statement, stringifyJson, type Table } from "../../../../extend.ts";
import { databaseOf } from "../../../databases/connection.ts";
import { PERIOD_VALUES } from "../../../databases/sql-text/period-values.ts";
import { joined, readQuery } from "../../../databases/sql-text/statements.ts";
import type { Bindings } from "../../sql/bindings.ts";
import type { DatabaseSource } from "../declare.ts";
import { hasLimit, outerOrder } from "./clauses.ts";
import type { CursorState } from "./cursor.ts";
import type { OpenCursor } from "./open.ts";
import { type Position, textOfPosition } from "./position.ts";

const CURSOR_KINDS = /^(integer|bigint|decimal|float|date|timestamp|instant)$/;
/** Most transactions end within a moment, and one that is waited for does not hold the next read back. */
const WRITER_CHECKS = 5;
const WRITER_CHECK_MS = 150;

/** Call it in a transaction of its own, which ends before the rows are read. */
export async function narrowed(
  session: Session,
  { statement, table, query }: { statement: Statement; table?: Table; query?: string },
  { column, cursor }: OpenCursor,
): Promise<Statement> {
  const all = joined("select * from (", statement, "\n) as tidegate_source");
  const { columns, rows } = await session.select(joined(all, " limit 0"));
  for await (const _ of rows);
  const names = columns.map(({ name }) => name);
  const kind = columns.find(({ name }) => name === column)?.kind;
  if (!kind) {
    throw new Refusal("invalid", `The source has no column "${column}" for its cursor.`, {
      fix: `It has: ${names.join(", ")}.`,
    });
  }
  if (!CURSOR_KINDS.test(kind)) {
    throw new Refusal(
      "invalid",
      `The cursor "${column}" is a ${kind} column, in which late rows cannot be looked for.`,
      {
        fix: "Use a time, a date or a number.",
      },
    );
  }
  cursor.begin({ writers: await lastingWriters(session), columns: names, key: table && rowKeyOf(table) });
  if (query !== undefined && hasLimit(query, session.dialect)) {
    throw new Refusal("invalid", "The query has a LIMIT, so the mark could pass rows that it leaves out.", {
      fix: "Remove it. A cursor reads only new rows, and streams them.",
    });
  }
  if (!cursor.since) return statement;
  const name = session.quote(column);
  const since = { parts: ["", ""], values: [boundValue(cursor.since, session)] };
  return joined(all, ` where ${name} >= `, since, ` or ${name} is null`, outerOrder(query ?? "", session.dialect));
}

async function lastingWriters(session: Session): Promise<string[]> {
  let writers = (await session.openWriters?.()) ?? [];
  for (let check = 0; check < WRITER_CHECKS && writers.length > 0; check++) {
    await sleep(WRITER_CHECK_MS);
    const open = await session.openWriters?.();
    writers = writers.filter((id) => open?.includes(id));
  }
  return writers;
}

function rowKeyOf({ keys, columns }: Table): string[] | undefined {
  return keys.find((key) => key.every((name) => columns.find((column) => column.name === name)?.isRequired));
}

function boundValue(since: Position, { dialect }: Session): string | bigint {
  if (since.kind === "number" && BigInt.asIntN(64, since.at) === since.at) return since.at;
  return textOfPosition(since)
    .replace("T", " ")
    .replace("Z", dialect.hasTimeZones ? "+00" : "");
}

/** A mark says nothing about rows that the source did not select when it was made. */
export function selectionOf(from: DatabaseSource, bindings: Bindings): CursorState["selection"] {
  const { dialect } = databaseOf(from.connection);
  const sql = "query" in from ? from.query : from.where;
  const table = "table" in from && typeof from.table === "string" ? from.table : null;
  const names = sql === undefined ? [] : readQuery(sql, dialect, bindings.names).names;
  const values = [...new Set(names)]
    .filter((name) => !PERIOD_VALUES.includes(name))
    .sort()
    .map((name) => bindings.bind(readQuery(`select :${name}`, dialect, bindings.names), dialect).values);
  return {
    text: fingerprintOf([from.connection.name, table, sql?.replace(/\s+/g, " ").trim() ?? null]),
    values: fingerprintOf(stringifyJson(values)),
  };
}
