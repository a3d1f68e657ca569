import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import type mysql from "mysql2";
import {
  allRows,
  bound,
  type Column,
  type DriverSession,
  Refusal,
  type RowFault,
  type Selection,
  type Statement,
} from "../../../extend.ts";
import { selectionOfCopyText } from "../postgres/copy-text.ts";
import { insertRows } from "./insert.ts";
import { baseTables, deleteRows, findReferences, hiddenReferences } from "./references.ts";
import { bytesOfRow } from "./result-stream.ts";
import { findTable, quote } from "./tables.ts";
import { resultReader } from "./types.ts";
import { readWarnings } from "./warnings.ts";
import { MysqlWire, PACKET_TOO_LARGE, type Purpose } from "./wire.ts";
import { openWriters } from "./writers.ts";

const BATCH_ROWS = 2000;
const BATCH_BYTES = 256 * 1024;
const YEAR_SECONDS = 365 * 24 * 3600;
/** The server ends a session whose worker is silent for this long. A live worker pings it several times as often. */
const SILENCE_SECONDS = 120;
const IN_TRANSACTION_FLAG = 1;
const NO_SUCH_THREAD = 1094;
const NOT_ALLOWED_IN_XA = 1399;
const OTHER_KEY_TAKEN = 1242;
// No privilege on a database, a table, a column or a routine.
const DENIED_NUMBERS = new Set([1044, 1142, 1143, 1370]);
// Faults of a row that lack a telling SQLSTATE: truncated data, no default, a wrong value, a failed CHECK, SIGNAL.
const ROW_FAULT_NUMBERS = new Set([OTHER_KEY_TAKEN, PACKET_TOO_LARGE, 1265, 1364, 1366, 1644, 3819]);

// A server's own defaults could silently cut values, shorten results or leave work uncommitted.
// Either end of a sync may keep the other waiting for long.
const SESSION_SETTINGS = `set names utf8mb4, time_zone = '+00:00', autocommit = 1,
  sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES'), sql_select_limit = 18446744073709551615,
  net_write_timeout = cast(greatest(@@net_write_timeout, 3600) as unsigned), wait_timeout = ${SILENCE_SECONDS},
  group_concat_max_len = cast(greatest(@@group_concat_max_len, 1073741824) as unsigned)`;
// Or a 0 in an AUTO_INCREMENT column becomes the next number, and on some MariaDB servers empty text becomes NULL.
const LOAD_SETTINGS = `set sql_mode = concat(
  replace(@@sql_mode, 'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), ',NO_AUTO_VALUE_ON_ZERO')`;

type Item = unknown[] | mysql.ResultSetHeader;

export async function open(url: string): Promise<DriverSession> {
  const wire = await MysqlWire.open(url);
  wire.socket.unref();
  let isLoading = false;
  let onNotice: ((message: string) => void) | undefined;
  let pings: NodeJS.Timeout | undefined;
  let lastWarnings = "";
  /** Set while the transaction is an XA one, in which the server refuses any statement that would commit. */
  let xid: string | undefined;

  async function plainRows(sql: string): Promise<Item[]> {
    return (await wire.start({ parts: [sql], values: [] }, "plain")).toArray();
  }

  async function reportWarnings(): Promise<void> {
    const warnings = readWarnings((await plainRows("show warnings")) as unknown[][]);
    // A statement that uses no table leaves the warnings of the one before it.
    if (warnings.join() !== lastWarnings) for (const warning of warnings) onNotice?.(warning);
    lastWarnings = warnings.join();
  }

  /** A procedure may give several results, and ends with an OK packet. */
  async function result(
    statement: Statement,
    purpose: Purpose = "exact",
  ): Promise<ReturnType<typeof resultReader> & { items: AsyncIterable<Item | Buffer>; isCopyText: boolean }> {
    const items = await wire.start(statement, purpose);
    let results = 0;
    items.on("fields", (fields) => {
      if (fields && ++results > 1) items.destroy(new Error("the statement gives more than one result"));
    });
    const [fields = [], isCopyText] = await once(items, "fields");
    return { ...resultReader(fields), items, isCopyText };
  }

  async function count(statement: Statement, purpose: Purpose): Promise<number> {
    let rows = 0;
    let hasWarnings = false;
    for await (const item of (await wire.start(statement, purpose)) as AsyncIterable<Item>) {
      rows += Array.isArray(item) ? 1 : item.affectedRows;
      hasWarnings ||= !Array.isArray(item) && item.warningStatus > 0;
    }
    if (hasWarnings && purpose === "plain") await reportWarnings();
    return rows;
  }

  async function eachRow(statement: Statement, onRow: (values: unknown[], columns: Column[]) => void): Promise<number> {
    const { columns, read, items } = await result(statement);
    let rows = 0;
    for await (const item of items) {
      if (!Array.isArray(item)) continue;
      onRow(read(item), columns);
      rows++;
    }
    await reportWarnings();
    return rows;
  }

  async function select(statement: Statement): Promise<Selection> {
    const { columns, read, items, isCopyText } = await result(statement, "bulk");
    async function* copyText(): AsyncGenerator<Buffer> {
      for await (const item of items) {
        if (Array.isArray(item))
          throw new Error("This version of mysql2 reads rows in a way that Tidegate does not know.");
        if (item instanceof Buffer) yield item;
      }
      await reportWarnings();
    }
    if (isCopyText) return selectionOfCopyText(columns, copyText);
    async function* batches(): Selection["rows"] {
      let rows: unknown[][] = [];
      let bytes = 0;
      for await (const row of items) {
        if (!Array.isArray(row)) continue;
        rows.push(read(row));
        bytes += bytesOfRow(row);
        if (rows.length < BATCH_ROWS && bytes < BATCH_BYTES) continue;
        yield { rows, bytes };
        rows = [];
        bytes = 0;
      }
      await reportWarnings();
      yield { rows, bytes };
    }
    return { columns, rows: batches() };
  }

  const session: DriverSession = {
    quote,
    select,
    rowFault,
    async wake(listener) {
      wire.socket.ref();
      pings = setInterval(() => wire.ping(), (SILENCE_SECONDS * 1000) / 4).unref();
      isLoading = false;
      await session.run(SESSION_SETTINGS);
      const limit = await wire.start(bound`select @@max_allowed_packet`, "plain");
      wire.packetBytes = Number((await limit.toArray())[0][0]);
      lastWarnings = "";
      onNotice = listener;
    },
    async rest() {
      onNotice = undefined;
      clearInterval(pings);
      await wire.reset();
      wire.socket.unref();
    },
    close() {
      onNotice = undefined;
      clearInterval(pings);
      return wire.close();
    },
    async begin({ transaction, readOnly, isGuarded, seesLatest }) {
      // For the session, since TRUNCATE or DROP would end a read-only transaction and then run.
      if (readOnly) await session.run("set session transaction read only");
      // Its snapshot dates from the first read, which follows the lock. A looser level would read uncommitted rows, and
      // a stricter one would lock a source against its own load.
      if (readOnly || seesLatest) await session.run("set session transaction isolation level repeatable read");
      // Unlike BEGIN, this goes on holding after a statement that commits by itself, such as CREATE TABLE.
      if (transaction) await session.run("set autocommit = 0");
      xid = transaction && isGuarded ? `'${randomUUID()}'` : undefined;
      if (xid) await session.run(`xa start ${xid}`);
    },
    async inTransaction() {
      const [answer] = (await plainRows("do 0")) as mysql.ResultSetHeader[];
      return ((answer?.serverStatus ?? 0) & IN_TRANSACTION_FLAG) !== 0;
    },
    async commit() {
      if (xid) await session.run(`xa end ${xid}`);
      await session.run(xid ? `xa commit ${xid} one phase` : "commit");
    },
    async transactionId() {
      const counters = await plainRows(
        "show session status where variable_name in ('Handler_write', 'Handler_update', 'Handler_delete')",
      );
      return (counters as unknown[][]).every(([, rows]) => Number(rows) === 0) ? undefined : "";
    },
    async mark(name) {
      await session.run(bound`do get_lock(${name}, 0)`);
    },
    async endMarked(name) {
      const [[thread] = []] = await allRows(session, bound`select is_used_lock(${name})`);
      if (thread === null) return false;
      await session.run(`kill ${Number(thread)}`).catch((error: mysql.QueryError) => {
        if (error.errno !== NO_SUCH_THREAD) throw error;
      });
      return true;
    },
    async run(given, onRow) {
      const statement = typeof given === "string" ? { parts: [given], values: [] } : given;
      try {
        return await (onRow ? eachRow(statement, onRow) : count(statement, "plain"));
      } catch (error) {
        if (!xid || (error as mysql.QueryError).errno !== NOT_ALLOWED_IN_XA) throw error;
        const fault = new Error("it runs a statement that commits, so the script cannot commit as a whole");
        throw Object.assign(fault, { hint: "Set transaction: false to commit each statement as it runs." });
      }
    },
    async lock(name) {
      const shortName = createHash("sha256").update(name).digest("base64");
      const [[isHeld] = []] = await allRows(session, bound`select get_lock(${shortName}, ${YEAR_SECONDS})`);
      if (Number(isHeld) !== 1) throw new Error("The server did not grant the lock that keeps loads apart.");
    },
    async findTable(path) {
      const table = await findTable(session, path);
      return table && { ...table, baseTables: await baseTables(session, table.sqlName) };
    },
    async insert(table, columns, rows, key) {
      if (!isLoading) await session.run(LOAD_SETTINGS);
      isLoading = true;
      await insertRows((statement) => count(statement, "repeated"), table, columns, rows, key);
    },
    openWriters: () => openWriters(session),
    findReferences: (table) => findReferences(session, table),
    hiddenReferences: (table) => hiddenReferences(session, table),
    deleteRows: (table, statement) => deleteRows(session, table, statement),
    explain,
  };
  return session;
}

function explain(error: unknown): Refusal | undefined {
  const { errno = 0, message } = Object(error) as mysql.QueryError;
  if (!DENIED_NUMBERS.has(errno)) return undefined;
  return new Refusal("forbidden", `MySQL refused the account: ${message}. Nothing was loaded.`, {
    fix: "Grant it SELECT on the source. On the target it needs SELECT and INSERT, with DELETE to replace or UPDATE to upsert.",
  });
}

function rowFault(error: unknown): RowFault | undefined {
  const { errno = 0, sqlState = "", message } = error as mysql.QueryError;
  if (!/^2[23]/.test(sqlState) && !ROW_FAULT_NUMBERS.has(errno)) return undefined;
  const reason =
    errno === OTHER_KEY_TAKEN
      ? "a row with another key has the same value in a unique index"
      : message.replace(/ at row \d+$/, "");
  return { category: reason.replace(/'.*'(?= for (key|column))/s, "'…'"), reason };
}
