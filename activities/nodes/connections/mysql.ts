import { createHash } from "node:crypto";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import mysql from "mysql2";
import { findTable, insertStatements, quote } from "./mysql-tables.ts";
import { parameterOf, resultReader } from "./mysql-types.ts";
import {
  allRows,
  bound,
  type RowFault,
  type Selection,
  type Session,
  type Statement,
  statementText,
} from "./session.ts";

const BATCH_ROWS = 2000;
const BATCH_BYTES = 256 * 1024;
const YEAR_SECONDS = 365 * 24 * 3600;
const OTHER_KEY_TAKEN = 1242;
// Faults of a row that lack a telling SQLSTATE: truncated data, no default, a wrong value, a failed CHECK, SIGNAL.
const ROW_FAULT_NUMBERS = new Set([OTHER_KEY_TAKEN, 1265, 1364, 1366, 1644, 3819]);

function connect(uri: string): mysql.Connection {
  const connection = mysql.createConnection({
    uri,
    charset: "utf8mb4",
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    // The server's limit on prepared statements is shared by all its clients.
    maxPreparedStatements: 32,
    flags: ["-LOCAL_FILES"],
  });
  // A connection that breaks while idle is found out when it is next used.
  return connection.on("error", () => undefined);
}

export async function openMysql(url: string): Promise<Session> {
  const connection = connect(url);
  await connection.promise().connect();
  const socket = (connection as unknown as { stream: Socket }).stream;
  socket.unref();
  let running: Readable | undefined;
  let lost: Error | undefined;
  // The driver tells the connection, and not the stream, when the server goes away.
  connection.on("error", (error) => {
    lost = error;
    running?.destroy(error);
  });

  function start(statement: Statement): Readable {
    if (lost) throw lost;
    const text = statementText(statement, () => "?");
    const values = statement.values.map(parameterOf);
    // Some statements cannot be prepared, and those have no values.
    const command = values.length > 0 ? connection.execute(text, values) : connection.query(text);
    running = command.stream({ highWaterMark: 256 });
    return running.once("end", () => {
      if (running?.readableEnded) running = undefined;
    });
  }

  async function select(statement: Statement): Promise<Selection> {
    const stream = start(statement).on("error", () => undefined);
    const [fields = []] = await once(stream, "fields");
    const { columns, read } = resultReader(fields);
    async function* batches(): Selection["rows"] {
      let rows: unknown[][] = [];
      let bytes = 0;
      for await (const row of stream as AsyncIterable<unknown[]>) {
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
      socket.ref();
      // Strict, or values that do not fit are cut silently. A slow target may keep a source waiting for long.
      await session.run(`set names utf8mb4, time_zone = '+00:00', net_write_timeout = 3600,
        sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')`);
    },
    async rest() {
      // Unlike a plain reset, this also undoes USE.
      await connection.promise().changeUser({});
      socket.unref();
    },
    async close() {
      if (running && !running.errored) {
        const killer = connect(url);
        await killer
          .promise()
          .query(`kill ${Number(connection.threadId)}`)
          .catch(() => undefined);
        killer.destroy();
      }
      lost ??= new Error("The connection was closed.");
      running?.destroy(lost);
      connection.destroy();
      socket.destroy();
    },
    async begin({ transaction, readOnly }) {
      if (readOnly) await session.run("start transaction read only");
      // Unlike BEGIN, this goes on holding after a statement that commits by itself, such as CREATE TABLE.
      else if (transaction) await session.run("set autocommit = 0");
    },
    async run(statement, onRow) {
      const stream = start(typeof statement === "string" ? { parts: [statement], values: [] } : statement);
      let reader = resultReader([]);
      stream.on("fields", (fields = []) => {
        reader = resultReader(fields);
      });
      let count = 0;
      for await (const item of stream as AsyncIterable<unknown[] | mysql.ResultSetHeader>) {
        count += Array.isArray(item) ? 1 : item.affectedRows;
        if (Array.isArray(item)) onRow?.(reader.read(item), reader.columns);
      }
      return count;
    },
    async lock(name) {
      const shortName = createHash("sha256").update(name).digest("base64");
      const [[isHeld] = []] = await allRows(session, bound`select get_lock(${shortName}, ${YEAR_SECONDS})`);
      if (Number(isHeld) !== 1) throw new Error("The server did not grant the lock that keeps loads apart.");
    },
    findTable: (path) => findTable(session, path),
    async insert(table, columns, rows, key) {
      for (const statement of insertStatements(table, columns, rows, key)) await session.run(statement);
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
