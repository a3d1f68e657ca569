// A script or a load commits as a whole and once, whatever is lost on the way.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { memoryServices } from "../activities/nodes/memory-services.ts";
import { compile } from "../definitions/compile/compile.ts";
import { defineNodeKind } from "../extend.ts";
import { type Connection, type Rows, task, withTransaction } from "../index.ts";
import { attemptNode, type Circumstances, connectionTo, query, sync } from "./support/data-nodes.ts";
import { startLossyProxy } from "./support/lossy-proxy.ts";
import { createDatabase, startMariaDb } from "./support/servers.ts";

type Kind = "postgres" | "mysql";
const urls = {} as Record<Kind, string>;
const databases = {} as Record<Kind, Connection>;
let made = 0;

beforeAll(async () => {
  const [url, maria] = await Promise.all([createDatabase(), startMariaDb()]);
  Object.assign(urls, { postgres: url, mysql: maria.url });
  Object.assign(databases, { postgres: connectionTo(url), mysql: connectionTo(maria.url) });
  return () => maria.stop();
});

async function tableIn(kind: Kind, columns = "id int") {
  const table = `table_${made++}`;
  await query(databases[kind], `create table ${table} (${columns})`);
  return { table, ids: async () => (await query(databases[kind], `select id from ${table} order by 1`)).flat() };
}

const script = (connection: Connection, sql: string, options = {}, circumstances?: Circumstances) =>
  attemptNode((node) => node.sql("n", { connection, sql, ...options }), circumstances);

async function proxyTo(kind: Kind) {
  const proxy = await startLossyProxy(urls[kind]);
  onTestFinished(proxy.close);
  return { ...proxy, connection: connectionTo(proxy.url) };
}

const UNKNOWN = { status: "failed", retry: false, error: { message: expect.stringMatching(/^Outcome unknown/) } };

describe.each(["postgres", "mysql"] as const)("%s", (kind) => {
  test.each(kind === "mysql" ? ["begin", "set autocommit = 0"] : ["begin"])(
    "a script that opens a transaction with %s must end it",
    async (begin) => {
      const { table, ids } = await tableIn(kind);
      const sql = `${begin}; insert into ${table} values (1)`;
      const open = await script(databases[kind], sql, { transaction: false });
      expect([open.error?.message, await ids()]).toEqual([expect.stringContaining("End the script with COMMIT"), []]);
      const ended = await script(databases[kind], `${sql}; commit`, { transaction: false });
      expect([ended.status, await ids()]).toEqual(["succeeded", [1]]);
    },
  );

  test.each(["script", "load"])("a %s whose COMMIT gets no answer is not applied twice", async (node) => {
    const { table, ids } = await tableIn(kind);
    const { connection, loseCommit, hangUp } = await proxyTo(kind);
    const from = { connection: databases[kind], query: "select 1 as id" };
    const attempt = () =>
      node === "script"
        ? script(connection, `insert into ${table} values (1)`)
        : sync({ from, to: { connection, table, mode: "replace" } });

    loseCommit("request");
    const lostRequest = {
      status: "failed",
      retry: undefined,
      error: { message: expect.stringContaining("nothing was") },
    };
    expect(await attempt()).toMatchObject(kind === "mysql" ? UNKNOWN : lostRequest);
    expect(await ids()).toEqual([]);
    // MySQL's server still waits for that COMMIT, with its locks held.
    if (kind === "mysql") hangUp();

    loseCommit("answer");
    expect(await attempt()).toMatchObject(kind === "mysql" ? UNKNOWN : { status: "succeeded" });
    expect(await ids()).toEqual([1]);
  });

  test("a script that commits by itself is not tried again after a lost answer, and one that only reads is", async () => {
    const { table } = await tableIn(kind);
    const { connection, loseCommit } = await proxyTo(kind);
    loseCommit("answer");
    const sql = `begin; insert into ${table} values (1); commit`;
    expect(await script(connection, sql, { transaction: false })).toMatchObject(UNKNOWN);
    loseCommit("answer");
    expect(await script(connection, `select * from ${table}`)).toMatchObject({ status: "failed", retry: undefined });
  });

  test("a script is not repeated when its worker is lost just after the commit", async () => {
    const { table, ids } = await tableIn(kind);
    const run = { idempotencyKey: randomUUID(), services: memoryServices() };
    const sql = `insert into ${table} values (1)`;
    await script(databases[kind], sql, {}, run);
    const again = await script(databases[kind], sql, {}, { ...run, lease: 2 });
    expect(again).toMatchObject(kind === "mysql" ? UNKNOWN : { status: "succeeded", output: { count: 1 } });
    expect(await ids()).toEqual([1]);
  });

  test("a worker that has lost its node does not commit", async () => {
    const { table, ids } = await tableIn(kind);
    const services = { ...memoryServices(), finishItem: async () => {} };
    const { error } = await script(databases[kind], `insert into ${table} values (1)`, {}, { services });
    expect([error?.message, await ids()]).toEqual([expect.stringContaining("another worker"), []]);
  });

  test("a frozen worker's locks do not hold up its successor, and other nodes are left alone", async () => {
    const connection = databases[kind];
    async function frozenLoad(idempotencyKey: string) {
      const { table, ids } = await tableIn(kind, "id int primary key");
      const settings = {
        from: { connection, query: "select 1 as id" },
        to: { connection, table, mode: "replace" },
      } as const;
      let wake: ((row: { id: number }) => void) | undefined;
      const steps = (rows: Rows) => rows.map(() => new Promise<{ id: number }>((resolve) => (wake = resolve)));
      const attempt = sync({ ...settings, steps }, { idempotencyKey });
      await expect.poll(() => wake).toBeDefined();
      const thaw = () => {
        wake?.({ id: 2 });
        return attempt;
      };
      return { settings, ids, thaw };
    }
    const idempotencyKey = randomUUID();
    const [frozen, bystander] = [await frozenLoad(idempotencyKey), await frozenLoad(randomUUID())];
    const successor = await sync(frozen.settings, { idempotencyKey, lease: 2 });
    expect(successor.status).toBe("succeeded");
    expect(successor.services.logs[0]?.message).toContain("A lost worker still had a session");
    expect([(await frozen.thaw()).status, await frozen.ids()]).toEqual(["failed", [1]]);
    expect([(await bystander.thaw()).status, await bystander.ids()]).toEqual(["succeeded", [2]]);
  });

  test("the server gives up on a silent worker after two minutes", async () => {
    const sql =
      kind === "mysql" ? "select concat(@@wait_timeout div 60, 'min')" : "show idle_in_transaction_session_timeout";
    expect(await query(databases[kind], sql)).toEqual([["2min"]]);
  });
});

test("a slow step is not taken for a frozen worker in PostgreSQL", async () => {
  const { table, ids } = await tableIn("postgres");
  const connection = connectionTo(`${urls.postgres}?idle_in_transaction_session_timeout=1000`);
  const { error } = await sync({
    from: { connection, query: "select 1 as id" },
    steps: (rows) => rows.map((row) => sleep(1500, row)),
    to: { connection, table, mode: "replace" },
  });
  expect([error, await ids()]).toEqual([undefined, [1]]);
});

test("a slow step is not taken for a frozen worker in MySQL", async () => {
  const { table } = await tableIn("mysql");
  const connection = databases.mysql;
  const pings = async () => Number((await query(connection, "show global status like 'Com_admin_commands'"))[0]?.[1]);
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const waitLong = async () => {
    const before = await pings();
    vi.advanceTimersByTime(30_000 * 20);
    await expect.poll(pings).toBeGreaterThanOrEqual(before + 20);
    return { id: (await pings()) - before };
  };
  const to = { connection, table, mode: "replace" } as const;
  await sync({ from: { connection, query: "select 1 as id" }, steps: (rows) => rows.map(waitLong), to });
  expect((await query(connection, `select id from ${table}`))[0]?.[0]).toBeGreaterThanOrEqual(20);
});

test("a COMMIT that PostgreSQL refuses may be tried again", async () => {
  const { table, ids } = await tableIn("postgres", "id int unique deferrable initially deferred");
  const run = { idempotencyKey: randomUUID(), services: memoryServices() };
  const refused = await script(databases.postgres, `insert into ${table} values (1), (1)`, {}, run);
  expect(refused).toMatchObject({ retry: undefined, error: { message: expect.stringContaining("duplicate key") } });
  await script(databases.postgres, `insert into ${table} values (1)`, {}, { ...run, lease: 2 });
  expect(await ids()).toEqual([1]);
});

describe("a MySQL statement that commits by itself", () => {
  const check = (sql: string, transaction?: boolean) => () =>
    compile([task("t", { nodes: (node) => void node.sql("n", { connection: databases.mysql, sql, transaction }) })]);

  test.each([
    ...["TRUNCATE t", "analyze table t", "ANALYZE LOCAL TABLE t", "create table u (a int)", "drop view if exists v"],
    ...[
      "create or replace view v as select 1",
      "alter table t add b int",
      "rename table t to u",
      "lock tables t write",
    ],
    ...["optimize table t", "check table t", "repair table t", "flush tables", "grant select on t to u"],
    ...["set @a = 1, autocommit = 1", "load index into cache t", "/* tidy */ truncate table t"],
  ])("is refused beside another, unless transaction is false: %s", (sql) => {
    expect(check(`delete from t;\n${sql}`)).toThrow(/line 2 of the SQL: \w+ commits by itself.*transaction: false/);
    expect(check(`delete from t;\n${sql}`, false)).not.toThrow();
  });

  test("may stand alone, and temporary tables commit nothing", async () => {
    const { table, ids } = await tableIn("mysql");
    expect((await script(databases.mysql, `truncate ${table}`)).status).toBe("succeeded");
    const sql = `insert into ${table} values (1); create temporary table a (id int); drop temporary table a; select nothing`;
    expect([(await script(databases.mysql, sql)).error?.message, await ids()]).toEqual([
      expect.stringContaining("nothing"),
      [],
    ]);
  });

  test("is stopped inside a procedure, dynamic SQL or a comment that runs, before it commits", async () => {
    const { table, ids } = await tableIn("mysql");
    const connection = databases.mysql;
    await query(
      connection,
      `create procedure tidy() truncate ${table}; create procedure fill() insert into ${table} values (2)`,
    );
    for (const hidden of ["call tidy()", `execute immediate 'truncate ${table}'`, `/*! analyze table ${table} */`]) {
      const { error } = await script(connection, `insert into ${table} values (1); ${hidden}`);
      expect([error?.message, await ids()]).toEqual([expect.stringContaining("transaction: false"), []]);
    }
    await script(connection, `insert into ${table} values (1); call fill()`);
    expect(await ids()).toEqual([1, 2]);
  });
});

test("a package's transaction in MySQL cannot be committed half-way by a statement", async () => {
  const { table, ids } = await tableIn("mysql");
  const attempt = (...statements: string[]) => {
    const run = (call) =>
      withTransaction(databases.mysql, call, async (session) => {
        for (const statement of statements) await session.run(statement);
      });
    const kind = defineNodeKind({ name: "statements", options: z.object({}), load: async () => ({ run }) });
    return attemptNode((node) => node.use(kind)("n", {}));
  };
  const refused = await attempt(`insert into ${table} values (1)`, `analyze table ${table}`);
  expect([refused.error?.message, await ids()]).toEqual([expect.stringContaining("a statement that commits"), []]);
  expect([(await attempt(`insert into ${table} values (2)`)).status, await ids()]).toEqual(["succeeded", [2]]);
});
