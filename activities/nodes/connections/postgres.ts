import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { fromCopyText, toCopyText } from "./copy-text.ts";
import { columnList, findTable, insertStatement, quote } from "./postgres-tables.ts";
import { kindOfType, valueOfText } from "./postgres-types.ts";
import { stringifyJson } from "./raw-json.ts";
import {
  allRows,
  bound,
  type Cell,
  type Column,
  type RowFault,
  type Selection,
  type Session,
  type Statement,
  statementText,
} from "./session.ts";

/** The server works out the type from where the value stands, and the driver leaves the text alone. */
const UNKNOWN_TYPE = 705;
const TIMESTAMPTZ_TYPE = 1184;
// Bad data, a broken constraint, a key twice in one upsert, a trigger's RAISE, a value too long for its index.
const ROW_FAULT_CODES = /^(22...|23...|21000|P0001|54000)$/;

const PIECE_BYTES = 128 * 1024;

const asText = (): null => null;

export async function openPostgres(url: string): Promise<Session> {
  let onNotice: ((message: string) => void) | undefined;
  const client = postgres(url, {
    max: 1,
    max_lifetime: null,
    prepare: false,
    fetch_types: false,
    unref_sockets: true,
    onnotice: (notice) => onNotice?.(String(notice.message)),
  });
  const [about] = await client`select version()`.catch(async (error) => {
    await client.end({ timeout: 0 });
    throw error;
  });
  const isEmbedded = String(about?.version).includes("emscripten");
  // Reserved, so that the driver reports a lost connection and does not carry on, outside the transaction, on a new one.
  let sql = await client.reserve();
  sql.release();
  let backend: unknown;
  let lastCopy: Readable | Writable | undefined;

  function query(statement: Statement): postgres.PendingQuery<postgres.Row[]> {
    const values = statement.values.map((value) => {
      // Left to the driver, a Date that stands for a date would be cut to its day in UTC.
      if (value instanceof Date) return sql.typed(value, TIMESTAMPTZ_TYPE);
      const isObject = typeof value === "object" && value?.constructor === Object;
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
    const stream = await opening;
    lastCopy = stream;
    return stream;
  }

  /** COPY takes no parameters, so each is bound to a setting of the transaction, which the query reads. */
  async function select(statement: Statement): Promise<Selection> {
    const description = await query(statement).describe();
    const references: string[] = [];
    for (const [index, value] of statement.values.entries()) {
      const type = (await allRows(session, bound`select format_type(${description.types[index]}, -1)`))[0]?.[0];
      const setting = `'tidegate.value_${index}'`;
      await session.run({ parts: [`select set_config(${setting}, `, `::${type}::text, true)`], values: [value] });
      references.push(value === null ? `(null::${type})` : `(current_setting(${setting})::${type})`);
    }
    const columns = columnsOf(description.columns);
    async function* copyText(): AsyncGenerator<Buffer> {
      const text = statementText(statement, (index) => references[index] ?? "");
      yield* inPieces(await copy(sql.unsafe(`copy (${text}\n) to stdout`).readable()));
    }
    async function* rows(): Selection["rows"] {
      for await (const text of copyText()) {
        yield { rows: fromCopyText(text).map((cells) => valuesOf(cells, columns)), bytes: text.length };
      }
    }
    return { columns, rows: rows(), copyText: copyText() };
  }

  const session: Session = {
    dialect: "postgres",
    isEmbedded,
    quote,
    select,
    rowFault,
    async wake(listener) {
      sql = await client.reserve();
      // PGlite's one backend keeps what earlier clients left in it.
      await session.run(isEmbedded ? "discard all" : "select");
      onNotice = listener;
    },
    async rest() {
      onNotice = undefined;
      await session.run("discard all");
      sql.release();
    },
    async close() {
      onNotice = undefined;
      // Disconnecting alone would leave the statement running. PGlite cannot be interrupted.
      if (!isEmbedded)
        await Promise.allSettled([sql.cancel(), lastCopy?.destroyed === false && cancelCopy(url, backend)]);
      await client.end({ timeout: 0 });
    },
    async begin({ timeZone, transaction, readOnly }) {
      if (transaction) await session.run(readOnly ? "begin read only" : "begin");
      const settings = await allRows(
        session,
        bound`select pg_backend_pid(), set_config(name, value, ${transaction}) from (values
        ('timezone', ${timeZone}), ('datestyle', 'iso'), ('intervalstyle', 'postgres'), ('bytea_output', 'hex'),
        ('extra_float_digits', '3'), ('standard_conforming_strings', 'on')) as settings (name, value)`,
      );
      // Asked each time: behind a pooler, every transaction may have another backend.
      backend = settings[0]?.[0];
    },
    run(statement, onRow) {
      return new Promise((resolve, reject) => {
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
      });
    },
    async lock(name) {
      await session.run(bound`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`);
    },
    findTable: (path) => findTable(session, path),
    async insert(table, columns, rows, key) {
      if (session.copyIn && !key) await pipeline([toCopyText(rows)], await session.copyIn(table, columns));
      else await session.run(insertStatement(table, columns, rows, key));
    },
    // COPY FROM STDIN brings PGlite down.
    copyIn: isEmbedded
      ? undefined
      : (table, columns) => copy(sql.unsafe(`copy ${table.sqlName} (${columnList(columns)}) from stdin`).writable()),
  };
  return session;
}

/** The driver cannot cancel a COPY that has begun. */
async function cancelCopy(url: string, backend: unknown): Promise<void> {
  const client = postgres(url, {
    fetch_types: false,
    prepare: false,
    connect_timeout: 5,
    query_timeout: 5,
    onnotice: () => undefined,
  });
  try {
    await client`select pg_cancel_backend(${Number(backend)})`;
  } finally {
    await client.end({ timeout: 0 });
  }
}

/** The driver gives a row at a time. */
async function* inPieces(rows: Readable): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  const pieces = new Readable({ objectMode: true, highWaterMark: 2, read: () => rows.resume() });
  const pass = (): void => {
    if (bytes > 0 && !pieces.push(Buffer.concat(held, bytes))) rows.pause();
    held = [];
    bytes = 0;
  };
  rows.on("data", (row: Buffer) => {
    held.push(row);
    bytes += row.length;
    if (bytes >= PIECE_BYTES) pass();
  });
  rows.on("error", (error) => pieces.destroy(error));
  rows.on("end", () => {
    pass();
    pieces.push(null);
  });
  yield* pieces;
}

function columnsOf(columns: readonly { name: string; type: number }[] | null): Column[] {
  return (columns ?? []).map(({ name, type }) => ({ name, kind: kindOfType(type) }));
}

function valuesOf(cells: Cell[], columns: Column[]): unknown[] {
  return cells.map((cell, index) => valueOfText(cell, columns[index]?.kind));
}

function rowFault(error: unknown): RowFault | undefined {
  if (!(error instanceof postgres.PostgresError) || !ROW_FAULT_CODES.test(error.code)) return undefined;
  const column = /^COPY .*?, column (.*?): /.exec(error.where ?? "")?.[1];
  const message = column ? `${column}: ${error.message}` : error.message;
  return {
    category: error.code.startsWith("22") ? message.replace(/".*"/s, '"…"') : message,
    reason: error.detail ? `${message}. ${error.detail}` : message,
  };
}
