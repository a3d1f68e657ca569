import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type DuckDBConnection, DuckDBInstance, type DuckDBResult, ResultReturnType } from "@duckdb/node-api";
import {
  allRows,
  bound,
  type Cell,
  type Column,
  type DriverSession,
  messageOf,
  Refusal,
  type RowFault,
  type Selection,
  type Statement,
  statementText,
  type Table,
  type TableColumn,
} from "../../../extend.ts";
import { roughBytes } from "../../nodes/sync/rough-bytes.ts";
import { insertAccepted } from "./insert.ts";
import { type DuckTable, findTable, quote } from "./tables.ts";
import { bindable, readerOf } from "./values.ts";

const IN_MEMORY = ":memory:";
/** One process at a time can have a database's file open. */
const LOCK_WAIT = { inAllMs: 30_000, eachMs: 200 };
const INTERRUPT_EVERY_MS = 20;

export async function open(url: string): Promise<DriverSession> {
  const [, path = "", query = ""] = /^duckdb:(?:\/\/(?=\/))?([^?]*)\??(.*)$/s.exec(url) ?? [];
  if (path === "") throw new Error("its URL has no path");
  const isInMemory = path === IN_MEMORY;
  const settings = {
    // A query must not download and run code unless it says INSTALL.
    autoinstall_known_extensions: "false",
    // By default it is in the working folder, and shared with other processes.
    ...(isInMemory && { temp_directory: join(tmpdir(), `tidegate-duckdb-${randomUUID()}`) }),
    ...Object.fromEntries(new URLSearchParams(query)),
  };
  const instance = isInMemory ? await DuckDBInstance.create(path, settings) : await openFile(path, settings);
  return new DuckSession(instance, await instance.connect(), isInMemory);
}

async function openFile(path: string, settings: Record<string, string>): Promise<DuckDBInstance> {
  for (const endsAt = performance.now() + LOCK_WAIT.inAllMs; ; await sleep(LOCK_WAIT.eachMs)) {
    try {
      // The file's lock would not keep out a second instance in this process.
      return await DuckDBInstance.fromCache(path, settings);
    } catch (error) {
      if (!/Could not set lock/.test(messageOf(error)) || performance.now() > endsAt) throw error;
    }
  }
}

class DuckSession implements DriverSession {
  readonly isEmbedded = true;
  readonly quote = quote;
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;
  readonly #isInMemory: boolean;
  /** Calls under way, which must end before the connection can be closed. */
  #calls = 0;
  #closing: Promise<void> | undefined;
  /** An open result would keep the database's file locked. */
  #result: DuckDBResult | undefined;

  constructor(instance: DuckDBInstance, connection: DuckDBConnection, isInMemory: boolean) {
    this.#instance = instance;
    this.#connection = connection;
    this.#isInMemory = isInMemory;
  }

  async begin({ timeZone, transaction, readOnly }: Parameters<DriverSession["begin"]>[0]): Promise<void> {
    await this.run(bound`set timezone = ${timeZone}`);
    if (transaction) await this.run(readOnly ? "begin transaction read only" : "begin transaction");
  }

  async inTransaction(): Promise<boolean> {
    const id = async (): Promise<string> => String(await allRows(this, "select txid_current()"));
    // Outside a transaction, each statement has one of its own.
    const first = await id();
    return first === (await id());
  }

  async commit(): Promise<void> {
    // After an error, COMMIT rolls back and reports success. Any other statement fails.
    await this.run("select 1");
    await this.run("commit");
  }

  /** Only one session is open at a time. */
  async lock(): Promise<void> {}

  async run(statement: Statement | string, onRow?: (values: unknown[], columns: Column[]) => void): Promise<number> {
    const result = await this.#start(typeof statement === "string" ? { parts: [statement], values: [] } : statement);
    if (result.returnType !== ResultReturnType.QUERY_RESULT) return result.rowsChanged;
    let count = 0;
    if (!onRow) {
      for (let chunk = await this.#fetch(result); chunk; chunk = await this.#fetch(result)) count += chunk.rowCount;
      return count;
    }
    const { columns, rows } = this.#selectionOf(result);
    for await (const batch of rows) {
      for (const row of batch.rows) onRow(row, columns);
      count += batch.rows.length;
    }
    return count;
  }

  async select(statement: Statement): Promise<Selection> {
    const result = await this.#start(statement);
    if (result.returnType === ResultReturnType.QUERY_RESULT) return this.#selectionOf(result);
    throw new Refusal("invalid", "The source's SQL is not a query.", { fix: "Run it in a SQL node." });
  }

  findTable(path: string[]): Promise<DuckTable | undefined> {
    return findTable(this, path);
  }

  async insert(table: Table, columns: TableColumn[], rows: Cell[][], key: string[] | undefined): Promise<void> {
    const [fault] = (await this.insertAccepted(table, columns, rows, key)).values();
    if (fault) throw new Error(fault.reason);
  }

  async insertAccepted(
    table: Table,
    columns: TableColumn[],
    rows: Cell[][],
    key: string[] | undefined,
  ): Promise<Map<number, RowFault>> {
    if (this.#isInMemory) {
      throw new Refusal("invalid", "A DuckDB database in memory ends with its node, so the rows would be lost.", {
        fix: "Give the connection the URL of a file.",
      });
    }
    return this.#call(() =>
      insertAccepted(this, this.#connection, { table: table as Table & DuckTable, columns, rows, key }),
    );
  }

  rowFault(): undefined {
    return undefined;
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      // An interrupt is lost on a statement that has not begun to run.
      for (; this.#calls > 0; await sleep(INTERRUPT_EVERY_MS)) this.#connection.interrupt();
      this.#result?.closeSync();
      this.#connection.closeSync();
      this.#instance.closeSync();
    })();
    return this.#closing;
  }

  async #start(statement: Statement): Promise<DuckDBResult> {
    const text = statementText(statement, (index) => `$${index + 1}`);
    const bindings = statement.values.map(bindable);
    return this.#call(async () => {
      this.#result?.closeSync();
      this.#result = undefined;
      const [values, types] = [bindings.map(({ value }) => value), bindings.map(({ type }) => type)];
      this.#result = await this.#connection.stream(text, values.length > 0 ? values : undefined, types as never);
      return this.#result;
    });
  }

  #selectionOf(result: DuckDBResult): Selection {
    const readers = result.columnTypes().map(readerOf);
    const fetch = (): ReturnType<DuckDBResult["fetchChunk"]> => this.#fetch(result);
    async function* batches(): Selection["rows"] {
      for (let chunk = await fetch(); chunk; chunk = await fetch()) {
        const rows = Array.from({ length: chunk.rowCount }, (): unknown[] => []);
        for (const [column, { read }] of readers.entries()) {
          chunk.visitColumnValues(column, (value, row) => rows[row]?.push(value === null ? null : read(value)));
        }
        yield { rows, bytes: roughBytes(rows) };
      }
    }
    return { columns: readers.map(({ column }, at) => ({ name: result.columnName(at), ...column })), rows: batches() };
  }

  async #fetch(result: DuckDBResult): ReturnType<DuckDBResult["fetchChunk"]> {
    const chunk = await this.#call(() => result.fetchChunk());
    return chunk?.rowCount ? chunk : null;
  }

  async #call<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new Error("The connection is closed.");
    this.#calls++;
    try {
      return await call();
    } finally {
      this.#calls--;
    }
  }
}
