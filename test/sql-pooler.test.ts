// SQL and sync nodes behind PgBouncer in transaction mode, where clients share backends.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { Connection } from "../index.ts";
import { attemptNode, type Circumstances, connectionTo, query, sync } from "./support/data-nodes.ts";
import { runStatement } from "./support/private-servers.ts";
import { createDatabase, startPgBouncer } from "./support/servers.ts";

let serverUrl: string;
let pooledUrl: string;
let pooled: Connection;

beforeAll(async () => {
  serverUrl = await createDatabase();
  const pooler = await startPgBouncer(serverUrl);
  pooledUrl = pooler.url;
  pooled = connectionTo(pooledUrl);
  return pooler.stop;
});

const script = (connection: Connection, sql: string, options = {}, circumstances?: Circumstances) =>
  attemptNode((node) => node.sql("n", { connection, sql, rows: true, ...options }), circumstances);

test.each([true, false])("nodes keep their own zone and values, with transaction: %s", async (transaction) => {
  const zones = ["Asia/Shanghai", "UTC", "America/New_York", "Europe/Paris"];
  const nodes = Array.from({ length: 24 }, (_, n) => ({ n, zone: zones[n % zones.length] }));
  const sql = "select pg_sleep(0.01); select :n::int as n, current_setting('timezone') as zone";
  const attempts = nodes.map(({ n, zone }) => script(pooled, sql, { transaction, values: { n } }, { timeZone: zone }));
  expect((await Promise.all(attempts)).flatMap(({ output, error }) => output ?? error)).toEqual(nodes);
});

test("a script leaves its backend as it found it, whether it commits or fails", async () => {
  const pooler = await startPgBouncer(serverUrl, 1);
  onTestFinished(pooler.stop);
  const connection = connectionTo(pooler.url);
  const state = `select current_setting('search_path') path, current_setting('work_mem') memory, current_user, to_regclass('scratch'),
    nullif(current_setting('app.tenant', true), ''), (select count(*) from pg_listening_channels()) channels,
    (select count(*) from pg_prepared_statements) prepared, (select count(*) from pg_cursors where is_holdable) cursors,
    (select count(*) from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and pid = pg_backend_pid())`;
  const littering = `set search_path = nowhere; set work_mem = '7MB'; set app.tenant = 'east'; listen news;
    create temp table scratch (id int); prepare p as select 1; declare c cursor with hold for select * from scratch;
    select pg_advisory_lock(-7) one, pg_advisory_lock(-1, 2), pg_advisory_lock_shared(3); set role pg_monitor`;
  const clean = await query(connection, state);
  await script(connection, `${littering}; select 1 / 0`);
  expect(await query(connection, state)).toEqual(clean);

  // As the pooler's connect_query would.
  await runStatement(pooler.url, "set work_mem = '5MB'");
  const configured = await query(connection, state);
  expect(configured[0]).toContain("5MB");
  expect((await script(connection, littering)).error).toBeUndefined();
  expect(await query(connection, state)).toEqual(configured);
});

test("a deferred trigger sees the script's settings", async () => {
  await query(
    pooled,
    `create table orders (id int); create table audit (tenant text);
    create function audit() returns trigger language plpgsql as $$ begin insert into audit values (current_setting('app.tenant')); return null; end $$;
    create constraint trigger audit after insert on orders initially deferred for each row execute function audit()`,
  );
  await query(pooled, "set app.tenant = 'east'; insert into orders values (1)");
  expect(await query(pooled, "select * from audit")).toEqual([["east"]]);
});

test("outside a transaction, a statement that needs a session is refused before any runs", async () => {
  await query(pooled, "create table visits (id int)");
  const attempt = (sql: string, connection = pooled) =>
    script(connection, `insert into visits values (1);\n${sql}`, { transaction: false });
  for (const sql of [
    ...["set search_path = a", "select set_config('a.b', 'c', false)", "create temp table t (a int)"],
    ...["select 1 into temp t", "select pg_advisory_lock(1)", "prepare p as select 1", "set role pg_monitor"],
  ]) {
    expect((await attempt(sql)).error?.message).toMatch(
      /^line 2 of the SQL: it changes the session.*pool_mode=session/,
    );
  }
  expect((await attempt("vacuum visits; begin; set local work_mem = '9MB'; commit")).error).toBeUndefined();
  expect((await attempt("begin; delete from visits")).error?.message).toContain("left a transaction open");
  expect(await query(pooled, "select count(*) from visits")).toEqual([["2"]]);
  const trusted = connectionTo(`${pooledUrl}?pool_mode=session`);
  expect((await attempt("reset work_mem", trusted)).error).toBeUndefined();
});

test("a sync reads and loads in each mode", async () => {
  await query(pooled, "create table copied (id int primary key)");
  const from = { connection: pooled, query: "select id from generate_series(1, 5000) id where id not in (:odd)" };
  for (const mode of [{ mode: "append" }, { mode: "replace" }, { mode: "upsert", key: ["id"] }] as const) {
    const { output } = await sync({
      from,
      values: { odd: [1, 3] },
      to: { connection: pooled, table: "copied", ...mode },
    });
    expect(output).toMatchObject({ written: 4998 });
  }
});
