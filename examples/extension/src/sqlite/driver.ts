import { setImmediate as nextTurn } from "node:timers/promises";
import Database from "libsql";
import { type Column, type DriverSession, type Selection, type Statement, statementText } from "tidegate/extend";
import { findReferences, findTable, insertText, quote } from "./tables.ts";
import { cellToSqlite, fromSqlite, kindOf, toSqlite } from "./values.ts";

const BATCH_ROWS = 500;
/** How long to wait while another process writes to the file. */
const BUSY_MS = 30_000;

export async function open(url: string): Promise<DriverSession> {
  const path = url.replace(/^sqlite:(\/\/)?/, "");
  if (!path) throw new Error("its URL names no file.");
  const database = new Database(path, { timeout: BUSY_MS });
  database.defaultSafeIntegers(true);
  let endSelection: (() => void) | undefined;

  function prepare(given: Statement | string): { prepared: Database.Statement; values: unknown[]; columns: Column[] } {
    const statement = typeof given === "string" ? { parts: [given], values: [] } : given;
    const prepared = database.prepare(statementText(statement, () => "?"));
    const columns = prepared.columns().map(({ name, type }) => ({ name, kind: kindOf(type) }));
    return { prepared, values: statement.values.map(toSqlite), columns };
  }

  function valuesOf(row: unknown, columns: Column[]): unknown[] {
    return (row as unknown[]).map((value, index) => fromSqlite(value, columns[index]?.kind));
  }

  const session: DriverSession = {
    // A file has one writer at a time, and the library blocks while it waits for another.
    isEmbedded: true,
    quote,
    async begin({ transaction, readOnly }) {
      if (transaction) database.exec(readOnly ? "begin" : "begin immediate");
    },
    inTransaction: async () => database.inTransaction,
    // BEGIN IMMEDIATE has locked the whole file.
    async lock() {},
    async run(statement, onRow) {
      const { prepared, values, columns } = prepare(statement);
      if (columns.length === 0) return prepared.run(values).changes;
      const rows = prepared.raw(true).all(values);
      for (const row of rows) onRow?.(valuesOf(row, columns), columns);
      return rows.length;
    },
    async select(statement) {
      const { prepared, values, columns } = prepare(statement);
      async function* batches(): Selection["rows"] {
        database.exec("pragma query_only = on");
        // A statement that is left half read keeps the file locked, and only `get` resets it.
        endSelection = () => prepared.get(values);
        let batch = { rows: [] as unknown[][], bytes: 0 };
        for (const row of prepared.raw(true).iterate(values)) {
          batch.rows.push(valuesOf(row, columns));
          batch.bytes += String(row).length;
          if (batch.rows.length < BATCH_ROWS) continue;
          yield batch;
          batch = { rows: [], bytes: 0 };
          await nextTurn();
          if (!database.open) throw new Error("The connection was closed.");
        }
        endSelection = undefined;
        database.exec("pragma query_only = off");
        yield batch;
      }
      return { columns, rows: batches() };
    },
    findTable: (names) => findTable(session, names),
    findReferences: (table) => findReferences(session, table),
    async insert(table, columns, rows, key) {
      const prepared = database.prepare(insertText(table, columns, key));
      let taken = 0;
      for (const cells of rows) {
        taken += prepared.run(cells.map((cell, index) => cellToSqlite(cell, columns[index]?.kind))).changes;
      }
      return taken;
    },
    rowFault(error) {
      const { code, message } = error as Error & { code?: string };
      return /^SQLITE_(CONSTRAINT|MISMATCH)/.test(code ?? "") ? { category: message, reason: message } : undefined;
    },
    async close() {
      if (!database.open) return;
      try {
        endSelection?.();
      } catch {
        // A query that fails has been reset as well.
      }
      if (database.inTransaction) database.exec("rollback");
      database.close();
    },
  };
  return session;
}
