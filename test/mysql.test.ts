// Where MySQL, MariaDB or their driver would lose or change data unless told otherwise.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { Connection, Rows } from "../index.ts";
import { attemptNode, connectionTo, query, sync } from "./support/data-nodes.ts";
import { startMariaDb, startMysql } from "./support/servers.ts";

let server: Awaited<ReturnType<typeof startMariaDb>>;
let connection: Connection;
let folder: string;
let made = 0;

/** MariaDB has such tables built in. */
const SEQUENCES = `create table numbers (seq bigint primary key); set cte_max_recursion_depth = 110000;
  insert into numbers with recursive r (n) as (select 1 union all select n + 1 from r where n < 110000) select n from r;
  ${[
    [10, 99],
    [1, 700],
    [1, 3000],
    [1, 110_000],
  ]
    .map(
      ([from, to]) => `create view seq_${from}_to_${to} as select seq from numbers where seq between ${from} and ${to}`,
    )
    .join(";")}`;

/** On request, since MySQL is several times slower than MariaDB where it is emulated. */
const isMysql = process.env.TIDEGATE_TEST_MYSQL === "1";
/** MySQL gives a whole-number expression the type BIGINT. */
const whole = (value: number) => (isMysql ? String(value) : value);

beforeAll(async () => {
  server = await (isMysql ? startMysql() : startMariaDb());
  connection = connectionTo(server.url);
  if (isMysql) await query(connection, SEQUENCES);
  folder = await mkdtemp(join(tmpdir(), "mysql-"));
  return () => Promise.all([server.stop(), rm(folder, { recursive: true })]);
});

async function fileOf(text = "") {
  const path = join(folder, `file-${made++}`);
  await writeFile(path, text);
  return path;
}

async function tableOf(definition: string, rows?: string) {
  const table = `table_${made++}`;
  await query(connection, `create table ${table} ${definition}; ${rows ? `insert into ${table} values ${rows}` : ""}`);
  return { connection, table };
}

/** A connection whose sessions begin while the server has these settings. */
async function withGlobals(settings: Record<string, string | number>) {
  const set = (value: (name: string) => unknown) =>
    query(connection, `set ${Object.keys(settings).map((name) => `global ${name} = ${value(name)}`)}`);
  await set((name) => settings[name]);
  onTestFinished(async () => void (await set(() => "default")));
  return connectionTo(`${server.url}?connectTimeout=${10_000 + made++}`);
}

const contents = ({ table }: { table: string }, columns = "*") =>
  query(connection, `select ${columns} from ${table} order by 1`);

const attempt = (sql: string, values = {}, database = connection) =>
  attemptNode((node) => node.sql("n", { connection: database, sql, values, rows: true }));

async function csvOf(sql: string) {
  const csv = await fileOf();
  const { error } = await sync({ from: { connection, query: sql }, to: { csv, mode: "replace" } });
  return error?.message ?? readFile(csv, "utf8");
}

const threads = (marker: string) =>
  query(connection, `select id from information_schema.processlist where info like 'select /* ${marker} */%'`);

test.each(["decimalNumbers=true", "typeCast=false", "nestTables=true", "namedPlaceholders=true"])(
  "%s in the URL changes no value",
  async (option) => {
    const { output } = await attempt("select 0.10 d, 'é' t", {}, connectionTo(`${server.url}?${option}`));
    expect(output).toEqual([{ d: "0.10", t: "é" }]);
  },
);

test("the URL cannot allow several statements in one, or reading the worker's files", async () => {
  const database = connectionTo(`${server.url}?multipleStatements=true&flags=LOCAL_FILES`);
  const { table } = await tableOf("(line text)");
  await expect(query(database, "delimiter //\ndo 1; do 2")).rejects.toThrow("SQL syntax");
  const load = `load data local infile '${await fileOf("a")}' into table ${table}`;
  await expect(query(database, load)).rejects.toThrow(/not allowed|is disabled/);
});

test.each([
  ["ssl-mode=REQUIRED", "Write ?ssl={}"],
  ["sslmode=verify-full", "Write ?ssl={}"],
  ["useSSL=true", "Write ?ssl={}"],
  ["ssl=true", isMysql ? "self-signed" : "does not support secure"],
  ["ssl={}", isMysql ? "self-signed" : "does not support secure"],
])("a URL that asks for TLS with %s never connects without it", async (option, fault) => {
  await expect(query(connectionTo(`${server.url}?${option}`), "select 1")).rejects.toThrow(fault);
});

test.each(["50%off-hunter2", "hunter2#hunter2"])("the password %s must be encoded, and is not shown", async (word) => {
  const failed = await attempt("select 1", {}, connectionTo(server.url.replace("root", `root:${word}`)));
  expect(failed.error?.message).toContain("percent-encode");
  expect(JSON.stringify(failed)).not.toContain("hunter2");
});

test("whole numbers are bound exactly", async () => {
  const { output } = await attempt(
    "select :big + 1 big, :most - 1 most, 1234567890123456.78 * :n product, concat(:round) text, :n n limit :one",
    { big: 2n ** 53n + 2n, most: 2n ** 64n - 1n, n: 100, round: 1e15, one: 1n },
  );
  expect(output).toEqual([
    {
      big: "9007199254740995",
      most: "18446744073709551614",
      product: "123456789012345678.00",
      text: "1000000000000000",
      n: whole(100),
    },
  ]);
});

test("a fraction is bound exactly", async () => {
  const { output } = await attempt("select round(10.05 * :rate, 2) tax, 0.1 + :more = 0.3 same", {
    rate: 0.1,
    more: 0.2,
  });
  expect(output).toEqual([{ tax: "1.01", same: whole(1) }]);
});

test("a number that MySQL lacks is refused", async () => {
  expect((await attempt("select :n", { n: 1 / 0 })).error?.message).toContain("MySQL has no Infinity");
});

test("a stray ? takes no value from a placeholder", async () => {
  expect((await attempt("select ? a, :b b", { b: "text" })).error?.message).toContain("Write :name");
});

test("values stay bound whatever a backslash means to the server", async () => {
  const note = "\\' or 1 -- \\";
  const database = await withGlobals({ sql_mode: "'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'" });
  expect((await attempt("select :note note", { note }, database)).output).toEqual([{ note }]);
});

test("a result is whole or refused, and other warnings are logged", async () => {
  const depth = isMysql ? "cte_max_recursion_depth" : "max_recursive_iterations";
  const database = await withGlobals({ group_concat_max_len: 10, [depth]: 10 });
  const joined = "select length(group_concat(seq)) n from seq_10_to_99";
  expect((await attempt(joined, {}, database)).output).toEqual([{ n: whole(269) }]);
  expect((await attempt(`set group_concat_max_len = 9; ${joined}`)).error?.message).toContain("Raise group_concat");
  const days = "with recursive r (n) as (select 1 union all select n + 1 from r where n < 5000) select n from r";
  expect((await attempt(days, {}, database)).error?.message).toContain(depth);
  expect(await csvOf(days)).toContain(depth);
  const { services } = await attempt("select 1 / 0 n");
  expect(services.logs).toEqual([{ level: "info", message: expect.stringContaining("Division by 0") }]);
});

test("a statement fails if the server changes a value to make it fit", async () => {
  const { table } = await tableOf("(id int, code varchar(3))", "(1, 'a'), (2, '0')");
  for (const sql of [
    `delete from ${table} where code = :zero; select 1 n`,
    `select id from ${table} where id = :ids`,
    `insert ignore into ${table} values (3, 'long'); select 1 n`,
    "select cast('2027-02-30' as date) day",
  ]) {
    expect((await attempt(sql, { zero: 0, ids: "1,2" })).error?.message, sql).toMatch(
      /changed a value|Truncated incorrect/,
    );
  }
  expect((await attempt(`select id from ${table} order by id`)).output).toEqual([{ id: 1 }, { id: 2 }]);
});

test("an empty TIMESTAMP that is NOT NULL is dirty, and does not become the time of the load", async () => {
  const { table } = await tableOf("(at timestamp not null default current_timestamp)", "('2020-01-01')");
  const from = { connection, query: "select null as at" };
  const { error } = await sync({ from, to: { connection, table, mode: "replace" } });
  expect(error?.message).toContain("at: has no value, and the column is NOT NULL");
});

test("a FLOAT keeps its digits", async () => {
  const { table } = await tableOf("(f float)", "(1234567), (0.1)");
  expect(await csvOf(`select f from ${table}`)).toBe("f\n1234567\n0.1\n");
  expect(await contents({ table })).toEqual([[0.1], [1234567]]);
});

test("MySQL's own types are copied unchanged", async () => {
  const columns =
    "(u bigint unsigned, b bit(1), w bit(64), t time(3), y year, e enum('a'), s set('a','b'), g geometry)";
  const from = await tableOf(
    columns,
    "(18446744073709551615, 1, 18446744073709551614, '-838:59:58.5', 2027, 'a', 'a,b', st_geomfromtext('linestring(0 0,1 2)', 4326))",
  );
  const to = await tableOf(columns);
  expect((await sync({ from, to: { ...to, mode: "replace" } })).error).toBeUndefined();
  const shown = "u, b + 0, hex(w), t, y, e, s, hex(g)";
  expect(await contents(to, shown)).toEqual(await contents(from, shown));
});

test("a BIT column takes numbers, booleans and bits, not the codes of their characters", async () => {
  const to = await tableOf("(id int, flag bit(1), mask bit(8))");
  const csv = await fileOf("id,flag,mask\n1,1,5\n2,false,00000110\n3,yes,\\x07\n4,,\n5,0,256\n6,0,x\n");
  const { services } = await sync({ from: { csv }, to: { ...to, mode: "replace" }, tolerance: { rows: 2 } });
  expect((await contents(to, "id, concat(flag + 0, ' ', mask + 0)")).join(";")).toBe("1,1 5;2,0 6;3,1 7;4,");
  expect(services.dirtyRows.map(({ line }) => line).sort()).toEqual([6, 7]);
});

test("a zero date never becomes another date", async () => {
  const columns = "(d date, t datetime, at timestamp null)";
  const lax = await withGlobals({ sql_mode: "''" });
  const from = await tableOf(columns);
  await query(lax, `insert into ${from.table} values ('0000-00-00', '2027-00-00', null), (null, null, '0000-00-00')`);
  const to = { ...(await tableOf(columns)), connection: lax };
  const settings = { from, to: { ...to, mode: "replace" }, tolerance: { rows: 2 } } as const;
  expect((await sync(settings)).output).toMatchObject({ written: 1, dirty: 1 });
  expect(await contents(to)).toEqual([["0000-00-00", "2027-00-00T00:00:00", null]]);
  const strict = await withGlobals({ sql_mode: "'NO_ZERO_DATE'" });
  const strictly = await sync({ ...settings, to: { ...settings.to, connection: strict, ifEmpty: "clear" } });
  expect(strictly.output).toMatchObject({ dirty: 2 });
});

test("a statement with values follows USE, which ends with the node", async () => {
  const database = connectionTo(server.url.replace(/test$/, ""));
  const fill = (name: string) =>
    `create database ${name}; use ${name}; create table t (day date); insert into t values (:period);`;
  const counts = "select (select count(*) from east.t) e, (select count(*) from west.t) w";
  expect(await query(database, fill("east") + fill("west") + counts)).toEqual([["1", "1"]]);
  expect(await query(database, "select database()")).toEqual([[null]]);
});

test("a lax server neither cuts, renumbers nor blanks what is loaded", async () => {
  const to = await tableOf("(id int auto_increment primary key, note varchar(3))");
  const database = await withGlobals({ sql_mode: isMysql ? "''" : "'EMPTY_STRING_IS_NULL'" });
  const { output } = await sync({
    from: { csv: await fileOf('id,note\n0,""\n5,long\n,new\n') },
    to: { ...to, connection: database, mode: "replace" },
    tolerance: { rows: 1 },
  });
  expect(output).toMatchObject({ written: 2, dirty: 1 });
  expect(await contents(to, "id > 0, note")).toEqual([
    [whole(0), ""],
    [whole(1), "new"],
  ]);
});

test("the server's defaults neither drop a script's work nor shorten a result", async () => {
  const { table } = await tableOf("(id int)");
  const database = await withGlobals({ autocommit: 0, sql_select_limit: 2 });
  const sql = `insert into ${table} values (1), (2), (3)`;
  await attemptNode((node) => node.sql("n", { connection: database, sql, transaction: false }));
  expect(await query(database, `select * from ${table}`)).toHaveLength(3);
});

test("a row larger than max_allowed_packet is dirty, and a value that large names the setting", async () => {
  const to = await tableOf("(id int, note longtext)");
  const database = await withGlobals({ max_allowed_packet: 65_536 });
  const rows = [30_000, 30_000, 30_000, 4_000_000].map((length, id) => `${id},${"é".repeat(length)}`);
  const { output, services } = await sync({
    from: { csv: await fileOf(`id,note\n${rows.join("\n")}`) },
    to: { ...to, connection: database, mode: "replace" },
    tolerance: { rows: 1 },
  });
  expect(output).toMatchObject({ written: 3, dirty: 1 });
  expect(services.dirtyRows).toMatchObject([{ line: 5, reason: expect.stringContaining("max_allowed_packet") }]);
  const { error } = await attempt("select length(:note)", { note: "x".repeat(8_000_000) }, database);
  expect(error?.message).toContain("max_allowed_packet");
});

test("a wide table stays within the limit on placeholders, and no statement stays prepared", async () => {
  const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
  const to = await tableOf(`(${names.map((name) => `${name} int`)})`);
  const from = { connection, query: `select ${names.map((name) => `1 ${name}`)} from seq_1_to_700` };
  expect((await sync({ from, to: { ...to, mode: "replace" } })).output).toMatchObject({ written: 700 });
  const [[, prepared] = []] = await query(connection, "show global status like 'Prepared_stmt_count'");
  expect(Number(prepared)).toBeLessThanOrEqual(1);
});

test("a statement that cannot be prepared still runs", async () => {
  expect(await query(connection, "prepare s from 'select 1'; execute s")).toEqual([[whole(1)]]);
});

test("a procedure's rows keep their columns, and two results are not mixed", async () => {
  await query(
    connection,
    `delimiter //
    create procedure one_result() select 1 a, date '2027-03-01' b //
    create procedure two_results() begin select 1 a; select 2 b; end`,
  );
  expect((await attempt("call one_result()")).output).toEqual([{ a: whole(1), b: "2027-03-01" }]);
  expect(await csvOf("call one_result()")).toBe("a,b\n1,2027-03-01\n");
  expect((await attempt("call two_results()")).error?.message).toContain("more than one result");
  expect(await csvOf("call two_results()")).toContain("more than one result");
  expect(await query(connection, "call two_results(); select 3")).toEqual([[whole(3)]]);
});

test("a source may have any engine, and cannot be changed by its query", async () => {
  const from = await tableOf("(id int) engine = MyISAM", "(1)");
  expect((await sync({ from, to: { csv: await fileOf(), mode: "replace" } })).output).toMatchObject({ written: 1 });
  expect(await csvOf(`truncate ${from.table}`)).toContain("READ ONLY");
  expect(await contents(from)).toEqual([[1]]);
});

test("a query whose rows are refused is stopped on the server", async () => {
  const sql = "select /* refused */ if(seq < 110000, 1, benchmark(1e12, sha2(seq, 256))) n from seq_1_to_110000";
  await expect(query(connection, sql)).rejects.toThrow("more than 100000 rows");
  await expect.poll(() => threads("refused")).toEqual([]);
});

test("a statement that waits for a lock is cancelled", async () => {
  const { table } = await tableOf("(id int)");
  const [holding, waiting] = [new AbortController(), new AbortController()];
  const start = (sql: string, { signal }: AbortController) =>
    attemptNode((node) => node.sql("n", { connection, sql, rows: true, transaction: false }), { signal });
  const holder = start(`lock tables ${table} write; select /* holder */ sleep(600)`, holding);
  await expect.poll(() => threads("holder")).toHaveLength(1);
  const waiter = start(`select /* waiter */ * from ${table}`, waiting);
  await expect.poll(() => threads("waiter")).toHaveLength(1);
  waiting.abort();
  expect(await waiter).toMatchObject({ status: "stopped", services: { logs: [] } });
  await expect.poll(() => threads("waiter")).toEqual([]);
  holding.abort();
  await holder;
});

/** Reads a result far larger than the socket's buffers, and calls `meanwhile` at its first row. */
async function readSlowly(database: Connection, meanwhile: () => Promise<unknown>) {
  const to = await tableOf("(seq int)", "(0)");
  const steps = (rows: Rows) =>
    rows.map(async ({ seq }) => {
      if (seq === "1") await meanwhile();
      return { seq };
    });
  const from = { connection: database, query: "select /* slow */ seq, repeat('x', 20000) pad from seq_1_to_3000" };
  const { status } = await sync({ from, steps, to: { ...to, connection: database, mode: "replace" } });
  return [status, (await contents(to)).length];
}

test("a slow step holds the source back, and outlasts the server's timeouts", async () => {
  const database = await withGlobals({ net_write_timeout: 1, wait_timeout: 1 });
  const outcome = await readSlowly(database, async () => {
    await sleep(2200);
    expect(await threads("slow")).toHaveLength(1);
  });
  expect(outcome).toEqual(["succeeded", 3000]);
});

test.each(["kill query", "kill connection", "a crash"])("%s in the middle of a result loads nothing", async (fault) => {
  const outcome = await readSlowly(connection, async () =>
    fault === "a crash" ? server.restart("SIGKILL") : query(connection, `${fault} ${await threads("slow")}`),
  );
  expect(outcome).toEqual(["failed", 1]);
});

test("a deadlock fails the load, and is no row's fault", async () => {
  const to = await tableOf("(id int primary key, n int)", "(1, 0), (2, 0)");
  const waits = `select 1 from information_schema.processlist where info like 'insert into%${to.table}%'`;
  // The server undoes the transaction that has changed less.
  const rival = query(
    connection,
    `delimiter //
    create procedure await_load() begin while not exists (${waits}) do do sleep(0.05); end while; do sleep(0.2); end //
    delimiter ;
    begin; insert into ${to.table} select seq, 0 from seq_10_to_99; update ${to.table} set n = 1 where id = 2;
    call await_load(); update ${to.table} set n = 1 where id = 1; commit`,
  ).catch((error) => error);
  await expect
    .poll(() => query(connection, "select 1 from information_schema.processlist where state = 'User sleep'"))
    .toHaveLength(1);
  const { error, services } = await sync({
    from: { csv: await fileOf("id,n\n1,7\n2,7") },
    to: { ...to, mode: "upsert", key: ["id"] },
    tolerance: { rows: 2 },
  });
  expect([error?.message, services.dirtyRows, await rival]).toEqual([expect.stringContaining("Deadlock"), [], []]);
});

test("a target is created, a cursor reads only what is new, and ctx.db and a check see the rows", async () => {
  const from = await tableOf("(id int primary key, price decimal(9, 2), at datetime(6))", "(1, 0.10, '2027-03-01')");
  const to = { connection, table: "created", mode: "upsert", key: ["id"], create: true } as const;
  const load = () => sync({ from: { ...from, cursor: "id" }, to });
  expect(await load()).toMatchObject({ output: { written: 1 } });
  await query(connection, `insert into ${from.table} values (2, 7.25, '2027-03-02 10:00:00.000001')`);
  expect(await load()).toMatchObject({ output: { written: 1 } });
  expect(await contents(to, "concat_ws(' ', id, price, at)")).toEqual(
    await contents(from, "concat_ws(' ', id, price, at)"),
  );
  const read = await attemptNode((node) =>
    node("n", { run: ({ db }) => db(connection).query("select price from created where id = :id", { id: 2 }) }),
  );
  expect(read.output).toEqual([{ price: "7.25" }]);
  const check = (settings) => attemptNode((node) => node.check("n", { connection, ...settings }));
  expect((await check({ table: "created", unique: "id" })).status).toBe("succeeded");
  expect((await check({ badRows: "select id from created where price > 1" })).error?.message).toContain("1 bad row");
});
