// A sync without steps passes rows on as bytes. It must give what it gives when it reads each row.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import postgres from "postgres";
import { beforeAll, expect, test } from "vitest";
import { connectionTo, query, sync } from "./support/data-nodes.ts";
import { createDatabase, startMariaDb, startMysql } from "./support/servers.ts";

let warehouse: ReturnType<typeof connectionTo>;
const shops = {};
let sql: postgres.Sql;
let folder: string;
let warehouseUrl: string;

beforeAll(async () => {
  const [url, maria, mysql] = await Promise.all([createDatabase(), startMariaDb(), startMysql()]);
  Object.assign(shops, { MariaDB: connectionTo(maria.url), MySQL: connectionTo(mysql.url) });
  [warehouse, sql] = [connectionTo(url), postgres(url, { onnotice() {} })];
  warehouseUrl = url;
  folder = await mkdtemp(join(tmpdir(), "copy-"));
  return () => Promise.all([sql.end(), maria.stop(), mysql.stop(), rm(folder, { recursive: true })]);
});

const readingEachRow = (rows) => rows.filter(() => true);
const tolerance = { percent: 100 };

async function expectSameCsv(from, options = {}) {
  const results = [];
  for (const steps of [undefined, readingEachRow]) {
    const csv = join(folder, `${results.length}.csv`);
    const { error, output, services } = await sync({
      from,
      steps,
      tolerance,
      to: { csv, mode: "replace", ...options },
    });
    expect(error).toBeUndefined();
    results.push([output, services.dirtyRows, await readFile(csv, "utf8")]);
  }
  expect(results[0]).toEqual(results[1]);
}

test.each([{}, { separator: "\t" }, { separator: ";", forSpreadsheet: true }])(
  "any text in CSV: %j",
  async (options) => {
    const unit = fc.constantFrom(...'abAB1 ",;|\t\n\r\\N=-@é\u00a0\u3000\u2028\ufeff＝中😀\b\v');
    const cell = fc.option(fc.string({ unit, maxLength: 3 }));
    const rows = fc.sample(fc.record({ a: cell, b: cell }), { seed: 1, numRuns: 3000 });
    await sql`drop table if exists texts`;
    await sql`create table texts (a text, b text)`;
    await sql`insert into texts ${sql([...rows, { a: "A", b: "B" }, { a: "b", b: "a" }, { a: "1\n2,3", b: "4" }])}`;
    await expectSameCsv({ connection: warehouse, table: "texts" }, options);
  },
);

test("values of each type in CSV", async () => {
  await sql`create table typed as select * from (values
    (-1, -9007199254740993, -1.50, 1e20::float8, true, false, '2027-03-01'::date, '2027-03-01 10:00:00.5'::timestamp,
      '2027-03-01 10:00Z'::timestamptz, '{"a":"b,c"}'::json, '\\x00ff'::bytea, '{1,2}'::int[], '-1 day'::interval),
    (0, 0, 'NaN', '-0', false, true, '0044-03-15 BC', '10000-01-01', 'infinity', '"x"', '', '{}', '1 second'),
    (null, 1, '-Infinity', '-Infinity', null, null, '-infinity', '0044-03-15 10:00 BC', null, 'null', null, null, null)
  ) as t (a, b, c, d, e, "true", f, g, h, i, j, k, l)`;
  await expectSameCsv({ connection: warehouse, table: "typed" });
});

test.each(["MariaDB", "MySQL"])(
  "the values of %s reach PostgreSQL as the driver reads them, and come back",
  async (server) => {
    const shop = shops[server];
    await query(
      shop,
      String.raw`create table edges (a tinyint, b int unsigned, c bigint, d bigint unsigned, e decimal(9, 2), f double, g date,
      h datetime(3), i timestamp(6) null, j longtext, k blob, l json, m boolean, n mediumint);
    insert into edges values
      (-128, 4294967295, -9223372036854775808, 18446744073709551615, -0.5, 1e300, '0001-01-01', '2027-03-01 00:00:00',
        '2027-03-01 10:20:30.000001', 'a\tb\nc\\N\r😀', x'00ff5c', '["\\n"]', true, -8388608),
      (0, 0, 4294967296, 0, 0, 0.1, '9999-12-31', '2027-03-01 10:20:30.12', null, repeat('\t', 70000), '', '1', false, null),
      (null, null, null, null, null, null, null, '2027-03-01 10:20:30', null, repeat('x', 300), null, null, null, 1)`,
    );
    await sql`create table if not exists edges (a int, b bigint, c bigint, d numeric, e numeric(9, 2), f float8, g date, h timestamp,
    i timestamptz, j text, k bytea, l json, m boolean, n int)`;
    const to = { connection: warehouse, table: "edges", mode: "replace" };
    const loaded = [];
    // Only the driver reads a FLOAT, and so the rows that have one.
    const byDriver = {
      from: { connection: shop, query: "select *, cast(1 as float) as z from edges" },
      steps: (rows) => rows.map(({ z: _z, ...row }) => row),
    };
    const from = { connection: shop, table: "edges" };
    for (const settings of [byDriver, { from }, { from, steps: readingEachRow }]) {
      expect((await sync({ ...settings, to })).output).toMatchObject({ written: 3 });
      loaded.push(await query(warehouse, "select edges::text from edges"));
    }
    expect(loaded.slice(1)).toEqual([loaded[0], loaded[0]]);
    await expectSameCsv(from);

    await query(shop, "create table back like edges; alter table back add primary key (h)");
    for (const mode of [{ mode: "append" }, { mode: "upsert", key: ["h"] }, { mode: "replace" }]) {
      const { error } = await sync({
        from: { connection: warehouse, table: "edges" },
        to: { connection: shop, table: "back", ...mode },
      });
      expect(error).toBeUndefined();
      expect(await query(shop, "select * from back order by h")).toEqual(
        await query(shop, "select * from edges order by h"),
      );
    }
  },
);

test("a copied upsert takes a key's last row, and refuses the rows that the table would not keep", async () => {
  await sql`create table keyed (id int unique, n int check (n > 0))`;
  const to = { connection: warehouse, table: "keyed", mode: "upsert", key: ["id"] };
  const upsert = (rows) =>
    sync({ from: { connection: warehouse, query: `select * from (values ${rows}) t (id, n)` }, to, tolerance });
  await upsert("(1, 1), (2, 1)");
  expect((await upsert("(2, 2), (3, 2)")).output).toMatchObject({ written: 2 });
  expect((await upsert("(null, 3), (4, 3)")).services.dirtyRows).toMatchObject([
    { line: 1, reason: expect.stringContaining("part of the key") },
  ]);
  expect((await upsert("(5, 4), (1, 0), (5, 5)")).services.dirtyRows).toMatchObject([{ line: 2 }]);
  expect((await query(warehouse, "select * from keyed order by id")).join(" ")).toBe("1,1 2,2 3,2 4,3 5,5");
});

test("a copy finds each refused row, whatever refuses it", async () => {
  await sql`create table picky (id int primary key, n int not null check (n % 97 <> 0), code varchar(3))`;
  const rows = `select case n when 300 then 299 when 98 then 97 else n end as id, nullif(n, 5) as n, repeat('x', 3 + (n = 301)::int) as code
    from generate_series(1, 400) n`;
  const { output, services } = await sync({
    from: { connection: warehouse, query: rows },
    to: { connection: warehouse, table: "picky", mode: "append" },
    tolerance,
  });
  expect(services.dirtyRows.map(({ line }) => line).sort((a, b) => a - b)).toEqual([5, 97, 194, 291, 300, 301, 388]);
  expect([output.written, await query(warehouse, "select count(*)::int from picky")]).toEqual([393, [[393]]]);
});

test.each([1, 2, 3])("rows are refused as if each were inserted by itself (seed %i)", async (seed) => {
  await sql.unsafe(`drop table if exists parents, screened, singly, offered;
    create table parents (a int, b text, primary key (a, b)); insert into parents select n, 'it''s' from generate_series(1, 18) n;
    create table screened (id int primary key, "it's" text unique check ("it's" <> 'n''7'), n int not null check (n % 17 <> 0),
      a int, b text, twice int generated always as (n * 2) stored ${seed === 3 ? "check (twice <> 10)" : ""},
      foreign key (a, b) references parents);
    create table singly (like screened including all, foreign key (a, b) references parents);
    create table offered (line serial, id int, "it's" text, n int, a int, b text)`);
  const upTo = (max) => fc.integer({ min: 1, max });
  const rarelyNull = (values) => fc.option(values, { freq: 20 });
  const row = fc.record({
    id: upTo(600),
    "it's": rarelyNull(upTo(600).map((n) => (n % 2 ? `n'${n % 300}` : `\t\n\\${n}`))),
    n: rarelyNull(upTo(50)),
    a: rarelyNull(upTo(20)),
    b: rarelyNull(fc.constant("it's")),
  });
  const rows = fc.sample(row, { seed, numRuns: 200, unbiased: true });
  await sql`insert into offered ${sql(rows)}`;
  const refused = [];
  for (const [at, each] of rows.entries()) await sql`insert into singly ${sql(each)}`.catch(() => refused.push(at + 1));
  const { output, services } = await sync({
    from: { connection: warehouse, query: `select id, "it's", n, a, b from offered order by line` },
    steps: seed === 2 ? readingEachRow : undefined,
    to: { connection: warehouse, table: "screened", mode: "replace" },
    tolerance,
  });
  expect(services.dirtyRows.map(({ line }) => line).sort((a, b) => a - b)).toEqual(refused);
  expect(output).toEqual({ read: 200, written: 200 - refused.length, filtered: 0, dirty: refused.length });
  expect([...(await sql`table screened order by id`)]).toEqual([...(await sql`table singly order by id`)]);
  expect(services.dirtyRows.map(({ reason }) => reason).join()).toMatch(/foreign key.*is not present in table/);
  expect(JSON.stringify(services.logs)).not.toContain("passed over");
});

test("refused rows cost no statement each, and a row that only seems refused is loaded", async () => {
  // A default's sequence counts how often a row is sent.
  await sql.unsafe(`create table counted (id int unique check (id % 10 <> 0), sent serial);
    create table heir () inherits (counted)`);
  const load = (query) =>
    sync({
      from: { connection: warehouse, query },
      to: { connection: warehouse, table: "counted", mode: "append", ifRepeated: "append" },
      tolerance,
    });
  expect((await load("select generate_series(1, 20000) as id")).output).toMatchObject({ written: 18_000, dirty: 2000 });
  expect(Number((await sql`select max(sent) from counted`)[0].max)).toBeLessThan(20_100);
  // The unique index does not cover the heir, though a query of the table does.
  await sql`insert into heir values (-1)`;
  expect((await load("select unnest('{1, -1}'::int[]) as id")).output).toMatchObject({ written: 1, dirty: 1 });
});

test("duplicates and missing parents cost no statement each", async () => {
  await sql.unsafe(`create table owners (id int primary key); insert into owners values (1);
    create table owned (id int primary key, owner int references owners, sent serial); analyze owned`);
  const rows = "select n - (n % 100 = 0)::int as id, 1 + (n % 100 = 50)::int as owner from generate_series(1, 20000) n";
  const to = { connection: warehouse, table: "owned", mode: "replace" };
  const { output } = await sync({ from: { connection: warehouse, query: rows }, to, tolerance });
  expect(output).toMatchObject({ written: 19_600, dirty: 400 });
  // Once for each constraint to be learned, and once to load.
  expect(Number((await sql`select max(sent) from owned`)[0].max)).toBeLessThanOrEqual(60_000);
});

test("an account that may not read a key's parent still loads the good rows", async () => {
  const role = `loader_${process.pid}_${Date.now()}`;
  await sql.unsafe(`create table hidden (id int primary key); insert into hidden values (1);
    create table shown (id int references hidden); create role ${role} login; grant all on shown to ${role}`);
  const connection = connectionTo(warehouseUrl.replace(/\/\/[^@]*@/, `//${role}@`));
  const from = { connection: warehouse, query: "select generate_series(1, 3) as id" };
  const { output } = await sync({ from, to: { connection, table: "shown", mode: "replace" }, tolerance });
  expect(output).toMatchObject({ written: 1, dirty: 2 });
});

test("a view without a trigger is refused as a target, and keeps its rows", async () => {
  await sql.unsafe("create table viewed as select 1 as id; create view plain_view as table viewed");
  const from = { connection: warehouse, query: "select 2 as id" };
  const { error } = await sync({ from, to: { connection: warehouse, table: "plain_view", mode: "replace" } });
  expect(JSON.stringify(error)).toMatch(/not a table.*plain_view.*Name the table under the view/);
  expect(await query(warehouse, "table viewed")).toEqual([[1]]);
});

test("MySQL itself names a refused row, and upserts part of a row", async () => {
  const connection = shops.MySQL;
  await query(
    connection,
    "create table items (id int primary key, name text not null, n int check (n > 0)); insert into items values (1, 'a', 1)",
  );
  const from = { connection: warehouse, query: "select * from (values (1, 0), (1, 2), (2, 2)) t (id, n)" };
  const { services } = await sync({ from, to: { connection, table: "items", mode: "upsert", key: ["id"] }, tolerance });
  expect(services.dirtyRows.map(({ line }) => line)).toEqual([1, 3]);
  expect(await query(connection, "select * from items")).toEqual([[1, "a", 2]]);
});
