// The tests that a database runs. Rows are counted there, and only a sample of them is fetched.
import {
  type Column,
  MAX_SAMPLE_ROWS,
  type NodeCall,
  NodeFailure,
  type Session,
  type Statement,
  type Table,
} from "../../../extend.ts";
import { withSessions } from "../../databases/pool.ts";
import { readQuery } from "../../databases/sql-text/statements.ts";
import { type Bindings, bindingsOf } from "../sql/bindings.ts";
import { checkNames, rowOf } from "../sync/items.ts";
import { tableNamed, withWhere } from "../sync/tables/source.ts";
import type { CheckSettings } from "./declare.ts";
import { freshness } from "./freshness.ts";
import type { Measurement } from "./judge.ts";

export async function measureInDatabase(call: NodeCall<CheckSettings>): Promise<Measurement> {
  const { connection, values, rowSecurity, badRows, measure } = call.settings;
  const bindings = await bindingsOf(values, call);
  return withSessions([connection], call, async (sessionFor) => {
    const session = sessionFor(0);
    const { dialect } = session;
    const query = (text: string): Statement => bindings.bind(readQuery(text, dialect, bindings.names), dialect);
    // Rows that a policy hides could be the bad ones.
    await session.begin({ timeZone: call.job.timeZone, transaction: true, readOnly: true, allRows: !rowSecurity });
    let measurement: Measurement;
    if (badRows !== undefined) measurement = await countBad(session, query(badRows), "bad row", "");
    else if (measure !== undefined) measurement = await measureQuery(session, query(measure));
    else measurement = await measureTable(session, bindings, call);
    await session.run("rollback");
    return measurement;
  });
}

async function measureQuery(session: Session, query: Statement): Promise<Measurement> {
  const { cell } = await onlyCell(session, query);
  if (cell === null) return { value: null, found: "The query gave no value" };
  const value = /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(String(cell)) ? Number(cell) : Number.NaN;
  if (Number.isFinite(value)) return { value, found: `The value is ${value}` };
  throw new NodeFailure(`The query gave ${String(cell).slice(0, 100)}, which is not a number.`, { retry: false });
}

async function measureTable(session: Session, bindings: Bindings, call: NodeCall<CheckSettings>): Promise<Measurement> {
  const { table: name, where, notEmpty, unique, notNull, fresh } = call.settings;
  const table = await tableNamed(session, name as string);
  const select = (what: string): Statement =>
    withWhere(`select ${what} from ${table.sqlName}`, where, session, bindings);
  const also = (condition: string): string => ` ${where === undefined ? "where" : "and"} (${condition})`;
  const quoted = (column: string): string => session.quote(columnNamed(table, column));
  const place = ` in ${name}${where === undefined ? "" : ` where ${where.trim().replace(/\s+/g, " ")}`}`;

  if (notNull) {
    const query = around("", select("*"), also(notNull.map((column) => `${quoted(column)} is null`).join(" or ")));
    return countBad(session, query, "row", ` without ${notNull.join(" or ")}${place}`);
  }
  if (unique) {
    const key = unique.map(quoted);
    // As in a unique index, NULL equals nothing.
    const known = also(key.map((column) => `${column} is not null`).join(" and "));
    const query = around(
      "",
      select(`${key}, count(*) as times_repeated`),
      `${known} group by ${key} having count(*) > 1`,
    );
    return countBad(session, query, "repeated value", ` of ${unique.join(", ")}${place}`);
  }
  if (fresh) {
    const { cell, column } = await onlyCell(session, select(`max(${quoted(fresh.column)})`));
    return freshness(cell, column?.kind, fresh, call.job, place);
  }
  const value = Number((await onlyCell(session, select("count(*)"))).cell);
  return { value, found: `${thereAre(value, "row")}${place}`, passed: notEmpty && value > 0 };
}

async function countBad(session: Session, query: Statement, noun: string, place: string): Promise<Measurement> {
  const from = (head: string, tail = ""): Statement => around(`select ${head} from (`, query, `\n) as found${tail}`);
  const value = Number((await onlyCell(session, from("count(*)"))).cell);
  const rows: object[] = [];
  if (value > 0) {
    await session.run(from("*", ` limit ${MAX_SAMPLE_ROWS}`), (values, columns) => {
      rows.push(rowOf(checkNames(columns.map(({ name }) => name)), values));
    });
  }
  return { value, rows, defaultMax: 0, found: `${thereAre(value, noun)}${place}` };
}

/** `null` if there is no row. */
async function onlyCell(session: Session, query: Statement): Promise<{ cell: unknown; column?: Column | undefined }> {
  let only: { cell: unknown; column: Column | undefined } | undefined;
  await session.run(query, (values, [column]) => {
    if (only || values.length !== 1) {
      throw new NodeFailure(`The query gave several ${only ? "rows" : "columns"}, and measure takes one number.`, {
        fix: "Use an aggregate such as sum(). To list rows that must not exist, use badRows.",
        retry: false,
      });
    }
    only = { cell: values[0], column };
  });
  return only ?? { cell: null };
}

function columnNamed({ name: table, columns }: Table, name: string): string {
  const names = columns.map((column) => column.name);
  const found = names.includes(name) ? name : names.find((each) => each.toLowerCase() === name.toLowerCase());
  if (found) return found;
  throw new NodeFailure(`The table "${table}" has no column "${name}".`, {
    fix: `It has ${names.join(", ")}.`,
    retry: false,
  });
}

function around(head: string, { parts, values }: Statement, tail: string): Statement {
  const last = parts.length - 1;
  return {
    parts: parts.map((part, index) => `${index === 0 ? head : ""}${part}${index === last ? tail : ""}`),
    values,
  };
}

function thereAre(count: number, noun: string): string {
  return count === 1 ? `There is 1 ${noun}` : `There are ${count} ${noun}s`;
}
