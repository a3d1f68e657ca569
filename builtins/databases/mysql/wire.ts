// One connection that runs one statement at a time, and fails it when the connection is lost or closed.
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import mysql from "mysql2";
import { type Statement, statementText } from "../../../extend.ts";
import { waysToConnect } from "./options.ts";
import { resultStream } from "./result-stream.ts";
import { parameterOf } from "./types.ts";

export const PACKET_TOO_LARGE = 1153;
const CANNOT_BE_PREPARED = 1295;
/** The most that a value's type, length and name add to a packet, or that a number takes. */
const VALUE_OVERHEAD_BYTES = 13;
const KILL_TIMEOUT_MS = 10_000;
const NO_TLS_CODES = ["HANDSHAKE_NO_SSL_SUPPORT", "HANDSHAKE_SSL_ERROR"];

/**
 * `exact` is prepared even without values, since the text protocol rounds a FLOAT to six digits. Only `repeated` stays
 * prepared: such a statement keeps the database that it was prepared in, whatever USE follows. `bulk` is `exact`, with its
 * rows as COPY text where that is possible.
 */
export type Purpose = "plain" | "exact" | "bulk" | "repeated";

function connect(options: mysql.ConnectionOptions): mysql.Connection {
  // A connection that breaks while idle is found out when it is next used.
  return mysql.createConnection({ ...options }).on("error", () => undefined);
}

export class MysqlWire {
  /** The server's max_allowed_packet. It hangs up on anything larger, often before it has said why. */
  packetBytes = Number.POSITIVE_INFINITY;
  readonly #options: mysql.ConnectionOptions;
  readonly #connection: mysql.Connection;
  #lost: Error | undefined;
  /** Set for as long as the server works on a statement, even if nobody reads its rows any more. */
  #failRunning: ((error: Error) => void) | undefined;

  static async open(url: string): Promise<MysqlWire> {
    let failure: unknown;
    for (const options of waysToConnect(url)) {
      const wire = new MysqlWire(options);
      try {
        await wire.#connection.promise().connect();
        return wire;
      } catch (error) {
        await wire.close();
        failure = error;
        if (!NO_TLS_CODES.includes((error as mysql.QueryError).code)) break;
      }
    }
    throw failure;
  }

  private constructor(options: mysql.ConnectionOptions) {
    this.#options = options;
    // The driver tells the connection, and not the stream, when the server goes away.
    this.#connection = connect(options).on("error", (error) => this.#lose(error));
  }

  get socket(): Socket {
    return (this.#connection as unknown as { stream: Socket }).stream;
  }

  /** Shows the server that this end is alive. */
  ping(): void {
    if (!this.#failRunning && !this.#lost) this.#connection.ping(() => undefined);
  }

  /** Unlike a plain reset, this also undoes USE. */
  reset(): Promise<void> {
    return this.#connection.promise().changeUser({});
  }

  /** Streams rows and OK packets. A "fields" event gives the columns of each result, or none before an OK packet. */
  async start(statement: Statement, purpose: Purpose): Promise<Readable> {
    const text = statementText(statement, () => "?");
    const values = statement.values.map(parameterOf);
    this.#checkSize(text, values);
    const needsPreparing = purpose === "exact" || purpose === "bulk" || (purpose === "plain" && values.length > 0);
    const prepared = needsPreparing ? await this.#prepare(text, values.length) : undefined;
    if (this.#lost) throw this.#lost;
    const command =
      prepared?.execute(values) ??
      (values.length > 0 ? this.#connection.execute(text, values) : this.#connection.query(text));
    const stream = resultStream(command, this.#connection, purpose === "bulk" && prepared !== undefined);
    this.#failRunning = (error) => stream.destroy(error);
    command.on("end", () => {
      this.#failRunning = undefined;
    });
    prepared?.close();
    return stream;
  }

  async close(): Promise<void> {
    // After a loss the server may have restarted, and given the thread's id to someone else.
    const mustKill = this.#failRunning && !this.#lost;
    this.#lose(new Error("The connection was closed."));
    this.#connection.destroy();
    this.socket.destroy();
    if (!mustKill) return;
    // The server goes on with a statement until it has something to send.
    const killer = connect(this.#options);
    const kill = { sql: `kill ${Number(this.#connection.threadId)}`, timeout: KILL_TIMEOUT_MS };
    await new Promise((resolve) => killer.query(kill, resolve));
    killer.destroy();
  }

  #lose(error: Error): void {
    this.#lost ??= error;
    this.#failRunning?.(this.#lost);
  }

  #checkSize(text: string, values: unknown[]): void {
    let bytes = 0;
    for (const value of values) {
      bytes +=
        VALUE_OVERHEAD_BYTES + (typeof value === "string" || value instanceof Buffer ? Buffer.byteLength(value) : 0);
    }
    if (Math.max(bytes, Buffer.byteLength(text)) + VALUE_OVERHEAD_BYTES <= this.packetBytes) return;
    const message = `it is larger than the server's max_allowed_packet of ${this.packetBytes} bytes`;
    throw Object.assign(new Error(message), { errno: PACKET_TOO_LARGE });
  }

  /** `undefined` for a statement without values that cannot be prepared. */
  #prepare(text: string, valueCount: number): Promise<mysql.PrepareStatementInfo | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#lost) throw this.#lost;
      this.#failRunning = reject;
      this.#connection.prepare(text, (error, prepared) => {
        this.#failRunning = undefined;
        if (error) return error.errno === CANNOT_BE_PREPARED && valueCount === 0 ? resolve(undefined) : reject(error);
        const { parameterCount } = prepared as unknown as { parameterCount: number };
        if (parameterCount > valueCount) reject(new Error("? is not a placeholder here. Write :name"));
        else if (parameterCount < valueCount) reject(new Error("the server takes a :name for part of a string"));
        else resolve(prepared);
      });
    });
  }
}
