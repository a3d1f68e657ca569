// Runs real SQL and sync nodes against the database under test.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { Connection, ConnectionOptions } from "../../builtins/databases/connection.ts";
import { connection } from "../../builtins/databases/declare.ts";
import { withTransaction } from "../../builtins/databases/with-transaction.ts";
import type { SqlSettings } from "../../builtins/nodes/sql/declare.ts";
import type { SyncSettings } from "../../builtins/nodes/sync/declare.ts";
import type { NodeBuilder } from "../../definitions/declare/node-builder.ts";
import { task } from "../../definitions/declare/task.ts";
import { runTask, type TaskResult } from "../../simulation/run-task.ts";
import { defineNodeKind } from "../node-kind.ts";
import type { Session } from "../session.ts";
import { withEnv } from "./case.ts";

export type Row = Record<string, unknown>;
export type Result = TaskResult & { output: unknown };

export class Subject {
  readonly connection: Connection;
  readonly #folder: string;
  readonly #tables: string[] = [];

  /** Calls `check`, and then removes the tables and files that it made. */
  static async use(
    kind: ConnectionOptions["kind"],
    url: string,
    check: (subject: Subject) => Promise<void>,
  ): Promise<void> {
    const subject = new Subject(kind, await mkdtemp(join(tmpdir(), "tidegate-conformance-")));
    await withEnv({ [subject.connection.urlFrom]: url }, async () => {
      try {
        await check(subject);
      } finally {
        await rm(subject.#folder, { recursive: true });
      }
      for (const table of subject.#tables) succeeded(await subject.script(`drop table ${table}`));
    });
  }

  private constructor(kind: ConnectionOptions["kind"], folder: string) {
    this.connection = connection("subject", { kind, urlFrom: uniqueName("URL") });
    this.#folder = folder;
  }

  script(sql: string, more: Partial<Omit<SqlSettings, "file">> = {}, signal?: AbortSignal): Promise<Result> {
    return run((node) => node.sql("n", { connection: this.connection, ...more, sql }), signal);
  }

  sync(settings: SyncSettings, signal?: AbortSignal): Promise<Result> {
    return run((node) => node.sync("n", settings), signal);
  }

  /** Calls `use` with a session, as a package's kind of node would. */
  async withSession(use: (session: Session) => Promise<void>): Promise<void> {
    const kind = defineNodeKind({
      name: "session",
      options: z.object({}),
      load: async () => ({ run: (call) => withTransaction(this.connection, call, use) }),
    });
    succeeded(await run((node) => node.use(kind)("n", {})));
  }

  async table(columns: string): Promise<{ connection: Connection; table: string }> {
    const table = uniqueName("conformance");
    succeeded(await this.script(`create table ${table} (${columns})`));
    this.#tables.push(table);
    return { connection: this.connection, table };
  }

  async file(rows: Row[] = []): Promise<{ jsonLines: string }> {
    const jsonLines = join(this.#folder, `${uniqueName("rows")}.jsonl`);
    await writeFile(jsonLines, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    return { jsonLines };
  }

  /** A query's rows, as a SQL node gives them. */
  async rows(sql: string, values?: SqlSettings["values"]): Promise<Row[]> {
    return succeeded(await this.script(sql, { values, rows: true })) as Row[];
  }

  /** A query's rows, as a sync writes them to JSON Lines. */
  async exported(query: string): Promise<Row[]> {
    const file = await this.file();
    succeeded(await this.sync({ from: { connection: this.connection, query }, to: { ...file, mode: "replace" } }));
    const lines = (await readFile(file.jsonLines, "utf8")).split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}

export function succeeded({ status, nodes, output }: Result): unknown {
  assert.equal(status, "succeeded", `A node did not succeed: ${nodes.n?.reason}`);
  return output;
}

/** The node's reason. */
export function failed({ status, nodes }: Result): string {
  assert.equal(status, "failed", "A node that should have failed did not.");
  return nodes.n?.reason ?? "";
}

async function run(declare: (node: NodeBuilder) => unknown, signal?: AbortSignal): Promise<Result> {
  const handle = task("conformance", { nodes: (node) => void declare(node) });
  const result = (await runTask(handle, { period: "2027-03-01", signal })) as TaskResult;
  return { ...result, output: result.outputs.n };
}

function uniqueName(prefix: string): string {
  return `${prefix}_${randomUUID().slice(0, 8)}`;
}
