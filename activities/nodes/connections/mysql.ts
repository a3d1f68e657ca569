import { createHash } from "node:crypto";
import { once } from "node:events";
import type mysql from "mysql2";
import { findTable, insertStatements, quote } from "./mysql-tables.ts";
import { resultReader } from "./mysql-types.ts";
import { MysqlWire, PACKET_TOO_LARGE, type Purpose } from "./mysql-wire.ts";
import { allRows, bound, type RowFault, type Selection, type Session, type Statement } from "./session.ts";

const BATCH_ROWS = 2000;
const BATCH_BYTES = 256 * 1024;
const YEAR_SECONDS = 365 * 24 * 3600;
const OTHER_KEY_TAKEN = 1242;
// Faults of a row that lack a telling SQLSTATE: truncated data, no default, a wrong value, a failed CHECK, SIGNAL.
const ROW_FAULT_NUMBERS = new Set([OTHER_KEY_TAKEN, PACKET_TOO_LARGE, 1265, 1364, 1366, 1644, 3819]);

// A server's own defaults could silently cut values, shorten results or leave work uncommitted.
// Either end of a sync may keep the other waiting for long.
const SESSION_SETTINGS = `set names utf8mb4, time_zone = '+00:00', autocommit = 1,
  sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES'), sql_select_limit = 18446744073709551615,
  net_write_timeout = greatest(@@net_write_timeout, 3600), wait_timeout = greatest(@@wait_timeout, 3600)`;
// Or a 0 in an AUTO_INCREMENT column becomes the next number, and on some MariaDB servers empty text becomes NULL.
const LOAD_SETTINGS = `set sql_mode = concat(
  replace(@@sql_mode, 'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), ',NO_AUTO_VALUE_ON_ZERO')`;

type Item = unknown[] | mysql.ResultSetHeader;

export async function openMysql(url: string): Promise<Session> {
  const wire = new MysqlWire(url);
  await wire.open();
  wire.socket.unref();
  let isLoading = false;

  /** A procedure may give several results, and ends with an OK packet. */
  async function result(
    statement: Statement,
  ): Promise<ReturnType<typeof resultReader> & { items: AsyncIterable<Item> }> {
    const items = await wire.start(statement, "exact");
    let results = 0;
    items.on("fields", (fields) => {
      if (fields && ++results > 1) items.destroy(new Error("the statement gives more than one result"));
    });
    const [fields = []] = await once(items, "fields");
    return { ...resultReader(fields), items };
  }

  async function count(statement: Statement, purpose: Purpose): Promise<number> {
    let rows = 0;
    for await (const item of (await wire.start(statement, purpose)) as AsyncIterable<Item>) {
      rows += Array.isArray(item) ? 1 : item.affectedRows;
    }
    return rows;
  }

  async function select(statement: Statement): Promise<Selection> {
    const { columns, read, items } = await result(statement);
    async function* batches(): Selection["rows"] {
      let rows: unknown[][] = [];
      let bytes = 0;
      for await (const row of items) {
        if (!Array.isArray(row)) continue;
        rows.push(read(row));
        for (const value of row) bytes += typeof value === "string" || value instanceof Buffer ? value.length : 8;
        if (rows.length < BATCH_ROWS && bytes < BATCH_BYTES) continue;
        yield { rows, bytes };
        rows = [];
        bytes = 0;
      }
      yield { rows, bytes };
    }
    return { columns, rows: batches() };
  }

  const session: Session = {
    dialect: "mysql",
    isEmbedded: false,
    quote,
    select,
    rowFault,
    async wake() {
      wire.socket.ref();
      isLoading = false;
      await session.run(SESSION_SETTINGS);
      const limit = await wire.start(bound`select @@max_allowed_packet`, "plain");
      wire.packetBytes = Number((await limit.toArray())[0][0]);
    },
    async rest() {
      await wire.reset();
      wire.socket.unref();
    },
    close: () => wire.close(),
    async begin({ transaction, readOnly }) {
      // For the session, since TRUNCATE or DROP would end a read-only transaction and then run.
      if (readOnly) await session.run("set session transaction read only");
      // Unlike BEGIN, this goes on holding after a statement that commits by itself, such as CREATE TABLE.
      if (transaction) await session.run("set autocommit = 0");
    },
    async run(given, onRow) {
      const statement = typeof given === "string" ? { parts: [given], values: [] } : given;
      if (!onRow) return count(statement, "plain");
      const { columns, read, items } = await result(statement);
      let rows = 0;
      for await (const item of items) {
        if (!Array.isArray(item)) continue;
        onRow(read(item), columns);
        rows++;
      }
      return rows;
    },
    async lock(name) {
      const shortName = createHash("sha256").update(name).digest("base64");
      const [[isHeld] = []] = await allRows(session, bound`select get_lock(${shortName}, ${YEAR_SECONDS})`);
      if (Number(isHeld) !== 1) throw new Error("The server did not grant the lock that keeps loads apart.");
    },
    findTable: (path) => findTable(session, path),
    async insert(table, columns, rows, key) {
      if (!isLoading) await session.run(LOAD_SETTINGS);
      isLoading = true;
      for (const statement of insertStatements(table, columns, rows, key)) await count(statement, "repeated");
    },
  };
  return session;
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
