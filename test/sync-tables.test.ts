// A load changes what it was asked to, and nothing else.
import { randomUUID } from "node:crypto";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { attemptNode, connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startMariaDb } from "./support/servers.ts";

const urls = {};
const databases = {};
let folder: string;
let made = 0;

beforeAll(async () => {
  const [url, maria] = await Promise.all([createDatabase(), startMariaDb()]);
  Object.assign(urls, { postgres: url, mysql: maria.url });
  for (const kind in urls) databases[kind] = connectionTo(urls[kind]);
  folder = await mkdtemp(join(tmpdir(), "tables-"));
  return () => Promise.all([maria.stop(), rm(folder, { recursive: true })]);
});

async function csvOf(text) {
  const csv = join(folder, `file-${made++}.csv`);
  await writeFile(csv, text);
  return { csv };
}

async function tableIn(connection, columns, rows) {
  const table = `table_${made++}`;
  await query(connection, `create table ${table} (${columns.replaceAll("SELF", table)})`);
  if (rows) await query(connection, `insert into ${table} values ${rows}`);
  return { connection, table };
}

const contents = ({ connection, table }) => query(connection, `select * from ${table} order by 1`);
const load = async (text, to, options) => sync({ from: await csvOf(text), to: { mode: "replace", ...to }, ...options });
const faultOf = async (...given) => (await load(...given)).error?.message;

describe.each(["postgres", "mysql"])("in %s", (kind) => {
  const tableOf = (columns, rows) => tableIn(databases[kind], columns, rows);

  test("a replace that loads no rows deletes none, unless that is meant", async () => {
    const to = await tableOf("id int, day int", "(1, 1)");
    expect(await faultOf("id,day\n", to)).toMatch(/The source has no rows.*ifEmpty: "clear"/);
    expect(await faultOf("id,day\nx,1\n", to, { tolerance: { rows: 1 } })).toContain("1 are dirty");
    expect(await faultOf("id,day\n2,1\n", to, { steps: (rows) => rows.filter(() => false) })).toContain(
      "1 were filtered out",
    );
    expect((await sync({ from: { ...to, where: "false" }, to: { ...to, mode: "replace" } })).error?.message).toContain(
      "no rows",
    );
    expect(await faultOf("id,day\n", { ...to, where: "day = 2" })).toBeUndefined();
    expect(await faultOf("id,da", { ...to, ifEmpty: "clear" })).toContain('has no column "da"');
    expect(await faultOf("id,da", { ...to, mode: "append" })).toContain('has no column "da"');
    expect(await contents(to)).toEqual([[1, 1]]);
    expect(await faultOf("id,day\n", { ...to, ifEmpty: "clear" })).toBeUndefined();
    expect(await contents(to)).toEqual([]);
  });

  test.each(["cascade", "set null", "set default"].slice(0, kind === "mysql" ? 2 : 3))(
    "a replace does not reach another table by ON DELETE %s",
    async (action) => {
      const to = await tableOf("a int, b int, primary key (a, b)", "(1, 2), (2, 1)");
      const child = await tableOf(
        `y int, x int, foreign key (x, y) references ${to.table} (a, b) on delete ${action}`,
        "(2, 1)",
      );
      await query(to.connection, `create view ${to.table}_view as select * from ${to.table}`);
      expect(await faultOf("a,b\n1,2\n", to)).toMatch(
        new RegExp(`would change rows of .*${child.table}.*ON DELETE ${action}`, "i"),
      );
      expect(await faultOf("a,b\n1,2\n", { ...to, table: `${to.table}_view` })).toContain("would change rows");
      expect(await faultOf("a,b\n1,2\n", { ...to, where: "a = :a" }, { values: { a: 1 } })).toContain(
        "would change rows",
      );
      expect(await faultOf("a,b\n2,7\n", { ...to, where: "a = :a" }, { values: { a: 2 } })).toBeUndefined();
      expect([await contents(to), await contents(child)]).toEqual([
        [
          [1, 2],
          [2, 7],
        ],
        [[2, 1]],
      ]);
    },
  );

  test("replaces through a view, or of a partition, take turns with those of the table", async () => {
    const connection = databases[kind];
    const table = `whole_${made++}`;
    const isParted = kind === "postgres";
    await query(connection, `create table ${table} (id int) ${isParted ? "partition by list (id)" : ""}`);
    if (isParted) await query(connection, `create table ${table}_part partition of ${table} default`);
    await query(connection, `create view ${table}_view as select * from ${table}`);
    // PostgreSQL copies into a view only through a trigger.
    if (isParted)
      await query(
        connection,
        `create function ${table}_add() returns trigger language plpgsql as 'begin insert into ${table} values (new.id); return new; end';
      create trigger adding instead of insert on ${table}_view for each row execute function ${table}_add()`,
      );
    const names = [table, `${table}_view`, ...(isParted ? [`${table}_part`] : [])];
    let [loading, most] = [0, 0];
    async function alongside(row) {
      most = Math.max(most, ++loading);
      await sleep(150);
      loading--;
      return row;
    }
    const steps = (rows) => rows.map(alongside);
    const faults = await Promise.all(names.map((name) => faultOf("id\n1\n", { connection, table: name }, { steps })));
    expect([faults.filter(Boolean), most, await contents({ connection, table })]).toEqual([[], 1, [[1]]]);
  });

  test("a replace does not reach the table's own rows outside its slice", async () => {
    const columns =
      "id int primary key, parent int, day int, foreign key (parent) references SELF (id) on delete cascade";
    const to = await tableOf(columns, "(1, null, 1), (2, 1, null), (3, null, 3), (4, 3, 3)");
    expect(await faultOf("id,parent,day\n1,,1\n", { ...to, where: "day = 1" })).toContain("outside the slice");
    expect(await faultOf("id,parent,day\n5,,3\n", { ...to, where: "day = 3" })).toBeUndefined();
    expect((await contents(to)).map(([id]) => id)).toEqual([1, 2, 5]);
    expect(await faultOf("id,parent,day\n6,,3\n", to)).toBeUndefined();
  });

  test.each([
    { mode: "replace" },
    { mode: "replace", where: "id = 2" },
    { mode: "append" },
    { mode: "upsert", key: ["id"] },
  ])("a column that the source has lost does not become NULL: %j", async (mode) => {
    const table = await tableOf("id int primary key, price int, unused int, state int default 7", "(1, 5, null, 7)");
    const to = { ...table, ...mode };
    const lost = /The source has no column "price",.*leftOut: \["price"\]/;
    const optional = (rows) => rows.schema(z.object({ id: z.int(), price: z.int().optional() })).map((row) => row);
    expect(await faultOf("id\n2\n", to)).toMatch(lost);
    expect(await faultOf("id\n2\n", to, { steps: optional })).toMatch(lost);
    expect(await faultOf("id\n2\n", to, { steps: (rows) => rows.map(({ id, price }) => ({ id, price })) })).toMatch(
      lost,
    );
    expect(
      (await sync({ from: { connection: table.connection, query: "select 2 as id" }, to })).error?.message,
    ).toMatch(lost);
    expect(await contents(to)).toEqual([[1, 5, null, 7]]);
    expect(await faultOf("id,price\n2,\n", to, { steps: optional })).toBeUndefined();
    await query(to.connection, `delete from ${to.table}; insert into ${to.table} values (1, 5, null, 7)`);
    expect(
      (await sync({ from: await csvOf("id\n2\n"), to: { ...to, leftOut: ["price"] } }, { day: "2027-03-02" })).error,
    ).toBeUndefined();
    expect(await contents(to)).toContainEqual([2, null, null, 7]);
  });

  test.each([
    ["decimal(6,2) not null default 0", "9.99"],
    ["varchar(9) default 'a:b?'", "'paid'"],
    ["boolean default false", "true"],
    ["int default -1", "3"],
  ])("a replace does not reset a lost column to its default: %s", async (type, value) => {
    const to = await tableOf(`id int, kept ${type}`, `(1, ${value})`);
    const before = await contents(to);
    expect(await faultOf("id\n1\n", to)).toMatch(/no column "kept", so its default would replace.*leftOut/);
    expect(await faultOf("id\n1\n", { ...to, where: "id = 1 or id = 3" })).toMatch(/its default would replace/);
    expect(await contents(to)).toEqual(before);
    expect(await faultOf("id\n2\n", { ...to, where: "id = 2 or id = 3" })).toBeUndefined();
    expect(await faultOf("id\n1\n", { ...to, leftOut: ["kept"] })).toBeUndefined();
    expect(await faultOf("id\n1\n", to)).toBeUndefined();
  });

  test("an append does not take DEFAULT NULL for a default", async () => {
    const to = { ...(await tableOf("id int, note varchar(9) default null", "(1, 'a')")), mode: "append" };
    expect(await faultOf("id\n2\n", to)).toContain('no column "note", so new rows would get NULL');
  });

  test("an upsert whose optional field is misnamed fails", async () => {
    const to = { ...(await tableOf("id int primary key, n int, price int", "(1, 1, 1)")), mode: "upsert", key: ["id"] };
    const steps = (rows) => rows.schema(z.object({ id: z.int(), n: z.int().optional(), price: z.int().nullish() }));
    expect(await faultOf("id,n,cost\n1,2,5\n", to, { steps })).toMatch(/name "price", but no row has it.*use: cost/);
    const mapped = { steps: (rows) => rows.map(({ id, price }) => ({ id, price })) };
    expect(await faultOf("id,cost\n1,5\n", to, mapped)).toContain('name "price", but no row has it');
    expect(await contents(to)).toEqual([[1, 1, 1]]);
    expect(await faultOf("id,n\n1,2\n", to, { steps })).toBeUndefined();
    expect(await faultOf("id,n,cost\n1,3,5\n", { ...to, leftOut: ["price"] }, { steps })).toBeUndefined();
    expect(await contents(to)).toEqual([[1, 3, 1]]);
  });

  test("values for a generated column are dropped only if that is meant, or the source computed them", async () => {
    const columns = "n int, twice int generated always as (n * 2) stored";
    const [from, to] = [await tableOf(columns), await tableOf(columns)];
    expect(await faultOf("n,twice\n2,5\n", from)).toMatch(/computes its column "twice".*leftOut/);
    expect(await faultOf("n,twice\n2,5\n", { ...from, leftOut: ["twice"] })).toBeUndefined();
    await sync({ from, to: { ...to, mode: "replace" } });
    expect(await contents(to)).toEqual([[2, 4]]);
  });

  test.each([
    [Number.NaN, "NaN"],
    [[1, Number.NaN], "NaN"],
    [new Map([[1, 2]]), "a Map"],
    [{ ids: new Set([1]) }, "a Set inside another value"],
    [new Date("never"), "an invalid Date"],
  ])("a slip in values is not bound: %#", async (x, what) => {
    const settings = { connection: databases[kind], sql: "select :x as x", values: () => ({ x }) };
    const { error } = await attemptNode((node) => node.sql("n", settings));
    expect(error?.message).toContain(`The value of :x is or holds ${what}.`);
  });

  test("a slip in a map does not load as NaN or {}", async () => {
    const to = await tableOf("id int, note text");
    const faultFor = (note) => faultOf("id\n1\n", to, { steps: (rows) => rows.map(({ id }) => ({ id, note })) });
    expect(await faultFor(Number.NaN)).toContain("note: is NaN after the steps");
    expect(await faultFor(Promise.resolve(1))).toContain("note: is a promise");
    expect(await faultFor(new Set([1]))).toContain("note: is a Map or a Set");
    expect(await contents(to)).toEqual([]);
  });

  test.each(["read committed", "repeatable read", "serializable"])(
    "two loads at once leave one copy under %s",
    async (level) => {
      const { table } = await tableOf("id int, day int", "(0, 1)");
      const setDefault = (value) => query(databases.mysql, `set global transaction isolation level ${value}`);
      if (kind === "mysql") await setDefault(level);
      const option =
        kind === "mysql"
          ? `connectTimeout=${10_000 + made++}`
          : `default_transaction_isolation=${encodeURIComponent(level)}`;
      const connection = connectionTo(`${urls[kind]}?${option}`);
      const [[shown]] = await query(
        connection,
        kind === "mysql" ? "select @@tx_isolation" : "show transaction_isolation",
      );
      expect(shown.toLowerCase().replace("-", " ")).toBe(level);
      const steps = (rows) => rows.map((row) => sleep(100, row));
      for (const [day, mode] of [
        [1, { mode: "replace", where: "day = 1" }],
        [2, { mode: "append" }],
      ]) {
        const settings = { from: await csvOf(`id,day\n${day},${day}\n`), steps, to: { connection, table, ...mode } };
        const attempts = await Promise.all([1, 2].map(() => sync(settings, { idempotencyKey: "same" })));
        expect(attempts.map(({ error }) => error)).toEqual([undefined, undefined]);
      }
      expect(
        (await sync({ from: { connection, table }, to: { connection, table, mode: "replace" } })).error,
      ).toBeUndefined();
      if (kind === "mysql") await setDefault("repeatable read");
      expect(await contents({ connection, table })).toEqual([
        [1, 1],
        [2, 2],
      ]);
    },
  );

  test("an upsert of some columns is judged with the values that the others have", async () => {
    const columns =
      "id int, shop int, name varchar(9) not null, price int, most int default 0, note text, primary key (id, shop), check (price <= most)";
    const table = await tableOf(columns, "(1, 1, 'bolt', 1, 9, 'x'), (2, 1, 'nut', 1, 9, 'y')");
    const to = { ...table, mode: "upsert", key: ["id", "shop"] };
    expect(await faultOf("id,shop,price\n1,1,0\n2,1,0\n", to)).toBeUndefined();
    expect(await faultOf("id,shop\n1,1\n2,1\n", to)).toBeUndefined();
    const { output, services } = await load("id,shop,price\n1,1,5\n3,1,0\n2,1,10\n", to, { tolerance: { rows: 2 } });
    expect([output.written, services.dirtyRows.map(({ line }) => line)]).toEqual([1, [3, 4]]);
    expect(await contents(to)).toEqual([
      [1, 1, "bolt", 5, 9, "x"],
      [2, 1, "nut", 0, 9, "y"],
    ]);
  });

  test("the last row for a key wins, however the key is spelled", async () => {
    const to = { ...(await tableOf("id int primary key, n int, state int default 0")), mode: "upsert", key: ["id"] };
    await load("id,n\n1,1\n1,2\n01,3\n", to);
    expect(await contents(to)).toEqual([[1, 3, 0]]);
  });

  test.each([{ mode: "append" }, { mode: "replace" }, { mode: "upsert", key: ["id"] }])(
    "ids that are loaded are not given out again: %j",
    async (mode) => {
      for (const type of kind === "mysql" ? ["int auto_increment"] : ["int generated always as identity", "serial"]) {
        const to = { ...(await tableOf(`id ${type} primary key, name text`)), ...mode };
        await load("id,name\n1,a\n7,b\n", to);
        await query(to.connection, `insert into ${to.table} (name) values ('c'); delete from ${to.table} where id < 8`);
        expect(await contents(to)).toEqual([[8, "c"]]);
        await load("id,name\n2,d\n", { connection: to.connection, table: to.table });
        await query(to.connection, `insert into ${to.table} (name) values ('e')`);
        expect(await contents(to)).toEqual([
          [2, "d"],
          [9, "e"],
        ]);
      }
    },
  );
});

describe("in PostgreSQL", () => {
  const tableOf = (columns, rows) => tableIn(databases.postgres, columns, rows);
  const run = (sql) => query(databases.postgres, sql);
  async function account(grants) {
    const name = `loader_${randomUUID().slice(0, 8)}`;
    await run(`create role ${name} login; ${grants.map((grant) => `grant ${grant} to ${name}`).join(";")}`);
    return connectionTo(urls.postgres.replace("//postgres", `//${name}`));
  }

  test("a source under row-level security is read whole or refused, unless the filter is meant", async () => {
    const { table } = await tableOf("id int", "(1), (2)");
    await run(`alter table ${table} enable row level security; create policy first on ${table} using (id = 1);
      create function ids() returns setof int language plpgsql as 'begin return query select id from ${table}; end'`);
    const connection = await account([`select on ${table}`]);
    const to = { ...(await tableOf("id int")), mode: "replace" };
    for (const from of [
      { connection, table },
      { connection, query: "select ids() as id" },
    ]) {
      expect((await sync({ from, to })).error?.message).toMatch(/row-level security.*rowSecurity: "apply"/);
      expect((await sync({ from: { ...from, rowSecurity: "apply" }, to })).output).toMatchObject({ written: 1 });
    }
    expect((await sync({ from: { connection: databases.postgres, table }, to })).output).toMatchObject({ written: 2 });
  });

  test("a foreign key is found through partitions, and in a table that the account cannot read", async () => {
    await run(`create table whole (id int primary key) partition by range (id);
      create table part partition of whole for values from (0) to (9); insert into whole values (1);
      create schema other; create table other."To Part" (id int references part on delete cascade);
      create table to_whole (id int references whole on delete cascade)`);
    const connection = databases.postgres;
    await run("insert into to_whole values (1)");
    expect(await faultOf("id\n1\n", { connection, table: "part" })).toContain("to_whole");
    await run(`delete from to_whole; insert into other."To Part" values (1)`);
    expect(await faultOf("id\n1\n", { connection, table: "whole" })).toContain('other."To Part"');
    const loader = await account(["all on whole, to_whole"]);
    expect(await faultOf("id\n1\n", { connection: loader, table: "whole" })).toContain("cannot read all of that table");
  });

  test.each([{ mode: "append" }, { mode: "replace" }, { mode: "upsert", key: ["id"] }])(
    "rows that a trigger drops are not written, and a column that it fills is not lost: %j",
    async (mode) => {
      const to = { ...(await tableOf("id int primary key, n int, twice int", "(0, 0, 0)")), ...mode };
      await run(`create or replace function odd() returns trigger language plpgsql
          as 'begin new.twice = new.n * 2; return case when new.n % 2 = 1 then new end; end';
        create trigger odd before insert on ${to.table} for each row execute function odd()`);
      if (mode.mode === "replace") expect(await faultOf("id,n\n2,2\n", to)).toContain("would only delete");
      expect((await load("id,n\n1,1\n2,2\n3,3\n", to)).output).toEqual({ read: 3, written: 2, filtered: 1, dirty: 0 });
      expect((await contents(to)).slice(-2)).toEqual([
        [1, 1, 2],
        [3, 3, 6],
      ]);
    },
  );

  test("an upsert loads an identity that is not its key, and never changes one", async () => {
    const table = await tableOf("id int generated always as identity primary key, sku text unique, price int");
    const to = { ...table, mode: "upsert", key: ["sku"] };
    await load("id,sku,price\n1,A,5\n2,B,5\n", to);
    const { services } = await load("id,sku,price\n1,A,6\n3,B,6\n", to, { tolerance: { rows: 1 } });
    expect(services.dirtyRows).toMatchObject([
      { line: 3, reason: expect.stringMatching(/^the row with this key has another value/) },
    ]);
    await load("sku,price\nZ,1\nA,7\nC,1\n", to);
    expect(await contents(to)).toEqual([
      [1, "A", 7],
      [2, "B", 5],
      [3, "Z", 1],
      [4, "C", 1],
    ]);
  });

  test("an account that may not move a sequence can load only ids that it has passed", async () => {
    const { table } = await tableOf("id int generated by default as identity primary key, n int", "(default, 1)");
    const to = { connection: await account([`all on ${table}`]), table, mode: "upsert", key: ["id"] };
    expect(await faultOf("id,n\n1,2\n", to)).toBeUndefined();
    expect(await faultOf("id,n\n5,2\n", to)).toContain("grant USAGE and UPDATE on the sequence");
    expect(await contents(to)).toEqual([[1, 2]]);
  });
});

test("in MySQL, a foreign key is found in another database, by an account that may only read its table", async () => {
  const { table } = await tableIn(databases.mysql, "id int primary key", "(1)");
  const setup = `create database other;
    create table other.child (id int, foreign key (id) references test.${table} (id) on delete cascade);
    insert into other.child values (1); create user loader@'127.0.0.1';
    grant select, insert, delete on ${table} to loader@'127.0.0.1'; grant select on other.child to loader@'127.0.0.1'`;
  await query(databases.mysql, setup);
  const connection = connectionTo(urls.mysql.replace("root", "loader"));
  expect(await faultOf("id\n1\n", { connection, table })).toContain("would change rows of `other`.`child`");
});

test.each(["csv", "jsonLines"])("a %s file is not emptied, unless that is meant", async (format) => {
  const path = join(folder, `emptied.${format === "csv" ? "csv" : "jsonl"}`);
  const to = { [format]: path };
  for (const text of ["id\n", "id\n", "id\n41\n"]) expect(await faultOf(text, to)).toBeUndefined();
  expect(await faultOf("id\n", to)).toContain("would only delete");
  expect(await readFile(path, "utf8")).toContain("41");
  expect(await faultOf("id\n", { ...to, ifEmpty: "clear" })).toBeUndefined();
  expect(await readFile(path, "utf8")).not.toContain("41");
});

test("a MySQL account that could miss a foreign key cannot replace rows", async () => {
  const { table } = await tableIn(databases.mysql, "id int primary key", "(1)");
  const plain = await tableIn(databases.mysql, "id int", "(1)");
  const child = await tableIn(
    databases.mysql,
    `id int, foreign key (id) references ${table} (id) on delete cascade`,
    "(1)",
  );
  const grant = (what) => query(databases.mysql, `grant ${what} to narrow@'127.0.0.1'`);
  await query(databases.mysql, `create user narrow@'127.0.0.1'; create view ${table}_view as select * from ${table}`);
  for (const name of [table, `${table}_view`, plain.table]) await grant(`select, insert, delete on ${name}`);
  const connectAnew = () => connectionTo(`${urls.mysql.replace("root", "narrow")}?connectTimeout=${10_000 + made++}`);
  const to = { connection: connectAnew(), table };
  expect(await faultOf("id\n1\n", to)).toMatch(/cannot see all the tables of .*Grant it SELECT on `\w+`\.\*/);
  expect(await faultOf("id\n1\n", { ...to, table: `${table}_view` })).toContain("Grant it SHOW VIEW");
  expect(await faultOf("id\n2\n", { ...to, where: "id = 2" })).toBeUndefined();
  expect(await faultOf("id\n2\n", { ...to, table: plain.table })).toBeUndefined();
  expect(await faultOf("id\n1\n", { ...to, mode: "upsert", key: ["id"] })).toMatch(
    /MySQL refused the account: .*Grant it/,
  );
  await grant("select on *");
  const seeing = { connection: connectAnew(), table };
  expect(await faultOf("id\n1\n", seeing)).toContain("would change rows of");
  expect(await faultOf("id\n2\n", { ...seeing, where: "id = 2" })).toBeUndefined();
  expect(await contents(child)).toEqual([[1]]);
});

test("in MySQL, a foreign key in a database that the account cannot see changes nothing, and still forbids", async () => {
  await query(
    databases.mysql,
    `create database own; create database unseen; create table own.parent (id int primary key, up int, foreign key (up) references own.parent (id) on delete cascade);
    create table unseen.follows (id int, foreign key (id) references own.parent (id) on delete cascade);
    create table unseen.forbids (id int, foreign key (id) references own.parent (id));
    insert into own.parent values (1, null), (2, null); insert into unseen.follows values (1); insert into unseen.forbids values (2);
    create user owner@'127.0.0.1'; grant all on own.* to owner@'127.0.0.1'`,
  );
  const to = { connection: connectionTo(urls.mysql.replace("root", "owner").replace(/test$/, "own")), table: "parent" };
  expect(await faultOf("id\n1\n", { ...to, where: "id = 1" })).toBeUndefined();
  expect(await faultOf("id\n1\n", to)).toContain("a foreign key constraint fails");
  expect(await faultOf("id,up\n1,9\n", { ...to, where: "id = 1" })).toContain("a foreign key constraint fails");
  expect(await query(databases.mysql, "select * from unseen.follows")).toEqual([[1]]);
});

test("a MySQL table's invisible columns are copied", async () => {
  const from = await tableIn(databases.mysql, "id int, n int invisible default 5", "(1)");
  const to = await tableIn(databases.postgres, "id int, n int");
  await sync({ from, to: { ...to, mode: "replace" } });
  expect(await contents(to)).toEqual([[1, 5]]);
});

test("a target's row-level security and a missing privilege are named with their fix", async () => {
  const { table } = await tableIn(databases.postgres, "id int primary key");
  const url = new URL(urls.postgres);
  url.username = `loader_${randomUUID().replaceAll("-", "")}`;
  await query(databases.postgres, `create role ${url.username} login`);
  const to = { connection: connectionTo(url.href), table };
  expect(await faultOf("id\n1\n", to)).toMatch(/PostgreSQL refused the account: permission denied.*Grant it/);
  await query(
    databases.postgres,
    `grant all on ${table} to ${url.username}; alter table ${table} enable row level security;
    create policy few on ${table} using (id < 5)`,
  );
  expect(await faultOf("id\n1\n", to)).toMatch(/Row-level security on \w+ applies.*BYPASSRLS/);
  expect(await faultOf("id\n9\n", { ...to, mode: "upsert", key: ["id"] })).toContain("that the policy refuses");
  expect(await faultOf("id\n1\n", { ...to, mode: "upsert", key: ["id"] })).toBeUndefined();
});

test("an array's dates are read as other dates are", async () => {
  const to = await tableIn(databases.postgres, "days date[], times timestamptz[]");
  const file = await csvOf('days;times\n{01/02/2026, NULL,infinity};"{""2026-02-01 10:00:00+08""}"\n');
  expect((await sync({ from: file, to: { ...to, mode: "replace" } })).error?.message).toContain("Set dateOrder");
  await sync({ from: { ...file, dateOrder: "dmy" }, to: { ...to, mode: "replace" } });
  expect(await contents(to)).toEqual([["{2026-02-01,NULL,infinity}", '{"2026-02-01 02:00:00+00"}']]);
});

test('text is not cut to fit a name or a "char"', async () => {
  const to = await tableIn(databases.postgres, 'n name, c "char", list name[]');
  const [fits, long] = ["a".repeat(63), "é".repeat(32)];
  const rows = [`${long};a;{}`, "a;ab;{}", `a;a;{${long}}`, `${fits};a;{${fits},b}`];
  const { services } = await load(`n;c;list\n${rows.join("\n")}\n`, to, { tolerance: { rows: 3 } });
  expect(services.dirtyRows.map(({ line }) => line)).toEqual([2, 3, 4]);
  expect(await contents(to)).toEqual([[fits, "a", `{${fits},b}`]]);
});

test.each(["postgres", "mysql"])("money loads into a decimal column in %s", async (kind) => {
  const from = await tableIn(databases.postgres, "price money", "(1234.5), (-2)");
  const to = await tableIn(databases[kind], "price decimal(8,2)");
  await sync({ from, to: { ...to, mode: "replace" } });
  expect(await contents(to)).toEqual([["-2.00"], ["1234.50"]]);
});

test("money is read as other numbers are", async () => {
  const to = await tableIn(databases.postgres, "price money");
  const amounts = () => query(to.connection, `select price::numeric::text from ${to.table} order by price`);
  await sync({
    from: { ...(await csvOf('price\n"1,50"\n1.250\n')), decimalMark: "," },
    to: { ...to, mode: "replace" },
  });
  expect(await amounts()).toEqual([["1.50"], ["1250.00"]]);
  expect(await faultOf('price\n"$1,234.50"\n-$2.00\n', to)).toBeUndefined();
  expect(await faultOf("price\n0.005\n", to)).toContain("more digits than the column keeps");
  expect((await sync({ from: to, to: { ...to, mode: "replace" } })).error).toBeUndefined();
  expect(await amounts()).toEqual([["-2.00"], ["1234.50"]]);
});

test.each([
  `create function keep() returns trigger language plpgsql as 'begin return null; end';
    create trigger keep before delete on TARGET for each row execute function keep()`,
  "create rule keep as on delete to TARGET do instead nothing",
])("a replace fails if its old rows are kept: %#", async (keep) => {
  const to = await tableIn(databases.postgres, "id int", "(9)");
  await query(to.connection, keep.replace("TARGET", to.table));
  expect(await faultOf("id\n1\n", to)).toContain("A trigger or a rule kept 1 of the 1 old rows");
  expect(await contents(to)).toEqual([[9]]);
});

test.each([{ mode: "append" }, { mode: "upsert", key: ["id"] }])(
  "numbers that are added to a file follow its decimal commas: %j",
  async (mode) => {
    const file = await csvOf("id;price;weight\n1;2,5;0,5\n2;1.250;1\n");
    const from = { connection: databases.postgres, query: "select 3 as id, 1.125 as price, -2.125::float8 as weight" };
    expect((await sync({ from, to: { ...file, ...mode } })).error).toBeUndefined();
    const text = (await readFile(file.csv, "utf8")).replaceAll('"', "");
    expect(text).toBe("id;price;weight\n1;2,5;0,5\n2;1.250;1\n3;1,125;-2,125\n");
  },
);

test("an upsert into JSON Lines does not drop a field that the source has lost", async () => {
  const jsonLines = join(folder, "people.jsonl");
  const before = '{"id":"1","name":"Ann","price":"1"}\n';
  await writeFile(jsonLines, before);
  const to = { jsonLines, mode: "upsert", key: ["id"] };
  expect(await faultOf("id,price\n1,5\n", to)).toMatch(/no column "name", so line 1 .* would lose its value/);
  expect(await readFile(jsonLines, "utf8")).toBe(before);
  expect(await faultOf("id,price\n1,5\n", { ...to, leftOut: ["name"] })).toBeUndefined();
  expect(await readFile(jsonLines, "utf8")).toBe('{"id":"1","price":"5"}\n');
});
