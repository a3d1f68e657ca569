import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import { compile } from "../definitions/compile/compile.ts";
import { type Connection, connection, task } from "../index.ts";
import { databaseConformance } from "../testing.ts";
import { attemptNode, connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startEmbeddedDatabase, startMariaDb } from "./support/servers.ts";

const databases = {} as Record<"postgres" | "mysql" | "embedded", Connection>;
let folder: string;

const SLOW = {
  postgres: {
    query: "select pg_sleep(600)",
    running: "select pid from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()",
  },
  mysql: {
    query: "select sleep(600)",
    running: "select id from information_schema.processlist where state = 'User sleep'",
  },
};

beforeAll(async () => {
  const [url, maria, embedded] = await Promise.all([createDatabase(), startMariaDb(), startEmbeddedDatabase()]);
  databases.postgres = connectionTo(url);
  databases.mysql = connectionTo(maria.url);
  databases.embedded = connectionTo(embedded.url);
  folder = await mkdtemp(join(tmpdir(), "sql-"));
  return () => Promise.all([maria.stop(), embedded.stop()]);
});
afterAll(() => rm(folder, { recursive: true }));

describe.each(["postgres", "mysql", "embedded"] as const)("%s", (kind) => {
  const isMysql = kind === "mysql";
  const cases = databaseConformance({
    kind: isMysql ? "mysql" : "postgres",
    url: () => process.env[databases[kind].urlFrom] ?? "",
    wrongUrl() {
      const url = new URL(process.env[databases[isMysql ? "mysql" : "postgres"].urlFrom] ?? "");
      return Object.assign(url, { username: "nobody", password: "hunter2%2Fhunter2" }).href;
    },
    types: {
      ...{ text: "text", integer: "integer", bigint: "bigint", decimal: "decimal(29, 9)", float: "double precision" },
      ...{ boolean: "boolean", date: "date", json: "json" },
      ...(isMysql ? { timestamp: "datetime(6)", binary: "blob" } : { timestamp: "timestamp", binary: "bytea" }),
    },
    slow: kind === "embedded" ? undefined : SLOW[kind],
  });
  for (const { name, run } of cases) test(name, run);

  test("a parameter arrives as text, whatever it holds", async () => {
    const note = "it's; touch marker \\' :period $1 ?";
    const { output } = await attemptNode(
      (node) =>
        node.sql("n", {
          connection: databases[kind],
          sql: `create table notes (day date, note text);
            insert into notes values (:period, :note); -- :not_a_value; really
            select day, note, ':x;' as kept from notes where note = :note`,
          values: ({ params }) => ({ note: params.note }),
          rows: true,
          transaction: kind !== "mysql",
        }),
      { params: { note } },
    );
    expect(output).toEqual([{ day: "2027-03-01", note, kept: ":x;" }]);
    expect(existsSync("marker")).toBe(false);
  });

  test("a script that fails, even on its output, changes nothing", async () => {
    const database = databases[kind];
    await query(database, "create table steps (id int)");
    const sql = "insert into steps values (1);\nselect * from missing";
    const broken = await attemptNode((node) => node.sql("n", { connection: database, sql }));
    expect(broken.error?.message).toMatch(/^line 2 of the SQL: .*missing/);
    const rows = z.object({ id: z.number().min(5) });
    const unfit = await attemptNode((node) =>
      node.sql("n", { connection: database, sql: "insert into steps values (1); select id from steps", rows }),
    );
    expect(unfit.error?.message).toContain("rows.0.id");
    expect(await query(database, "select * from steps")).toEqual([]);
  });

  test("a schema types the rows, and without rows the output is a count", async () => {
    const connection = databases[kind];
    await query(connection, "create table counted (id int)");
    const sql = "insert into counted values (1), (2)";
    expect((await attemptNode((node) => node.sql("n", { connection, sql }))).output).toEqual({ count: 2 });
    const { output } = await attemptNode((node) => {
      const rows = z.object({ n: z.number(), big: z.string() });
      const counted = node.sql("n", { connection, sql: "select count(*) n, 9007199254740993 big from counted", rows });
      node("use", {
        after: { counted },
        run: ({ input }) => void expectTypeOf(input.counted).toEqualTypeOf<z.infer<typeof rows>[]>(),
      });
    });
    expect(output).toEqual([{ n: 2, big: "9007199254740993" }]);
  });

  test("in (:list) and not in (:list) test each member", async () => {
    const connection = databases[kind];
    await query(connection, "create table shops (id bigint, code varchar(20), day date)");
    const codes = ["a", 'b,"c" \\ {}', "NULL"];
    const sql = `insert into shops values (1, :a, '2027-03-01'), (9007199254740992, :b, '2027-03-02'), (3, :c, null)`;
    await attemptNode((node) => node.sql("n", { connection, sql, values: { a: codes[0], b: codes[1], c: codes[2] } }));
    async function matching(condition: string, list: object) {
      const query = `select code from shops where ${condition} order by id`;
      const values = { list };
      const { output, error } = await attemptNode((node) =>
        node.sql("n", { connection, sql: query, values, rows: true }),
      );
      if (error) return error.message;
      const csv = join(folder, `${kind}.csv`);
      const synced = await sync({
        from: { connection, query },
        values,
        to: { csv, mode: "append", ifRepeated: "append" },
      });
      expect(synced.output).toMatchObject({ read: (output as object[]).length });
      return (output as { code: string }[]).map(({ code }) => codes.indexOf(code));
    }
    expect(await matching("code in (:list)", codes.slice(1))).toEqual([2, 1]);
    expect(await matching("code NOT /* in ( */ IN (( :list ))", new Set(codes.slice(1)))).toEqual([0]);
    expect(await matching("code in (:list)", [null, "a"])).toEqual([0]);
    expect(await matching("id in (:list) and id in(:list)", [1, 3n, 2n ** 53n + 1n])).toEqual([0, 2]);
    expect(await matching("id in (:list)", ["1", "9007199254740993"])).toEqual([0]);
    expect(await matching("day in (:list)", [new Date("2027-03-02")])).toEqual([1]);
    expect(await matching("day in (:list)", [])).toEqual([]);
    expect(await matching("day not in (:list)", [])).toEqual([0, 2, 1]);
    expect(await matching("id in (:list)", [...Array(50_000).keys()])).toEqual([0, 2]);
    expect(await matching("id not in (:list)", [1, null])).toContain("holds null");
    expect(await matching("id in (7, :list)", [1])).toContain("Write in (:list) with nothing else");
    expect(await matching("id in (:list)", [[1, 3]])).toContain("plain values");
  });

  test("nothing of a session is left for the next node", async () => {
    const [set, get] =
      kind === "mysql"
        ? ["set @left = 1; use mysql", "select @left is null and database() = 'test'"]
        : ["set search_path = nowhere", "select (current_schema() = 'public')::int"];
    await query(databases[kind], `create temporary table leftover (id int); ${set}`);
    expect(Number((await query(databases[kind], get))[0]?.[0])).toBe(1);
    await expect(query(databases[kind], "select * from leftover")).rejects.toThrow("leftover");
  });

  test("more nodes than connections take turns", async () => {
    const numbers = Array.from({ length: 20 }, (_, index) => index);
    const results = await Promise.all(numbers.map((n) => query(databases[kind], `select ${n} as n`)));
    expect(results.flat(2).map(Number)).toEqual(numbers);
  });

  test("too many rows are refused", async () => {
    const series = kind === "mysql" ? "seq_1_to_100001" : "generate_series(1, 100001)";
    await expect(query(databases[kind], `select * from ${series}`)).rejects.toThrow("more than 100000 rows");
  });
});

describe.each(["postgres", "mysql"] as const)("a running statement in %s", (kind) => {
  const { query: sql, running: sleepers } = SLOW[kind];
  const start = {
    sql: (signal: AbortSignal) =>
      attemptNode((node) => node.sql("n", { connection: databases[kind], sql }), { signal }),
    sync: (signal: AbortSignal) =>
      sync(
        { from: { connection: databases[kind], query: sql }, to: { csv: join(folder, "never.csv"), mode: "replace" } },
        { signal },
      ),
  };

  test.each(["sql", "sync"] as const)("is cancelled when a %s node is stopped", async (nodeKind) => {
    const controller = new AbortController();
    const running = start[nodeKind](controller.signal);
    await expect.poll(() => query(databases[kind], sleepers)).toHaveLength(1);
    controller.abort();
    const { status, services } = await running;
    expect([status, services.logs]).toEqual(["stopped", []]);
    await expect.poll(() => query(databases[kind], sleepers)).toHaveLength(0);
  });

  test.each(["sql", "sync"] as const)("fails a %s node when its connection is lost", async (nodeKind) => {
    const running = start[nodeKind](new AbortController().signal);
    await expect.poll(() => query(databases[kind], sleepers)).toHaveLength(1);
    const id = (await query(databases[kind], sleepers))[0]?.[0];
    await query(databases[kind], kind === "mysql" ? `kill ${id}` : `select pg_terminate_backend(${id})`);
    expect((await running).status).toBe("failed");
    expect(existsSync(join(folder, "never.csv"))).toBe(false);
  });
});

test("the period's bounds are in the task's zone, and values keep their types", async () => {
  const { output } = await attemptNode(
    (node) =>
      node.sql("n", {
        connection: databases.postgres,
        sql: `select :period_start::date as day, :period_end::timestamptz as ends, 2 = any(:ids) as listed,
          :doc::jsonb as doc, :bytes::bytea as bytes, :big::int8 as big, :nothing::text as nothing`,
        values: { ids: [1, 2], doc: { a: [1] }, bytes: Buffer.from([0, 255]), big: 2n ** 62n, nothing: null },
        rows: true,
      }),
    { timeZone: "Asia/Shanghai" },
  );
  expect(output).toEqual([
    {
      day: "2027-03-01",
      ends: "2027-03-02T00:00:00+08:00",
      listed: true,
      doc: { a: [1] },
      bytes: "\\x00ff",
      big: "4611686018427387904",
      nothing: null,
    },
  ]);
});

test("MySQL's columns have no zone, so outside UTC the script says which bounds it means", async () => {
  const attempt = (sql: string) =>
    attemptNode((node) => node.sql("n", { connection: databases.mysql, sql, rows: true }), {
      timeZone: "America/New_York",
      day: "2027-03-14",
    });
  expect((await attempt("select :period_start")).error?.message).toContain("Use :period_start_utc");
  expect((await attempt("select :period_end_utc utc, :period_end_local wall")).output).toEqual([
    { utc: "2027-03-15 04:00:00", wall: "2027-03-15 00:00:00" },
  ]);
});

test("in PostgreSQL the bounds in UTC hold for columns with and without a zone", async () => {
  const sql = `select :period_start_utc = timestamptz '2027-03-01 00:00+08' as zoned,
    :period_end_utc = timestamp '2027-03-01 16:00' as plain`;
  const { output } = await attemptNode((node) => node.sql("n", { connection: databases.postgres, sql, rows: true }), {
    timeZone: "Asia/Shanghai",
  });
  expect(output).toEqual([{ zoned: true, plain: true }]);
});

test("a file is the node's source, and may run outside a transaction", async () => {
  const file = join(folder, "tidy.sql");
  await writeFile(file, "\uFEFFvacuum;\r\ndo $$ begin raise notice 'tidy; done'; end $$;");
  const options = { connection: databases.postgres, file, transaction: false };
  const { manifest } = compile([task("t", { nodes: (node) => void node.sql("n", options) })]);
  expect(manifest.tasks[0]?.nodes[0]?.source).toContain("raise notice 'tidy; done'");
  expect(JSON.stringify(manifest)).not.toContain("postgres://");
  const { status, services } = await attemptNode((node) => node.sql("n", options));
  expect([status, services.logs]).toEqual(["succeeded", [{ level: "info", message: "tidy; done" }]]);
});

test.each([
  ["select :dya", ":dya has no value"],
  ["begin; select 1; commit", "begins and ends the transaction itself"],
  ["select 1;\nselect 'open", "line 2 of the SQL: the quote ' is never closed"],
])("check refuses %j", (sql, fault) => {
  const declared = task("t", { nodes: (node) => void node.sql("n", { connection: databases.postgres, sql }) });
  expect(() => compile([declared])).toThrow(fault);
});

test("check refuses a kind of database that it does not know", () => {
  for (const kind of ["sqlite", "constructor", { name: "sqlite" }]) {
    const unknown = connection("lake", { kind, urlFrom: "LAKE_URL" });
    const declared = task("t", { nodes: (node) => void node.sql("n", { connection: unknown, sql: "select 1" }) });
    expect(() => compile([declared])).toThrow("or a database made by defineDatabase()");
  }
});

test("a script outside a transaction is not repeated after a lost worker, unless it says so", () => {
  const settings = { connection: databases.postgres, sql: "vacuum", transaction: false };
  const nodes = (node) => [node.sql("a", settings), node.sql("b", { ...settings, idempotent: true })];
  const { manifest } = compile([task("t", { nodes: (node) => void nodes(node) })]);
  expect(manifest.tasks[0]?.nodes.map(({ idempotent }) => idempotent)).toEqual([false, true]);
});

test("a connection that fails is named, and its password is not", async () => {
  const url = new URL(process.env[databases.mysql.urlFrom] ?? "");
  url.password = "hunter2-hunter2";
  const attempt = await attemptNode((node) => node.sql("n", { connection: connectionTo(url.href), sql: "select 1" }));
  expect(attempt.error?.message).toMatch(/^The connection "warehouse" could not be opened: Access denied/);
  expect(JSON.stringify(attempt)).not.toContain("hunter2");
  await expect(query(connection("lake", { kind: "postgres", urlFrom: "UNSET_URL" }), "select 1")).rejects.toThrow(
    "UNSET_URL is not set",
  );
});

test("idle connections let the process exit", async () => {
  const script = `import { query } from "./test/support/data-nodes.ts";
    for (const database of ${JSON.stringify([databases.postgres, databases.mysql])}) await query(database, "select 1");
    console.log(process.getActiveResourcesInfo().filter((name) => /TCP|Timeout/.test(name)).length);`;
  const { stdout } = await execa(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);
  expect(stdout).toBe("0");
});
