// Parquet against a second reader and writer, DuckDB, and through PostgreSQL.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import type { Rows } from "../builtins/nodes/sync/declare-steps.ts";
import type { Connection } from "../index.ts";
import { connectionTo, query, sync } from "./support/data-nodes.ts";
import { duckRows } from "./support/duckdb.ts";
import { createDatabase } from "./support/servers.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-parquet-"));
const at = (name: string): string => join(folder, name);
let database: Connection;

beforeAll(async () => {
  database = connectionTo(await createDatabase());
});
afterAll(() => rmSync(folder, { recursive: true }));

async function rowsIn(parquet: string, options = {}): Promise<unknown> {
  const jsonLines = `${parquet}.jsonl`;
  const { error } = await sync({ from: { parquet, ...options }, to: { jsonLines, mode: "replace" } });
  const lines = error ? undefined : readFileSync(jsonLines, "utf8").trimEnd().split("\n");
  return lines?.map((line) => JSON.parse(line)) ?? error?.message;
}

const COLUMNS = `id int, big bigint, price numeric(9, 2), wide numeric(38, 10), free numeric, single real, ratio float8,
  paid boolean, day date, wall timestamp, instant timestamptz, bytes bytea, doc jsonb, note text, tag uuid, list int[]`;

test.each(["rows", "bytes"])("values at the edges of each type go from PostgreSQL and back, as %s", async (path) => {
  await query(
    database,
    `drop table if exists edges, back; create table edges (${COLUMNS}); create table back (like edges);
    insert into edges values
      (1, 9223372036854775807, 9999999.99, 1234567890123456789012345678.0123456789, 1.250, 1.1, 0.1, true, '2027-03-01',
        '2027-03-28 02:30:00.123456', '2027-10-31 00:30:00.000001+00', '\\x00ff', '{"a": [1.5, null]}', e'é 😀\\t\\\\N\\n',
        '00000000-0000-0000-0000-000000000001', '{1,NULL}'),
      (-2147483648, -9223372036854775808, -0.01, -0.0000000001, 1e60, 'NaN', '-Infinity', false, '0044-03-15 BC',
        '0001-01-01 00:00:00.5 BC', '1890-01-01 00:00:00+00', '', '"text"', '', null, '{}'),
      (3, -5000000000, 0, 0, 17, '-0', 1e-300, null, 'infinity', '99999-12-31 23:59:59.999999', '-infinity', null, 'null',
        null, null, null),
      (4, 7, 12.5, 3, 'NaN', 3e38, 5e-324, true, '1969-12-31', '1969-12-31 23:59:59.999999', '2027-01-01 12:00+00', 'a',
        '[]', 'plain', null, null);
    insert into edges (id) values (5)`,
  );
  const parquet = at(`edges-${path}.parquet`);
  const berlin = { timeZone: "Europe/Berlin" };
  const steps = path === "rows" ? { steps: (rows: Rows) => rows.filter(() => true) } : {};
  const out = await sync(
    { from: { connection: database, table: "edges" }, ...steps, to: { parquet, mode: "replace" } },
    berlin,
  );
  expect(out.error).toBeUndefined();
  expect(JSON.stringify(out.services.logs)).toContain('free\\" is written as text');
  const back = await sync(
    { from: { parquet }, ...steps, to: { connection: database, table: "back", mode: "replace" } },
    berlin,
  );
  expect(back.error).toBeUndefined();
  const all = (table: string): Promise<unknown> => query(database, `select t::text from ${table} t order by id`);
  expect(await all("back")).toEqual(await all("edges"));

  const copy = at(`copy-${path}.parquet`);
  expect((await sync({ from: { parquet }, ...steps, to: { parquet: copy, mode: "replace" } })).error).toBeUndefined();
  expect(readFileSync(copy)).toEqual(readFileSync(parquet));
  const texts = [];
  for (const more of [{}, { steps: (rows: Rows) => rows.filter(() => true) }]) {
    await sync({ from: { parquet }, ...more, to: { csv: at("edges.csv"), mode: "replace" } });
    texts.push(readFileSync(at("edges.csv"), "utf8").replace("[1.5, null]", "[1.5,null]").replace('"": [', '"":['));
  }
  expect(texts[0]).toBe(texts[1]);

  const types = await duckRows(`select string_agg(column_type, ' ') from (describe from '${parquet}')`);
  expect(types[0]?.[0]).toBe(
    "INTEGER BIGINT DECIMAL(9,2) DECIMAL(38,10) VARCHAR FLOAT DOUBLE BOOLEAN DATE TIMESTAMP TIMESTAMP WITH TIME ZONE BLOB JSON VARCHAR VARCHAR VARCHAR",
  );
  const seen = await duckRows(`select big, price, wide, day, wall, epoch_us(instant) from '${parquet}' where id = 1`);
  expect(seen).toEqual([
    [
      "9223372036854775807",
      "9999999.99",
      "1234567890123456789012345678.0123456789",
      "2027-03-01",
      "2027-03-28 02:30:00.123456",
      "1824942600000001",
    ],
  ]);
  // These filters use the row group's statistics.
  expect(await duckRows(`select id from '${parquet}' where price < 0 or id < 0`)).toEqual([[-2147483648]]);
  expect(await duckRows(`select id from '${parquet}' where price = 9999999.99`)).toEqual([[1]]);
});

test.each(["snappy", "zstd", "gzip", "brotli", "lz4_raw"])("reads what DuckDB writes with %s", async (codec) => {
  const parquet = at(`${codec}.parquet`);
  await duckRows(`copy (select n::int as id, case when n % 3 > 0 then 'tag ' || n % 7 end as tag, md5(n::text) as hash
    from range(5000) t(n)) to '${parquet}' (compression ${codec}, row_group_size 2048, parquet_version v2)`);
  const expected = (await duckRows(`from '${parquet}'`)).map(([id, tag, hash]) => ({ id, tag, hash }));
  expect(await rowsIn(parquet)).toEqual(expected);
});

test("reads unsigned numbers, nanoseconds and nested values, and names a type that it lacks", async () => {
  await duckRows(`copy (select 18446744073709551615::ubigint as u, 4294967295::uinteger as w, time '10:00:00.5' as t,
    timestamp_ns '1969-12-31 23:59:59.999999999' as ns, [{n: 9007199254740993, d: 1.5}, null] as list, map {1: 'a'} as m
  ) to '${at("odd.parquet")}'`);
  expect(await rowsIn(at("odd.parquet"))).toMatchObject([
    { u: "18446744073709551615", w: 4294967295, t: "10:00:00.5", ns: "1969-12-31T23:59:59.999999999", m: { 1: "a" } },
  ]);
  expect(readFileSync(at("odd.parquet.jsonl"), "utf8")).toContain('"list":[{"n":9007199254740993,"d":1.5},null]');
  const append = await sync({
    from: { parquet: at("odd.parquet") },
    to: { parquet: at("odd.parquet"), mode: "append" },
  });
  expect(append.error?.message).toContain('the column "t" has a type that can be read but not written (TIME)');
  await duckRows(`copy (select interval 1 day as wait) to '${at("interval.parquet")}'`);
  expect(await rowsIn(at("interval.parquet"))).toContain(
    'the type INTERVAL in the column "wait", which is not supported',
  );
});

test("text is read as the declared types, and a value that does not fit is dirty", async () => {
  writeFileSync(at("prices.csv"), "price;at;paid\n1.250;01.07.2027 10:00;yes\n0,125;02.07.2027;no\n;;no\n");
  const to = {
    parquet: at("prices.parquet"),
    types: { price: "decimal(8, 2)", at: "instant", paid: "boolean" },
  } as const;
  const from = { csv: at("prices.csv"), decimalMark: ",", dateOrder: "dmy" } as const;
  const load = await sync(
    { from, to: { ...to, mode: "replace" }, tolerance: { rows: 1 } },
    { timeZone: "Europe/Berlin" },
  );
  expect(load.output).toMatchObject({ written: 2, dirty: 1 });
  expect(await rowsIn(to.parquet)).toEqual([
    { price: "1250.00", at: "2027-07-01T08:00:00Z", paid: true },
    { price: null, at: null, paid: false },
  ]);
});

test("a schema gives the types, and an upsert keeps them", async () => {
  const schema = z.object({ id: z.int(), day: z.iso.date(), score: z.number() });
  const parquet = at("scores.parquet");
  for (const text of ["1,2027-03-01,5\n2,2027-03-01,6", "2,2027-03-02,6.5"]) {
    writeFileSync(at("scores.csv"), `id,day,score\n${text}\n`);
    const to = { parquet, mode: "upsert", key: ["id"] as string[] } as const;
    expect(
      (await sync({ from: { csv: at("scores.csv") }, steps: (rows) => rows.schema(schema), to })).error,
    ).toBeUndefined();
  }
  expect(await duckRows(`select typeof(id), typeof(day), score from '${parquet}'`)).toEqual([
    ["BIGINT", "DATE", 5],
    ["BIGINT", "DATE", 6.5],
  ]);
});

test("a pattern loads every file, and a row that the table refuses is dirty", async () => {
  for (const part of [1, 2])
    await duckRows(`copy (select ${part} * unnest([1, 20000]) as n) to '${at(`part-${part}.parquet`)}'`);
  await query(database, "create table parts (n smallint)");
  const to = { connection: database, table: "parts", mode: "replace" } as const;
  const load = async (name: string): Promise<unknown> =>
    (await sync({ from: { parquet: at(name) }, to, tolerance: { rows: 1 } })).output;
  expect(await load("part-2.parquet")).toMatchObject({ written: 1, dirty: 1 });
  expect(await load("part-*.parquet")).toMatchObject({ written: 3, dirty: 1 });
});

test("rows that fill several pages and row groups keep their order", async () => {
  const parquet = at("many.parquet");
  const many =
    "select n, n % 3 = 0 as third, nullif(repeat('x', n % 600), '') as text from generate_series(1, 60000) n";
  const to = { parquet, compression: "none", mode: "replace" } as const;
  expect((await sync({ from: { connection: database, query: many }, to })).error).toBeUndefined();
  const right = "n = file_row_number + 1 and third = (n % 3 = 0) and coalesce(length(text), 0) = n % 600";
  expect(
    await duckRows(`select count(*) from read_parquet('${parquet}', file_row_number = true) where ${right}`),
  ).toEqual([["60000"]]);
  expect(await duckRows(`select num_row_groups from parquet_file_metadata('${parquet}')`)).toEqual([["2"]]);
});
