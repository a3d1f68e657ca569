import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connection, task } from "tidegate";
import { databaseConformance, nodeKindConformance, runTask } from "tidegate/testing";
import { afterAll, expect, test } from "vitest";
import { sqlite } from "./declare.ts";

const folder = mkdtempSync(join(tmpdir(), "sqlite-"));
afterAll(() => rmSync(folder, { recursive: true }));

const cases = databaseConformance({
  kind: sqlite,
  url: () => `sqlite:${folder}/scratch.db`,
  wrongUrl: () => `sqlite:${folder}/no/such/folder/scratch.db`,
  types: {
    ...{ text: "text", integer: "integer", bigint: "integer", float: "real", boolean: "boolean" },
    ...{ date: "date", timestamp: "datetime", json: "json text", binary: "blob" },
  },
});
for (const { name, run } of cases) test(name, run);

process.env.SHOP_URL = `sqlite:${folder}/shop.db`;
const shop = connection("shop", { kind: sqlite, urlFrom: "SHOP_URL" });

const sqlCases = nodeKindConformance({
  succeeds: {
    nodes: (node) => node.sql("n", { connection: shop, sql: "select 1 as n", rows: true }),
    output: [{ n: 1 }],
  },
  fails: { nodes: (node) => node.sql("n", { connection: shop, sql: "select * from missing" }), message: "missing" },
});
for (const each of sqlCases) test(`a SQL node ${each.name}`, each.run);

async function run(nodes) {
  const { nodes: ended, outputs } = await runTask(task("t", { nodes }), { period: "2027-03-01" });
  return outputs.n ?? ended.n.reason;
}
const script = (sql) => run((node) => node.sql("n", { connection: shop, sql, rows: true }));

function replace(table, text) {
  const csv = join(folder, `${table}.csv`);
  writeFileSync(csv, text);
  return run((node) => node.sync("n", { from: { csv }, to: { connection: shop, table, mode: "replace" } }));
}

test("a trigger's body is one statement, and a row that it drops is not written", async () => {
  await script(`create table [a;b] (id integer);
    create trigger odd before insert on [a;b] begin select case when new.id % 2 then raise(ignore) end; end`);
  expect(await replace("a;b", "id\n1\n2\n")).toMatchObject({ read: 2, written: 1 });
});

test("a number that SQLite would round is refused", async () => {
  await script("create table prices (id integer, price decimal)");
  expect(await replace("prices", "id,price\n9223372036854775808,1\n")).toContain("has over 64 bits");
  expect(await replace("prices", "id,price\n1,0.12345678901234567891\n")).toContain("more digits");
});

test("a replace does not cascade to another table", async () => {
  await script(`create table shops (id integer primary key); insert into shops values (1);
    create table sales (shop integer references Shops on delete cascade); insert into sales values (1)`);
  expect(await replace("shops", "id\n1\n")).toContain("sales");
  expect(await script("select shop from sales")).toEqual([{ shop: 1 }]);
});
