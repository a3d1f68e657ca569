import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { sync } from "../../../../test/support/data-nodes.ts";
import { filesInMemory, memory } from "../../../../test/support/file-extensions.ts";

const storage = memory({ bucket: "b" });
const put = (name, content) =>
  filesInMemory.set(`memory://b/${name}`, { bytes: Buffer.from(content), modifiedAt: new Date() });
const get = (name) => filesInMemory.get(`memory://b/${name}`)?.bytes.toString();

async function load(content, { steps, format = "csv", tolerance, ...options } = {}) {
  put("in", content);
  filesInMemory.delete("memory://b/out");
  const to = { jsonLines: "out", storage, mode: "replace", ifEmpty: "clear" };
  const { error, output, services } = await sync({
    from: { [format]: "in", storage, ...options },
    steps,
    to,
    tolerance,
  });
  const rows = error
    ? undefined
    : get("out")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
  return { rows, message: error?.message, output, statistics: services.statistics, dirty: services.dirtyRows };
}

test.each([
  ["sku,qty,\nA1,4,\nB2,5,\nD4,none,checked\n", ["sku", "qty"], 2, [4]],
  ["name,city,\nAnn,Oslo,\nBo,Rome,vip\nCy,Bern,\n", ["name", "city"], 2, [3]],
  ["name,city\nAnn,Oslo\n\nBo,Rome,vip\nCy,Bern\n", ["name", "city"], 2, [4]],
  ["tag\nred\nred;blue\n", ["tag"], 2, []],
  ["Stock report,,\nsku,qty,note\nA1,4,\n", ["sku", "qty", "note"], 1, []],
  ["Account,12345\nCurrency,EUR\n\nday,amount,note\n2027-03-01,5,x\n", ["day", "amount", "note"], 1, []],
  ['Sales; March\n"sku","qty"\n"A1","4"\n"",""\n', ["sku", "qty"], 1, []],
  ["region,2026,2027\nnorth,5,6\n", ["2026", "2027", "region"], 1, []],
  ["sku,qty\nA1,4\nsku,qty\nB2,5\n", ["sku", "qty"], 2, [3]],
])("the header of %j is found, and no row is lost", async (content, names, written, dirtyLines) => {
  const { rows, dirty, message } = await load(content, { tolerance: { rows: 1 } });
  expect(message).toBeUndefined();
  expect([Object.keys(rows[0]), rows.length, dirty.map(({ line }) => line)]).toEqual([names, written, dirtyLines]);
});

test.each([
  ["1,Ann\n2,Bo\n", "line 1 looks like a row and not a header"],
  ['"1","Ann"\n"2","Bo"\n', "line 1 looks like a row and not a header"],
  ["2027-03-01\n2027-03-02\n", "line 1 looks like a row"],
  ["tag\nred;blue\ngreen;grey\n", "the header could be line 1, or line 2"],
  ["name,\nAnn,\nBo,vip\nCy,\n", "the header could be line 1, or line 3"],
  ["Tags\n\ntag\nred\n", "line 1 could be the header or a title"],
  ['id,note\n1,"say \\"hi\\""\n', 'set escape: "\\\\"'],
  ['id\tnote\n1\t"Best" seller\n', "set quote: false"],
  ['id\tnote\n1\t"open\n2\tok\n3\tsize 5"\n', "lines 2 to 4 could be one row"],
  [gzipSync(gzipSync("id\n1\n")), "compressed with gzip"],
  ["<!DOCTYPE html>\n<p>Not found</p>\n", "an HTML or XML page"],
  [Buffer.from("id,note\n1,a\n", "utf16le"), "name its encoding"],
  [`id,note\n${"1,".repeat(200_000)}\n`, "line 2: a row has over 100000 cells"],
])("the cause is named: %#", async (content, message) => expect((await load(content)).message).toContain(message));

test.each([
  ['id,note\n1,"say \\"hi\\" C:\\new\\\\"\n', { escape: "\\" }, ['say "hi" C:\\new\\']],
  ['id\tnote\n1\t"open\n2\tsize 5"\n', { quote: false }, ['"open', 'size 5"']],
  ['id\tnote\n1\t"open\n2\tsize 5"\n', { quote: '"' }, ["open\n2\tsize 5"]],
  ["id\tnote\n1\ta\\tb\\\nc\\\\\n2\t\\N\n", { quote: false, escape: "\\" }, ["a\tb\nc\\", null]],
  ["id,note\n1,'it''s, \"ok\"'\n", { quote: "'" }, ['it\'s, "ok"']],
  ["sep=;\nID;Note\n1;a\n", { columns: ["id", "note"] }, ["a"]],
])("%j loads with %j", async (content, options, notes) => {
  expect((await load(content, options)).rows.map(({ note }) => note)).toEqual(notes);
});

test("every line is the header, a row, a title or a blank, and no title has two values", async () => {
  const cell = fc.constantFrom("", "", "a", "b c d", "1", "2027-03-01");
  const lines = fc.array(fc.array(cell, { maxLength: 3 }), { minLength: 1, maxLength: 7 });
  let loaded = 0;
  const property = fc.asyncProperty(lines, fc.constantFrom(",", ";"), async (cells, separator) => {
    const { output, statistics } = await load(cells.map((line) => `${line.join(separator)}\n`).join(""), {
      tolerance: { percent: 100 },
    });
    if (!output) return;
    loaded++;
    const { titles = 0, blanks = 0 } = statistics;
    expect(1 + output.written + output.dirty + titles + blanks).toBe(cells.length);
    const passedOver = cells.filter((line) => line.some(Boolean)).slice(0, titles);
    expect(passedOver.filter((line) => line.filter((text) => /^\d/.test(text)).length > 1)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
  expect(loaded).toBeGreaterThan(50);
});

test("JSON Lines count their blank lines, and a line of too many values is dirty", async () => {
  const content = `\n{"a":1}\n \n{"a":[${"0,".repeat(1_000_001)}0]}\n`;
  const { output, statistics, dirty } = await load(content, { format: "jsonLines", tolerance: { rows: 1 } });
  expect([output.written, statistics.blanks, dirty[0].reason]).toEqual([1, 2, "it has over 1000000 values"]);
});

const numbers = (rows) => rows.schema(z.object({ n: z.number() }));
const mapped = (change) => (rows) => numbers(rows.map((row) => Object.assign(row, { n: change(row.n) })));
const dates = z.object({ a: z.iso.date(), n: z.iso.date() });

test.each([
  ["n;x\n1.250 €;a\n17 €;a\n", { decimalMark: ",", steps: mapped((n) => n.replace(" €", "")) }, [1250, 17]],
  ["n;x\n 1,250;a\n", { decimalMark: ",", steps: mapped((n) => n.trim()) }, [1.25]],
  ["n;x\n12,5;a\n", { decimalMark: ",", steps: mapped((n) => n.replace(",", ".")) }, [12.5]],
  ["n;x\n1,250;a\n", { decimalMark: ",", steps: mapped((n) => n.replace(",", ".")) }, "since a step made it"],
  ["n\tx\n1.000\t3,50\n2.000\t4,25\n", {}, '"1.000" is ambiguous'],
  ["n\tx\n1.000\t3,50\n2,5\t4,25\n", {}, [1000, 2.5]],
  ["n,x\n1.250,a\n17,b\n", {}, '"1.250" is ambiguous'],
  ["n,x\n1.250,a\n2.125,b\n", {}, [1.25, 2.125]],
  ["n,x\n1.000,a\n", { steps: (rows) => rows.schema(z.object({ n: z.int() })) }, '"1.000" is ambiguous'],
  [
    `n\tx\n${"1.250\t1\n".repeat(1100)}1.250\t2,5\n`,
    { steps: (rows) => rows.schema(z.object({ n: z.number(), x: z.number() })) },
    "could be thousands",
  ],
  ['{"n":1.000}\n{"n":"1.000"}', { format: "jsonLines", decimalMark: "," }, [1, 1000]],
  ['{"n":"1,250"}\n{"n":"2,5"}', { format: "jsonLines" }, [1.25, 2.5]],
  [
    "a,n\n01/02/2027,01/02/2027\n13/02/2027,03/04/2027\n",
    { steps: (rows) => rows.schema(dates) },
    'Column "n", line 2',
  ],
  [
    "a,b\n01/02/2027,01/02/2027\n13/02/2027,02/13/2027\n",
    { steps: (rows) => rows.rename({ b: "n" }).schema(dates) },
    ["2027-01-02", "2027-02-13"],
  ],
])("a value means what its declaration or its own column says: %#", async (content, options, expected) => {
  const { rows, message } = await load(content, { steps: numbers, ...options });
  if (typeof expected === "string") expect(message).toContain(expected);
  else expect(message ?? rows.map(({ n }) => n)).toEqual(expected);
});

test.each([
  "out.csv.zst",
  "out.jsonl.gz",
  "out.parquet",
  "OUT.XLSX",
  "out.jsonl",
  "sftp://host/out.csv",
  "s3://bucket/out.csv",
])("%s is not written as CSV on the disk", async (path) => {
  const from = { csv: "in", storage };
  const fault = /ends in \.\w+, but would be written as plain csv|is a URL/;
  await expect(sync({ from, to: { csv: path, mode: "replace" } })).rejects.toThrow(fault);
  expect((await sync({ from, to: { csv: () => path, mode: "replace" } })).error.message).toMatch(fault);
});

test.each([{ mode: "append" }, { mode: "upsert", key: ["id"] }])("a lost column must be declared: %j", async (mode) => {
  put("in", "id\n2\n");
  put("kept", "id,name\r\n1,a\r\n");
  filesInMemory.delete("memory://b/.kept.appends.json");
  const settings = (more) => ({ from: { csv: "in", storage }, to: { csv: "kept", storage, ...mode, ...more } });
  expect((await sync(settings())).error.message).toContain('leftOut: ["name"]');
  await sync(settings({ leftOut: ["name"] }));
  expect(get("kept")).toBe("id,name\r\n1,a\r\n2,\r\n");
});

test("the dirty rows never take the place of the source", async () => {
  put("in", "id\n1\n");
  const from = { csv: "in", storage };
  const { error } = await sync({ from, to: { csv: "out", storage, mode: "replace" }, dirtyRows: from });
  expect([error.message, get("in")]).toEqual([expect.stringContaining("would overwrite"), "id\n1\n"]);
});

test.each([
  ["Account,12345\n\nsku,qty\nA1,4\n", [{ sku: "A1", qty: "4" }]],
  ["A1,4\nsku,qty\nZ9,5\n", "line 1 looks like a row, but is above the header"],
  ["apple,few\npear,many\nsku,qty\nyam,none\n", "line 1 looks like a row, but is above the header"],
])("a header that is found by its names has only titles above it: %j", async (content, expected) => {
  const steps = (rows) => rows.schema(z.object({ sku: z.string(), qty: z.string() }));
  const { rows, message } = await load(content, { steps });
  expect(rows ?? message).toEqual(typeof expected === "string" ? expect.stringContaining(expected) : expected);
});

test("a byte order mark that contradicts the encoding is refused", async () => {
  expect((await load("\uFEFFid,name\n1,é\n", { encoding: "latin1" })).message).toContain("the file is UTF-8");
});

test("a replace waits for an append that is under way, which would undo it", async () => {
  put("in", "id\n1\n");
  put("other", "id\n2\n");
  put("raced", "id\n0\n");
  let replacing: Promise<unknown> | undefined;
  async function meanwhile() {
    replacing = sync({ from: { csv: "other", storage }, to: { csv: "raced", storage, mode: "replace" } });
    await Promise.race([replacing, setTimeout(100)]);
    return true;
  }
  const to = { csv: "raced", storage, mode: "append" };
  await sync({ from: { csv: "in", storage }, steps: (rows) => rows.filter(meanwhile), to });
  await replacing;
  expect(get("raced")).toBe("id\n2\n");
});

test("rows that a step makes large are written before their batch ends", async () => {
  put("in", `id\n${"1\n".repeat(20)}`);
  const pieces = [];
  const create = async () => ({
    write: async ({ length }) => void pieces.push(length),
    async commit() {},
    async close() {},
  });
  const counting = { ...storage, connect: async (context) => ({ ...(await storage.connect(context)), create }) };
  await sync({
    from: { csv: "in", storage },
    steps: (rows) => rows.map(() => ({ text: "x".repeat(1_000_000) })),
    to: { csv: "large", storage: counting, mode: "replace" },
  });
  expect(pieces.map((bytes) => Math.floor(bytes / 1_000_000))).toEqual([5, 5, 5, 5]);
});
