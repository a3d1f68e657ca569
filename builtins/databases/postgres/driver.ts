import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import {
  allRows,
  bound,
  type Column,
  type CopyStream,
  type DriverSession,
  preferringTls,
  Refusal,
  type RowFault,
  type Selection,
  type Statement,
  statementText,
  stringifyJson,
  type Table,
  type TableColumn,
} from "../../../extend.ts";
import { cancelCopy, inPieces } from "./copy-out.ts";
import { selectionOfCopyText, toCopyText, valuesOf } from "./copy-text.ts";
import { IDENTITY_DIFFERS, insertRows } from "./insert.ts";
import { needsSession, readPoolMode, setCarriedSettings, watchBackend } from "./pooler.ts";
import { findReferences } from "./references.ts";
import { indexInCopy, PASSED_OVER, Screen, type ServerMessage } from "./screen.ts";
import { watchSequences } from "./sequences.ts";
import { limitSilence } from "./silence.ts";
import { stageUpsert } from "./stage.ts";
import { columnList, findTable, quote, withLimits } from "./tables.ts";
import { endMarked, inTransaction, mark, outcomeOf, transactionId } from "./transactions.ts";
import { kindOfType } from "./types.ts";
import { openWriters } from "./writers.ts";

/** The server works out the type from where the value stands, and the driver leaves the text alone. */
const UNKNOWN_TYPE = 705;
const TIMESTAMPTZ_TYPE = 1184;
const WRONG_OBJECT_TYPE = "42809";
const INSUFFICIENT_PRIVILEGE = "42501";
// Bad data, a broken constraint, a key twice in one upsert, a trigger's RAISE, a value too long for its index.
const ROW_FAULT_CODES = /^(22...|23...|21000|P0001|54000)$/;

const asText = (): null => null;

export async function open(given: string): Promise<DriverSession> {
  const { url, keepsSession } = readPoolMode(preferringTls(given, process.env));
  let onNotice: ((message: string) => void) | undefined;
  let onPassedOver: ((notice: ServerMessage) => void) | undefined;
  const client = postgres(url, {
    max: 1,
    max_lifetime: null,
    prepare: false,
    fetch_types: false,
    unref_sockets: true,
    onnotice: (notice) =>
      notice.message === PASSED_OVER ? onPassedOver?.(notice) : onNotice?.(String(notice.message)),
  });
  const about = await client`select version(), pg_backend_pid() as pid`.catch(async (error) => {
    await client.end({ timeout: 0 });
    throw error;
  });
  const isEmbedded = String(about[0]?.version).includes("emscripten");
  // A pooler greets a client with a process id of its own making.
  const isPooled = about[0]?.pid !== about.state.pid && !isEmbedded && !keepsSession;
  // Reserved, so that the driver reports a lost connection and does not carry on, outside the transaction, on a new one.
  let sql = await client.reserve();
  sql.release();
  let backend: unknown;
  let lastCopy: Readable | Writable | undefined;
  let markName: string | undefined;
  let pings: NodeJS.Timeout | undefined;
  let running = 0;
  let restoreBackend: (() => Promise<void>) | undefined;

  function ping(): void {
    const isCopying = lastCopy?.destroyed === false;
    if (running === 0 && !isCopying) session.run("select").catch(() => undefined);
  }

  function query(statement: Statement): postgres.PendingQuery<postgres.Row[]> {
    const values = statement.values.map((value) => {
      // Left to the driver, a Date that stands for a date would be cut to its day in UTC.
      if (value instanceof Date) return sql.typed(value, TIMESTAMPTZ_TYPE);
      const isObject = typeof value === "object" && value !== null && hasNoText(value);
      if (isObject || typeof value === "string")
        return sql.typed(isObject ? stringifyJson(value) : value, UNKNOWN_TYPE);
      return value as postgres.SerializableParameter;
    });
    const extended = { simple: false, prepare: false };
    return sql.unsafe(
      statementText(statement, (index) => `$${index + 1}`),
      values,
      extended,
    );
  }

  async function copy<Stream extends Readable | Writable>(opening: Promise<Stream>): Promise<Stream> {
    running += 1;
    try {
      const stream = await opening;
      lastCopy = stream;
      return stream;
    } finally {
      running -= 1;
    }
  }

  function copyIn(table: Table, columns: TableColumn[], condition?: string): Promise<CopyStream> {
    const where = condition ? `where ${condition}` : "";
    return copy(sql.unsafe(`copy ${table.sqlName} (${columnList(columns)}) from stdin ${where}`).writable());
  }

  function screenCopies(table: Table): Screen {
    function copyWhere(columns: TableColumn[], condition: string, listener: typeof onPassedOver): Promise<CopyStream> {
      onPassedOver = listener;
      return copyIn(table, columns, condition);
    }
    return new Screen({ session, copyWhere, faultOf }, table);
  }

  /** COPY takes no parameters, so each is bound to a setting of the transaction, which the query reads. */
  async function select(statement: Statement): Promise<Selection> {
    const description = await query(statement).describe().catch(explainRowSecurity);
    const references: string[] = [];
    for (const [index, value] of statement.values.entries()) {
      const type = (await allRows(session, bound`select format_type(${description.types[index]}, -1)`))[0]?.[0];
      const setting = `'tidegate.value_${index}'`;
      await session.run({ parts: [`select set_config(${setting}, `, `::${type}::text, true)`], values: [value] });
      const reference = value === null ? `null::${type}` : `current_setting(${setting})::${type}`;
      // As a subquery, a long list is parsed once and not for each row.
      references.push(String(type).endsWith("[]") ? `((select ${reference})::${type})` : `(${reference})`);
    }
    const columns = await withLimits(session, columnsOf(description.columns), description.columns ?? []);
    async function* copyText(): AsyncGenerator<Buffer> {
      const text = statementText(statement, (index) => references[index] ?? "");
      try {
        yield* inPieces(await copy(sql.unsafe(`copy (${text}\n) to stdout`).readable()));
      } catch (error) {
        explainRowSecurity(error);
      }
    }
    return selectionOfCopyText(columns, copyText);
  }

  const session: DriverSession = {
    isEmbedded,
    quote,
    select,
    rowFault: (error) => (error instanceof postgres.PostgresError ? faultOf(error) : undefined),
    explain,
    async wake(listener) {
      sql = await client.reserve();
      // PGlite's one backend keeps what earlier clients left in it.
      await session.run(isEmbedded ? "discard all" : "select");
      onNotice = listener;
    },
    async rest() {
      onNotice = undefined;
      clearInterval(pings);
      // Behind a pooler this would reach any backend, and ours was restored before the commit.
      if (!isPooled) await session.run("discard all");
      sql.release();
    },
    async close() {
      onNotice = undefined;
      clearInterval(pings);
      // Disconnecting alone would leave the statement running. PGlite cannot be interrupted.
      if (!isEmbedded)
        await Promise.allSettled([sql.cancel(), lastCopy?.destroyed === false && cancelCopy(url, backend)]);
      await client.end({ timeout: 0 });
    },
    async begin({ timeZone, transaction, readOnly, allRows: needsAllRows, seesLatest }) {
      if (isPooled && !transaction) return setCarriedSettings(session, timeZone);
      if (transaction)
        await session.run(`begin ${seesLatest ? "isolation level read committed" : ""} ${readOnly ? "read only" : ""}`);
      restoreBackend = isPooled && !readOnly ? await watchBackend(session) : undefined;
      // With it off, a query that a policy would filter fails.
      if (needsAllRows) await session.run("set local row_security = off");
      const settings = await allRows(
        session,
        bound`select pg_backend_pid(), set_config(name, value, ${transaction}) from (values
        ('timezone', ${timeZone}), ('datestyle', 'iso'), ('intervalstyle', 'postgres'), ('bytea_output', 'hex'),
        ('extra_float_digits', '3'), ('standard_conforming_strings', 'on')) as settings (name, value)`,
      );
      // Asked each time: behind a pooler, every transaction may have another backend.
      backend = settings[0]?.[0];
      clearInterval(pings);
      if (!isEmbedded) pings = setInterval(ping, await limitSilence(session, transaction)).unref();
      if (transaction && markName) await mark(session, markName);
    },
    async commit() {
      await restoreBackend?.();
      await session.run("commit");
    },
    statementFault: (words, { transaction }) => (isPooled && !transaction ? needsSession(words) : undefined),
    inTransaction: () => inTransaction(session),
    transactionId: () => transactionId(session),
    outcomeOf: (id) => outcomeOf(session, id),
    async mark(name) {
      markName = name;
    },
    endMarked: async (name) => (await endMarked(session, name)) > 0,
    run(statement, onRow) {
      running += 1;
      return new Promise<number>((resolve, reject) => {
        let columns: Column[] | undefined;
        query(typeof statement === "string" ? { parts: [statement], values: [] } : statement)
          .parsers(asText)
          .values()
          .forEach((cells, result) => {
            columns ??= columnsOf(result.columns);
            try {
              onRow?.(valuesOf(cells, columns), columns);
            } catch (error) {
              onRow = undefined;
              reject(error);
            }
          })
          .then((result) => resolve(result.count ?? 0), reject);
      }).finally(() => {
        running -= 1;
      });
    },
    async lock(name) {
      await session.run(bound`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`);
    },
    findTable: (path) => findTable(session, path),
    async insert(table, columns, rows, key) {
      if (!session.copyIn || key) return insertRows(session, table, columns, rows, key);
      const stream = await session.copyIn(table, columns);
      await pipeline([toCopyText(rows)], stream);
      return stream.count;
    },
    openWriters: () => openWriters(session),
    findReferences: (table) => findReferences(session, table),
    watchSequences: (table) => watchSequences(session, table),
    stageUpsert: (table, key) => stageUpsert(session, table, key),
    refusedIndex,
    screenCopies,
    // COPY FROM STDIN brings PGlite down.
    copyIn: isEmbedded ? undefined : copyIn,
  };
  return session;
}

/** The driver would send such an object as "[object Object]". */
function hasNoText({ toString: toText }: object): boolean {
  return typeof toText !== "function" || toText === Object.prototype.toString;
}

function columnsOf(columns: readonly { name: string; type: number }[] | null): Column[] {
  return (columns ?? []).map(({ name, type }) => ({ name, kind: kindOfType(type) }));
}

function explainRowSecurity(error: unknown): never {
  if (!(error instanceof postgres.PostgresError) || error.routine !== "check_enable_rls") throw error;
  throw new Refusal("forbidden", `Row-level security would hide rows of the source: ${error.message}.`, {
    fix: 'Read it as an account with BYPASSRLS. If only the rows that the policy shows are meant, add rowSecurity: "apply" to "from".',
  });
}

function explain(error: unknown): Refusal | undefined {
  if (!(error instanceof postgres.PostgresError)) return undefined;
  if (error.code === WRONG_OBJECT_TYPE && error.routine === "CopyFrom") {
    // INSERT could write through a simple view, but the view hides its table's defaults, sequences and other columns.
    return new Refusal("invalid", `The target is not a table: ${error.message}. Nothing was loaded.`, {
      fix: 'Name the table under the view in "to", or give the view an INSTEAD OF INSERT trigger.',
    });
  }
  if (error.code !== INSUFFICIENT_PRIVILEGE) return undefined;
  const fix =
    error.routine === "ExecWithCheckOptions"
      ? "Filter out the rows that the policy refuses, or load as an account with BYPASSRLS."
      : "Grant it SELECT on the source. On the target it needs SELECT and INSERT, with DELETE to replace or UPDATE to upsert.";
  return new Refusal("forbidden", `PostgreSQL refused the account: ${error.message}. Nothing was loaded.`, { fix });
}

function refusedIndex(error: unknown): number | undefined {
  const refusal = error as ServerMessage;
  // A bad value, a NULL or a failed CHECK. A duplicate or a missing parent depends on the rows before it.
  return /^(22...|23502|23514)$/.test(refusal.code ?? "") ? indexInCopy(refusal) : undefined;
}

function faultOf({ code = "", message: words = "", where = "", detail }: ServerMessage): RowFault | undefined {
  if (!ROW_FAULT_CODES.test(code)) return undefined;
  if (words.includes(IDENTITY_DIFFERS)) return { category: IDENTITY_DIFFERS, reason: IDENTITY_DIFFERS };
  const column = /^COPY .*?, column (.*?): /.exec(where)?.[1];
  const message = column ? `${column}: ${words}` : words;
  return {
    category: code.startsWith("22") ? message.replace(/".*"/s, '"…"') : message,
    reason: detail ? `${message}. ${detail}` : message,
  };
}
