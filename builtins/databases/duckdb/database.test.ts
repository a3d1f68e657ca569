import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, describe, expect, test } from "vitest";
import { attemptNode, connectionTo, query, sync } from "../../../test/support/data-nodes.ts";
import { databaseConformance } from "../../../testing.ts";
import { duckdb } from "./database.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-duckdb-"));
const at = (name: string): string => join(folder, name);
const lake = { ...connectionTo(`duckdb:${at("lake.duckdb")}`), kind: duckdb };
const memory = { ...connectionTo("duckdb::memory:"), kind: duckdb };
afterAll(() => rmSync(folder, { recursive: true }));

describe("conformance", () => {
  const cases = databaseConformance({
    kind: duckdb,
    url: () => `duckdb:${at("scratch.duckdb")}`,
    wrongUrl: () => `duckdb:${at("no/such/folder/scratch.duckdb")}`,
    types: {
      ...{ text: "varchar", integer: "integer", bigint: "bigint", decimal: "decimal(29, 9)", float: "double" },
      ...{ boolean: "boolean", date: "date", timestamp: "timestamp", json: "json", binary: "blob" },
    },
  });
  for (const { name, run } of cases) test(name, run);
});

test("one SQL node joins files for the period, in the task's zone", async () => {
  writeFileSync(at("orders.csv"), "shop,at\n1,2027-02-28 23:30:00Z\n1,2027-03-01 23:30:00Z\n");
  writeFileSync(at("shops.jsonl"), '{"shop":1,"name":"Oslo"}\n');
  const sql = `select name, "at", "at"::date as day from read_csv(:orders) join read_json(:shops) using (shop)
    where "at" >= :period_start and "at" < :period_end`;
  const values = { orders: at("orders.csv"), shops: [at("shops.jsonl")] };
  const joined = await attemptNode((node) => node.sql("n", { connection: memory, sql, values, rows: true }), {
    timeZone: "Europe/Berlin",
  });
  expect(joined.output ?? joined.error).toEqual([{ name: "Oslo", at: "2027-02-28T23:30:00Z", day: "2027-03-01" }]);
});

test("nested values keep every digit, and no extension is downloaded", async () => {
  const nested = "select [{n: 9007199254740993, d: date '0044-03-15 (BC)'}, null] as list, map {1: 2.5} as m";
  expect(await query(memory, nested)).toEqual([[[{ n: "9007199254740993", d: "0044-03-15 BC" }, null], { 1: 2.5 }]]);
  expect(await query(memory, "select current_setting('autoinstall_known_extensions') as downloads")).toEqual([[false]]);
});

test("rows that a table would refuse are dirty, each with its cause", async () => {
  await query(
    lake,
    `create table stock (id int, "Sku Code" text, qty tinyint check (qty >= 0), sizes int[], price decimal(4, 2));
    create unique index by_id on stock (id); create unique index by_sku on stock ("Sku Code");
    insert into stock (id, "Sku Code") values (1, 'a'), (2, 'b')`,
  );
  const lines = [
    "1,a,5,[1],1.5",
    "3,b,1,,",
    "4,c,300,,",
    "5,d,-1,,",
    '6,e,1,"[""x""]",',
    "7,f,1,,1.234",
    "8,g,1,,",
    "8,g,2,,",
  ];
  writeFileSync(at("stock.csv"), ["id,Sku Code,qty,sizes,price", ...lines].join("\n"));
  const load = await sync({
    from: { csv: at("stock.csv") },
    to: { connection: lake, table: "STOCK", mode: "upsert", key: ["id"] },
    tolerance: { rows: 5 },
    dirtyRows: { jsonLines: at("dirty.jsonl") },
  });
  expect(load.output ?? load.error).toMatchObject({ written: 3, dirty: 5 });
  const dirty = readFileSync(at("dirty.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(Object.fromEntries(dirty.map(({ line, reason }) => [line, reason]))).toEqual({
    3: "another row has the same Sku Code",
    4: 'qty: "300" does not fit TINYINT',
    5: "it fails the check (qty >= 0)",
    6: expect.stringContaining("does not fit INTEGER[]"),
    7: expect.stringContaining("has more digits"),
  });
  expect(await query(lake, "select id, qty, sizes from stock order by id")).toEqual([
    [1, 5, [1]],
    [2, null, null],
    [8, 2, null],
  ]);
});

test("a table is created from a Parquet file's types, and a cursor reads only its new rows", async () => {
  const row = "1::bigint as id, 1.25::decimal(9, 2) as price, timestamp '2025-03-01 10:00:00.000001' as changed";
  await query(memory, `copy (select ${row}) to '${at("prices.parquet")}'; select 1 as done`);
  const prices = { connection: lake, table: "prices" };
  const load = await sync({
    from: { parquet: at("prices.parquet") },
    to: { ...prices, mode: "upsert", key: ["id"], create: true },
  });
  expect(load.error).toBeUndefined();
  expect(await query(lake, "select typeof(price) as type, changed from prices")).toEqual([
    ["DECIMAL(9,2)", "2025-03-01T10:00:00.000001"],
  ]);
  const from = { ...prices, cursor: "changed" };
  const to = { connection: lake, table: "seen", mode: "upsert", key: ["id"] as string[], create: true } as const;
  expect((await sync({ from, to })).error).toBeUndefined();
  await query(lake, "insert into prices values (2, 2, '2025-03-02'), (3, 3, '2020-01-01'); select 1 as done");
  expect((await sync({ from, to })).error).toBeUndefined();
  expect(await query(lake, "select id from seen order by id")).toEqual([["1"], ["2"]]);
});

test("a query that fails after its first rows fails the sync", async () => {
  const late = "select case when n < 300000 then n::int else error('late') end as n from range(300001) t(n)";
  const load = await sync({ from: { connection: memory, query: late }, to: { csv: at("late.csv"), mode: "replace" } });
  expect(load.error?.message).toContain("late");
});

test("a node that is stopped interrupts its query, and leaves the file to other processes", async () => {
  const sql = "select count(*) from range(1000000000000) t(n) where n % 7 = 8";
  const signal = AbortSignal.timeout(300);
  const stopped = await attemptNode((node) => node.sql("n", { connection: lake, sql }), { signal });
  expect(stopped.output).toBeUndefined();
  await query(lake, "select 1");
  const script = 'require("@duckdb/node-api").DuckDBInstance.create(process.argv[1]).then(() => console.log("open"))';
  expect((await execa(process.execPath, ["-e", script, at("lake.duckdb")])).stdout).toBe("open");
});
