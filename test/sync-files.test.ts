import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import type { CsvHabits } from "../builtins/nodes/sync/files/declare.ts";
import type { Rows } from "../index.ts";
import { attemptNode, sync } from "./support/data-nodes.ts";

let folder: string;
let source: string;
let target: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "sync-files-"));
  [source, target] = [join(folder, "source"), join(folder, "target")];
  return () => rm(folder, { recursive: true });
});

const order = z.object({ order_id: z.int(), day: z.iso.date(), amount: z.number(), paid: z.boolean().optional() });

async function load(content: string | Buffer, habits: CsvHabits = {}) {
  await writeFile(source, content);
  const steps = (rows: Rows) => rows.schema(order);
  const { error } = await sync({ from: { csv: source, ...habits }, steps, to: { jsonLines: target, mode: "replace" } });
  return error?.message ?? (await readFile(target, "utf8"));
}

test.each<[string | Buffer, CsvHabits?]>([
  ["order_id,day,amount,paid\n1,2027-02-01,1234.5,true"],
  ["\uFEFFOrders, February\r\n\r\nOrder ID;DAY;Amount;Paid;;\r\n;;;;;\r\n1;1 Feb 2027;1.234,50;Yes;;\r\n"],
  ['sep=|\n"order_id"|"day"|"amount"|"paid"\n"1"|"2027/2/1"|"1,234.50"|"1"\n'],
  ["1\t01/02/2027\t1 234,5\tt\r", { columns: ["order_id", "day", "amount", "paid"], dateOrder: "dmy" }],
  [Buffer.from("\uFEFForder_id,day,amount,paid\n1,2027年2月1日,1234.5,y", "utf16le"), { encoding: "utf-16le" }],
])("a file as people save it loads the same: %#", async (content, habits) => {
  expect(await load(content, habits)).toBe('{"order_id":1,"day":"2027-02-01","amount":1234.5,"paid":true}\n');
});

test.each([
  [
    'order_id,day,amount\n1,2027-02-01,"1,234"',
    'line 2: "1,234" is ambiguous: it could be 1234 or 1.234. Set decimalMark',
  ],
  ["order_id;day;amount\n1;2027-02-01;1.234", 'line 2: "1.234" is ambiguous'],
  ["order_id,day,amount\n1,2027-02-01,0.12345678901234567891", "has more digits than z.number() can hold"],
  ["order_id,day,total\n1,2027-02-01,5", 'The source has no column "amount". It has: order_id, day, total.'],
  ['order_id,day,amount\n1,"2027-02-01,5\n', "line 2: a cell opens with a quote"],
  [Buffer.from("order_id,caf\xe9", "latin1"), "the file is not utf-8 text"],
  ["\n", "has no header"],
])("a file that cannot be trusted is refused: %#", async (content, message) => {
  expect(await load(content)).toContain(message);
  expect(await readdir(folder)).toEqual(["source"]);
});

test("spaces after separators are dropped only if the header has them too", async () => {
  const copied = async (text: string) => {
    await writeFile(source, text);
    await sync({ from: { csv: source }, to: { jsonLines: target, mode: "replace" } });
    return JSON.parse(await readFile(target, "utf8"));
  };
  expect(await copied('a, b, c, d\n1, x, , " y"')).toEqual({ a: "1", b: "x", c: null, d: " y" });
  expect(await copied("a,b\n1, x")).toEqual({ a: "1", b: " x" });
});

test("steps are typed, run in order, and can use the period", async () => {
  await writeFile(join(folder, "20270301.csv"), "No,cents\n1,250\n2,NULL\n");
  const { output } = await attemptNode((node) =>
    node.sync("n", {
      from: { csv: ({ period }) => join(folder, `${period.format("yyyyMMdd")}.csv`), nulls: ["NULL"] },
      steps: (rows, { period }) =>
        rows
          .rename({ No: "id" })
          .schema(z.object({ id: z.bigint(), cents: z.int().nullable() }))
          .rename({ cents: "price" })
          .filter(async (row) => row.price !== null)
          .map((row) => {
            expectTypeOf(row).toEqualTypeOf<{ id: bigint; price: number | null }>();
            return { ...row, day: period.key };
          }),
      to: { csv: target, mode: "replace" },
    }),
  );
  expect(output).toEqual({ read: 2, written: 1, filtered: 1, dirty: 0 });
  expect(await readFile(target, "utf8")).toBe("id,price,day\n1,250,2027-03-01\n");
});

test("a step that throws fails the node, names the line and leaves the file alone", async () => {
  await Promise.all([writeFile(source, '\n{"a":"{"}'), writeFile(target, "before")]);
  const steps = (rows: Rows) => rows.map((row) => JSON.parse(String(row.a)));
  const { error } = await sync({
    from: { jsonLines: source },
    steps,
    to: { csv: target, mode: "replace" },
    tolerance: { rows: 5 },
  });
  expect(error?.message).toContain("A step failed on line 2");
  expect(await readFile(target, "utf8")).toBe("before");
});

test("JSON Lines keep their digits, and lines that are not objects are dirty", async () => {
  const good = '{"id":12345678901234567890,"price":1.50,"deep":[{"x":1e400}],"__proto__":null}\n';
  await writeFile(source, `${good}[1]\n{"cut":\n${"[".repeat(9999)}\n`);
  const { services } = await sync({
    from: { jsonLines: source },
    to: { jsonLines: target, mode: "replace" },
    tolerance: { rows: 3 },
  });
  expect(await readFile(target, "utf8")).toBe(good);
  expect(services.dirtyRows.map(({ line }) => line)).toEqual([2, 3, 4]);
});

test("formulas stay as they are in a data file, and become text in one for spreadsheets", async () => {
  await writeFile(source, '{"=h":"=1+1","b":"-5","c":"x;@y"}');
  const { services } = await sync({ from: { jsonLines: source }, to: { csv: target, mode: "replace" } });
  expect(await readFile(target, "utf8")).toBe('=h,b,c\n=1+1,-5,"x;@y"\n');
  expect(services.logs[0]?.message).toContain("set forSpreadsheet");
  await sync({ from: { jsonLines: source }, to: { csv: target, mode: "replace", forSpreadsheet: true } });
  expect(await readFile(target, "utf8")).toBe("\uFEFF'=h,b,c\r\n'=1+1,-5,\"x;@y\"\r\n");
});

test("appends to a file follow its header, and each is applied once", async () => {
  await Promise.all([writeFile(source, "a,b\n1,2\n"), writeFile(target, "b;a\n0;0")]);
  const settings = { from: { csv: source }, to: { csv: target, mode: "append" } } as const;
  const circumstances = [{ idempotencyKey: "same" }, { idempotencyKey: "same" }, { day: "2027-03-02" }];
  await Promise.all(circumstances.map((each) => sync(settings, each)));
  expect((await sync(settings)).error?.message).toContain("has already appended");
  expect(await readFile(target, "utf8")).toBe("b;a\n0;0\n2;1\n2;1\n");
  await rm(target);
  await sync(settings);
  expect(await readFile(target, "utf8")).toBe("a,b\n1,2\n");
});

test.each([
  [{ from: { cvs: "a" } }, "from needs exactly one of: csv, jsonLines, parquet, xlsx, file, query, table, rows."],
  [{ from: { csv: "a", dateOder: "dmy" } }, 'Did you mean "dateOrder"'],
  [{ to: { csv: "b", mode: "merge" } }, 'to.mode "merge" is not "append", "replace" or "upsert".'],
])("check names what is wrong with %j", async (wrong, fault) => {
  await expect(sync({ from: { csv: "a" }, to: { csv: "b", mode: "replace" }, ...wrong } as never)).rejects.toThrow(
    fault,
  );
});

test.each([
  ["csv", 'id;name\n1;"a;b"\n2;old\n3;""\n4;', 'id;name\n1;"a;b"\n3;""\n4;\n5;x\n2;last\n'],
  ["csv", undefined, "id,name\n5,x\n2,last\n"],
  [
    "jsonLines",
    '{"id":12345678901234567890,"n":1.50}\n{"id":2}\n',
    '{"id":12345678901234567890,"n":1.50}\n{"id":"5","name":"x"}\n{"id":"2","name":"last"}\n',
  ],
])("an upsert into %s keeps the last row of each key, and the others unchanged: %#", async (format, before, after) => {
  if (before) await writeFile(target, before);
  await writeFile(source, "id,name\n2,first\n5,x\n,no key\n2,last\n");
  const settings = {
    from: { csv: source },
    to: { [format]: target, mode: "upsert", key: ["id"] },
    tolerance: { rows: 1 },
  };
  for (const _again of [1, 2]) {
    expect((await sync(settings as never)).output).toMatchObject({ written: 3, dirty: 1 });
    expect(await readFile(target, "utf8")).toBe(after);
  }
  expect((await readdir(folder)).sort()).toEqual(["source", "target"]);
});

test("an upsert leaves a file alone if a row that was in it cannot be read", async () => {
  const before = "id,name\n1,a\n2,b\n,c\n";
  await Promise.all([writeFile(target, before), writeFile(source, "id,name\n1,z\n")]);
  const { error } = await sync({ from: { csv: source }, to: { csv: target, mode: "upsert", key: ["id"] } });
  expect(error.message).toContain("line 4: id: is part of the key, and is empty");
  expect([await readFile(target, "utf8"), (await readdir(folder)).length]).toEqual([before, 2]);
});
