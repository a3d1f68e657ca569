// Files that would load without an error, and wrongly.
import fc from "fast-check";
import { beforeEach, expect, test } from "vitest";
import { z } from "zod";
import { sync } from "../../../../test/support/data-nodes.ts";
import { filesInMemory, memory } from "../../../../test/support/file-extensions.ts";

const storage = memory({ bucket: "b" });
const put = (name, content) =>
  filesInMemory.set(`memory://b/${name}`, { bytes: Buffer.from(content), modifiedAt: new Date() });
const get = (name) => filesInMemory.get(`memory://b/${name}`)?.bytes.toString();
beforeEach(() => filesInMemory.clear());

/** Gives the error's message, or else the target's text. */
async function load(content, { old, from, to, format = "csv", ...settings } = {}) {
  put("in", content);
  if (old) put("out", old);
  const { error } = await sync({
    from: { [format]: "in", storage, ...from },
    to: { [format]: "out", storage, mode: "replace", ...to },
    ...settings,
  });
  if (error && old) expect(get("out")).toBe(old.toString());
  return error?.message ?? get("out");
}

const latin1 = (text) => Buffer.from(text, "latin1");
const as1252 = { from: { encoding: "windows-1252" } };
const lenient = { tolerance: { rows: 9 } };
const old = "id,n\n1,2\n";
const oldJson = { old: '{"id":1}\n', format: "jsonLines" };
const days = { from: { dateOrder: "dmy" }, steps: (rows) => rows.schema(z.object({ day: z.iso.date() })) };
const append = { mode: "append" };

test.each([
  ["Internal Server Error\nplease retry\n", { old }, "has none of the columns of"],
  ["Forbidden\n", { old, to: { ifEmpty: "clear" } }, "it has Forbidden"],
  ['{"error":"rate limit"}\n', oldJson, "it has error"],
  ['{"error":"rate limit"}\n', { ...oldJson, steps: (rows) => rows.map(({ id }) => ({ id })) }, "it has no values"],
  ['id,n\n1,"TV 32\n2,radio\n3,TV 40"\n4,x\n', {}, "lines 2 to 4 could be one row"],
  ['id;n\n1;"TV 32\r\n3;TV 40"\n4;x\n', {}, "lines 2 to 3 could be one row"],
  ["A1,4\nB2,5\n\nsku,qty,x\nC,1,2\n", {}, "line 1 looks like a row, but is above the header"],
  ["A1,4\n\nsku,qty,x\nC,1,2\n", { steps: (rows) => rows.rename({ sku: "id" }) }, "line 1 looks like a row"],
  ["Ann,4\nBo,5\n\nsku,qty,x\nC,1,2\n", {}, "line 1 looks like a row"],
  ["Ann,4,5\n\nsku,qty,x,y\nC,1,2,3\n", {}, "line 1 looks like a row"],
  ["Ann,Oslo\nBo,Rome\nCy,Oslo\n", {}, 'not a header, since it holds "Oslo"'],
  ["Ann,ann@example.com\nBo,bo@example.com\n", {}, 'not a header, since it holds "ann@example.com"'],
  ['id, n\nA, "TV 32\nB, radio\nC, TV 40"\nD, x\n', {}, "lines 2 to 4 could be one row"],
  ['id,n\n1,"TV 32\n2, TV 40"\n4,x\n', {}, "lines 2 to 3 could be one row"],
  ["sku,n\nA,x\nN,sku\ny,B\n", lenient, "line 3 repeats the header with its columns in another order"],
  ["sku,n\nA,x\nB,y\0\0\0", {}, "ends in NUL characters"],
  ["sku,n\nA,Müller\n", as1252, "the file is UTF-8, and would be garbled as windows-1252"],
  [`sku,n\n${"A,b\n".repeat(20_000)}A,Müller\n`, as1252, "the file is UTF-8"],
  ['\uFEFF{"id":1}\n', { from: { encoding: "gbk" }, format: "jsonLines" }, "the file is UTF-8"],
  [old, { old: latin1(`id,n\n${"1,aaaaaaaaa\n".repeat(20_000)}1,Bär\n`), to: append }, "Rows are added in UTF-8"],
  [old, { old: "id,n\n1,a\x1a", to: append }, "ends in Ctrl-Z"],
  ["day\n31/12/65\n", { ...days, ...lenient }, "the year could be 1965 or 2065"],
  ["day\nnever\nsoon\n", { ...days, ...lenient }, "Every row is dirty (2 read)"],
])("is refused: %#", async (content, settings, message) => expect(await load(content, settings)).toContain(message));

test.each([
  ["ID,extra\n3,4\n", { old }, "ID,extra\n3,4\n"],
  ["a\n3\n", { old, steps: (rows) => rows.schema(z.object({ a: z.int() })) }, "a\n3\n"],
  ['id,n\n1,"Main St\nOslo, Norway"\n', {}, 'id,n\n1,"Main St\nOslo, Norway"\n'],
  ['id,n\n1,"note\n"\n', {}, 'id,n\n1,"note\n"\n'],
  ['id,n\n1,"a\n2,b"\n', { from: { quote: '"' } }, 'id,n\n"1","a\n2,b"\n'],
  ["Account,12345\nBalance,9.5\n\nsku,qty,x\nC,1,2\n", {}, "sku,qty,x\nC,1,2\n"],
  ["sku,n\nA,x\nSKU,N\nB,y\n", lenient, "sku,n\nA,x\nB,y\n"],
  ["sku,n\nB,y\x1a", {}, "sku,n\nB,y\n"],
  ["sku,n\r\nB,y\r\n\x1a\x1a", {}, "sku,n\nB,y\n"],
  [latin1("sku,n\nÃ©,Müller\n"), as1252, "sku,n\nÃ©,Müller\n"],
  ["sku,n\nA,b\n", as1252, "sku,n\nA,b\n"],
  ["day\n31/12/29\n31/12/69\n", days, "day\n2029-12-31\n1969-12-31\n"],
])("loads: %#", async (content, settings, written) => expect(await load(content, settings)).toBe(written));

test("an upsert compares keys as numbers only where the new rows have numbers", async () => {
  const settings = { old: "id,p\n007,1\n1.0,1\n10,1\n0,1\n", to: { mode: "upsert", key: ["id"] } };
  const steps = (rows) => rows.schema(z.object({ id: z.number(), p: z.number() }));
  expect(await load("id,p\n007,5\n1,3\n", { ...settings, steps })).toBe("id,p\n10,1\n0,1\n7,5\n1,3\n");
  expect(await load("id,p\n7,5\n", settings)).toBe(`${settings.old}7,5\n`);
});

test("rows that look like a header or like several rows are read back as they were written", async () => {
  const pieces = fc.array(fc.constantFrom("a", "B", "A", "b", ",", "\n", '"', " "), { minLength: 1, maxLength: 5 });
  const cell = fc.oneof(
    fc.constantFrom("a", "b", "A", "B", "a\nb,a"),
    pieces.map((parts) => parts.join("")),
  );
  const property = fc.asyncProperty(fc.array(fc.record({ a: cell, b: cell }), { minLength: 1 }), async (rows) => {
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
    put("in", text);
    await sync({ from: { jsonLines: "in", storage }, to: { csv: "csv", storage, mode: "replace" } });
    const { error } = await sync({ from: { csv: "csv", storage }, to: { jsonLines: "out", storage, mode: "replace" } });
    expect(error?.message ?? get("out")).toBe(text);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("an append to JSON Lines misses a field that all the old rows have, and no other", async () => {
  const given = { old: '{"id":1,"n":2,"note":"a"}\n{"id":2,"n":null}\n', format: "jsonLines" };
  expect(await load('{"id":3}\n', { ...given, to: append })).toContain('leftOut: ["n"]');
  expect(await load('{"id":3}\n', { ...given, to: { ...append, leftOut: ["n"] } })).toBe(`${given.old}{"id":3}\n`);
  filesInMemory.clear();
  expect(await load('{"id":3,"n":4}\n', { ...given, to: append })).toBe(`${given.old}{"id":3,"n":4}\n`);
});
