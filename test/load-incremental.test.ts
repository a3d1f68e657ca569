// Cursors, tables that a load creates or widens, and `context.db`, on real servers.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { duckdb } from "../builtins/databases/duckdb/database.ts";
import { openSession } from "../builtins/databases/pool.ts";
import { attemptNode, connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startMariaDb } from "./support/servers.ts";

const databases = {};
let made = 0;

beforeAll(async () => {
  const [url, maria] = await Promise.all([createDatabase(), startMariaDb()]);
  Object.assign(databases, { postgres: connectionTo(url), mysql: connectionTo(maria.url) });
  return () => maria.stop();
});

const contents = ({ connection, table }, columns = "*") =>
  query(connection, `select ${columns} from ${table} order by 1`);
const ids = async (end) => (await contents(end, "id")).flat().map(Number);
const insert = ({ connection, table }, rows) => query(connection, `insert into ${table} values ${rows}`);
const outputOf = async (...given) => {
  const { output, error } = await sync(...given);
  return output ?? error?.message;
};

describe.each(["postgres", "mysql"])("in %s", (kind) => {
  const missingTable = () => ({ connection: databases[kind], table: `table_${made++}` });
  async function tableOf(columns, rows?) {
    const end = missingTable();
    await query(end.connection, `create table ${end.table} (${columns})`);
    if (rows) await insert(end, rows);
    return end;
  }
  const columns = `id int primary key, at ${kind === "mysql" ? "timestamp(6) null" : "timestamptz"}`;

  test("a cursor reads what is new, and finds a row whose transaction stayed open for days", async () => {
    const source = await tableOf(columns, "(1, '2026-01-01 00:00'), (2, '2026-02-01 00:00:00.000001')");
    const to = { ...(await tableOf(columns)), mode: "append" };
    const load = () => sync({ from: { ...source, cursor: "at" }, to });
    expect((await load()).output).toMatchObject({ read: 2, mark: "2026-02-01T00:00:00.000001Z" });
    const slow = await openSession(source.connection);
    try {
      await slow.begin({ timeZone: "UTC", transaction: true });
      await slow.run(`insert into ${source.table} values (3, '2026-02-02 00:00')`);
      await insert(source, "(4, '2026-02-09 00:00'), (5, null)");
      expect((await load()).output).toMatchObject({ read: 2 });
      await slow.run("commit");
    } finally {
      await slow.close();
    }
    const late = await load();
    expect(late.output).toMatchObject({ read: 1, mark: "2026-02-09T00:00:00Z" });
    expect(late.services.logs[0].message).toContain("Reading from 2026-01-31T23:00:00.000001Z");
    expect((await load()).output).toMatchObject({ read: 0 });
    expect(await ids(to)).toEqual([1, 2, 3, 4, 5]);
  });

  test("the mark moves with the commit, never back, and is each partition's own", async () => {
    const source = await tableOf(columns, "(1, '2026-01-01 00:00'), (2, '2026-03-01 10:00')");
    const to = { ...(await tableOf(columns)), mode: "upsert", key: ["id"] };
    const from = { ...source, where: "at < :period_end", cursor: { column: "at", reset: ({ params }) => params.full } };
    const marks = `select mark from tidegate_cursors where target = '${to.table}'`;
    const steps = (rows) => rows.schema(z.object({ id: z.int().max(1), at: z.string() }));
    expect(await outputOf({ from, to, steps })).toContain("dirty");
    expect(await outputOf({ from, to }, { aside: true })).toMatchObject({ read: 2 });
    expect(await query(to.connection, marks)).toEqual([]);
    expect(await outputOf({ from, to })).toMatchObject({ read: 2 });
    expect(await outputOf({ from, to }, { day: "2026-01-01" })).toMatchObject({ read: 0 });
    expect(await query(to.connection, marks)).toEqual([["2026-03-01T10:00:00Z"]]);
    expect(await outputOf({ from, to })).toMatchObject({ read: 0 });
    expect(await outputOf({ from, to }, { partitionKey: "region=eu" })).toMatchObject({ read: 2 });
    expect(await outputOf({ from, to }, { params: { full: true } })).toMatchObject({ read: 2 });
    await query(to.connection, `delete from tidegate_cursors where target = '${to.table}'`);
    expect(await outputOf({ from, to })).toMatchObject({ read: 2 });
  });

  test("appends at once add each row once, and a dropped table is loaded afresh", async () => {
    const source = await tableOf("id int primary key, status text", "(1, 'new'), (2, 'new')");
    const settings = { from: { ...source, cursor: "id" }, to: { ...missingTable(), mode: "append", create: true } };
    const outputs = await Promise.all([1, 2, 3].map(() => outputOf(settings)));
    expect(outputs.map((output) => output.read ?? output).sort()).toEqual([0, 0, 2]);
    await query(source.connection, `update ${source.table} set status = 'paid'`);
    expect(await outputOf(settings)).toMatchObject({ read: 0 });
    const from = { ...source, cursor: { column: "id", reset: () => true } };
    expect(await outputOf({ ...settings, from })).toContain("every row would be appended again");
    expect(await outputOf(settings, { aside: true })).toContain("without --aside");
    await query(source.connection, `delete from tidegate_cursors where target = '${settings.to.table}'`);
    expect(await outputOf(settings)).toContain("has no mark and the target has rows");
    expect(await outputOf(settings, { partitionKey: "region=eu" })).toMatchObject({ read: 2 });
    const sharing = { ...source, cursor: { column: "id", sharesTarget: true } };
    expect(await outputOf({ ...settings, from: sharing })).toMatchObject({ read: 2 });
    await query(source.connection, `drop table ${settings.to.table}`);
    expect(await outputOf(settings)).toMatchObject({ read: 2 });
  });

  test("a cursor keeps a query's order, and refuses its limit", async () => {
    const log = await tableOf("seq int, id int", "(1, 1)");
    const to = { ...(await tableOf("seq int, id int primary key")), mode: "upsert", key: ["id"] };
    const select = `select * from ${log.table} l where id in (select id from ${log.table} order by id) order by l.seq -- why`;
    const from = { connection: log.connection, query: select, cursor: "seq" };
    await sync({ from, to });
    await insert(log, "(3, 1), (2, 1)");
    await sync({ from, to });
    expect(await contents(to)).toEqual([[3, 1]]);
    expect(await outputOf({ from: { ...from, query: `${select}\nlimit 5` }, to })).toContain("has a LIMIT");
  });

  test("write keeps its mark in a database, and only once it has taken every row", async () => {
    const source = await tableOf("id int", "(1), (2)");
    const from = { ...source, cursor: { column: "id", keptIn: source.connection } };
    expect(await outputOf({ from, to: { write: () => Promise.reject(new Error("no")) } })).toContain("no");
    expect(await outputOf({ from, to: { write() {} } })).toMatchObject({ written: 2, mark: "2" });
    expect(await outputOf({ from, to: { write() {} } })).toMatchObject({ written: 0 });
  });

  test.each(["postgres", "mysql"])("create keeps every value that comes from %s", async (other) => {
    const [connection, table] = [databases[other], `table_${made++}`];
    const [time, bytes, big, hex] =
      other === "mysql"
        ? ["datetime(6)", "blob", "bigint unsigned", "x'00ff'"]
        : ["timestamp", "bytea", "numeric(20)", "'\\x00ff'"];
    const types = `code varchar(9), n int, big ${big}, price decimal(30, 10), ratio double precision, at ${time}, day date, data ${bytes}`;
    const values = `-2147483648, 18446744073709551615, 12345678901234567890.0123456789, 0.1, '1901-01-01 00:00:00.000001', '2027-03-01', ${hex}`;
    await query(connection, `create table ${table} (${types}); insert into ${table} values ('a', ${values})`);
    const to = { ...missingTable(), mode: "upsert", key: ["code"], create: true };
    expect(await outputOf({ from: { connection, table }, to })).toMatchObject({ written: 1 });
    const asText = async (end) => (await contents(end)).map((row) => row.map(String));
    expect(await asText(to)).toEqual(await asText({ connection, table }));
    await sync({
      from: { rows: () => [{ code: "A" }, { code: "a " }] },
      to: { ...to, leftOut: types.match(/(?<=, )[a-z]+/g) },
    });
    expect(await contents(to, "code")).toHaveLength(3);
  });

  test("create takes types from the row schema, and a name stays a name", async () => {
    const { connection } = missingTable();
    const odd = `a"b\`c ?:x; drop table t --${made++}`;
    const to = { connection, table: ({ period }) => `${odd}${period.key}`, mode: "replace", create: true };
    const row = { id: 2 ** 40, [odd]: "x", ok: true, day: "2027-03-01", tags: ["a"], note: null };
    const from = { rows: () => [row] };
    const shape = {
      id: z.int(),
      [odd]: z.enum(["x"]),
      ok: z.boolean(),
      day: z.iso.date(),
      tags: z.array(z.string()),
      note: z.string().nullish(),
    };
    const withSchema = (fields) => (rows) => rows.schema(z.object(fields));
    expect(await outputOf({ from, to })).toContain("End the steps with a schema");
    expect(await outputOf({ from, to, steps: withSchema({ id: z.int().transform(String) }) })).toContain(
      'what type "id" has',
    );
    expect(await outputOf({ from, to, steps: withSchema(shape) })).toMatchObject({ written: 1 });
    const back = [];
    await sync({ from: { connection, table: to.table }, to: { write: (rows) => back.push(...rows) } });
    expect(back).toEqual([{ ...row, id: String(row.id), ok: kind === "mysql" ? 1 : true }]);
    expect(await outputOf({ from, to: { ...to, table: () => "x".repeat(64) } })).toContain("1 to 63 bytes");
    expect(await outputOf({ from, to: { ...to, table: () => undefined } })).toContain("table gave undefined");
  });

  test("a new column fails, is ignored or is added", async () => {
    const from = await tableOf("id int, price decimal(8, 3)", "(1, 1.125)");
    const to = { ...(await tableOf("id int")), mode: "replace" };
    expect(await outputOf({ from, to })).toContain('has no column "price"');
    await sync({ from, to: { ...to, newColumns: "ignore" } });
    expect(await contents(to)).toEqual([[1]]);
    await sync({ from, to: { ...to, newColumns: "add" } });
    expect(await contents(to)).toEqual([[1, "1.125"]]);
  });

  const withDb = (use, circumstances?) =>
    attemptNode((node) => node("n", { run: (context) => use(context.db(databases[kind]), context) }), circumstances);

  test("db binds values, and a transaction commits as a whole or not at all", async () => {
    const end = await tableOf("id int primary key, name text");
    const add = `insert into ${end.table} values (:id, :name)`;
    const { output, error } = await withDb(async (db) => {
      await db.transaction((tx) => Promise.all([1, 2].map((id) => tx.execute(add, { id, name: "'; --" }))));
      const swallowing = async (tx) => {
        await tx.execute(add, { id: 3, name: null });
        await tx.execute(add, { id: 1, name: null }).catch(() => undefined);
      };
      const fault = await db.transaction(swallowing).catch(({ message }) => message);
      const leaked = await db.transaction(async (tx) => ({ tx }));
      const late = await leaked.tx.query("select 1").catch(({ message }) => message);
      return { fault, late, rows: await db.query(`select * from ${end.table} where id in (:ids)`, { ids: [2, 3] }) };
    });
    expect(error).toBeUndefined();
    expect(output).toEqual({
      fault: expect.stringContaining("is undone"),
      late: expect.stringContaining("has ended"),
      rows: [{ id: 2, name: "'; --" }],
    });
  });

  test("stopping a node cancels its statement, and undoes its transaction", async () => {
    const end = await tableOf("id int");
    const stop = new AbortController();
    const [sleep, sessions] =
      kind === "mysql"
        ? ["sleep(600)", "information_schema.processlist where info"]
        : ["pg_sleep(600)", "pg_stat_activity where query"];
    const sleeping = () => query(end.connection, `select 1 from ${sessions} like 'select ${sleep} as ${end.table}%'`);
    const sql = `insert into ${end.table} values (1); select ${sleep} as ${end.table}`;
    const attempt = withDb((db) => db.transaction((tx) => tx.query(sql)), { signal: stop.signal });
    await expect.poll(sleeping).toHaveLength(1);
    stop.abort();
    expect((await attempt).status).toBe("stopped");
    await expect.poll(sleeping).toEqual([]);
    expect(await ids(end)).toEqual([]);
  });

  test("a sync's rows may query the connection that it loads, and an error hides the URL", async () => {
    const to = { ...(await tableOf("id int")), mode: "append" };
    const connection = { ...to.connection, urlFrom: `${to.connection.urlFrom}_ONE`, concurrency: 1 };
    // Another URL has another pool, with its own limit.
    const url = `${process.env[to.connection.urlFrom]}?${kind === "mysql" ? "connectTimeout=30000" : "connect_timeout=30"}`;
    process.env[connection.urlFrom] = url;
    const rows = ({ db }) => db(connection).query("select 7 as id");
    expect(await outputOf({ from: { rows }, to: { ...to, connection } })).toMatchObject({ written: 1 });
    const { error } = await withDb((_db, { db }) =>
      db(connection)
        .query("select 1")
        .then(() => Promise.reject(new Error(url))),
    );
    expect(error?.message).not.toContain(url);
  });
});

test.each([
  ["varchar(700)", "'x'", 699, ["code", "day"]],
  ["varchar(800)", "'😀'", 799, []],
  ["text", "'x'", 70_000, []],
  ["bytea", "'x'", 70_000, []],
])("in MySQL a created key holds all of a %s", async (type, letter, length, primaryKey) => {
  const [from, to] = [databases.postgres, databases.mysql].map((connection) => ({
    connection,
    table: `table_${made++}`,
  }));
  await query(
    from.connection,
    `create table ${from.table} as select (repeat(${letter}, ${length}) || last)::${type} as code, date '2027-03-01' as day, 1 as n
      from unnest(array['a', 'A']) as last`,
  );
  const upsert = { mode: "upsert", key: ["code", "day"], create: true };
  await sync({ from, to: { ...to, ...upsert } });
  await query(from.connection, `update ${from.table} set n = 2`);
  expect(await outputOf({ from, to: { ...to, ...upsert } })).toMatchObject({ written: 2 });
  const copy = { ...to, table: `table_${made++}` };
  expect(await outputOf({ from: to, to: { ...copy, ...upsert } })).toMatchObject({ written: 2 });
  for (const end of [to, copy]) {
    const rows = await contents(end, "char_length(code), n");
    expect(rows.flat().map(Number)).toEqual([length + 1, 2, length + 1, 2]);
    const index = await query(end.connection, `show index from ${end.table} where key_name = 'PRIMARY'`);
    expect(index.map((row) => row[4])).toEqual(primaryKey);
  }
});

test("in PostgreSQL a copy keeps its own types, and a failed load leaves no table or column", async () => {
  const connection = databases.postgres;
  const select = "select gen_random_uuid() as id, array[1] as list, '1 day'::interval as span, 1.5 as amount";
  const to = { connection, table: "made", mode: "replace", create: true, newColumns: "add" };
  const types = async () =>
    (
      await query(
        connection,
        "select udt_name from information_schema.columns where table_name = 'made' order by ordinal_position",
      )
    ).flat();
  const failing = { connection, query: `${select}, 1 / (random() * 0)::int as extra` };
  expect(await outputOf({ from: failing, to })).toContain("division by zero");
  expect(await types()).toEqual([]);
  await sync({ from: { connection, query: select }, to });
  expect(await outputOf({ from: failing, to })).toContain("division by zero");
  expect(await types()).toEqual(["uuid", "_int4", "interval", "numeric"]);
  const inMysql = { ...to, connection: databases.mysql };
  expect(await outputOf({ from: { connection, query: select }, to: inMysql })).toContain('decimal column "amount"');
});

test("DuckDB's one session serves both ends and the mark, and db refuses to wait for itself", async () => {
  const folder = await mkdtemp(join(tmpdir(), "incremental-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const connection = { ...connectionTo(`duckdb:${join(folder, "lake.duckdb")}`), kind: duckdb };
  const source = { connection, table: "events" };
  await query(
    connection,
    "create table events (id int, made timestamptz); insert into events values (1, '2026-01-01')",
  );
  const settings = {
    from: { ...source, cursor: "made" },
    to: { connection, table: "copy", mode: "append", create: true },
  };
  expect(await outputOf(settings)).toMatchObject({ read: 1 });
  await insert(source, "(2, '2026-01-01')");
  expect(await outputOf(settings)).toMatchObject({ read: 1 });
  expect(await ids(settings.to)).toEqual([1, 2]);
  const rows = ({ db }) => db(connection).query("select 3 as id");
  expect(await outputOf({ from: { rows }, to: { write() {} } })).toMatchObject({ read: 1 });
  expect(await outputOf({ ...settings, from: { rows } })).toContain("already using it");
});
