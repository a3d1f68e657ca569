import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { strToU8, unzipSync, zipSync } from "fflate";
import readExcelFile from "read-excel-file/node";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { connectionTo, sync } from "../../../test/support/data-nodes.ts";
import { duckdb } from "../../databases/duckdb/database.ts";
import type { XlsxReadOptions } from "./format.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-xlsx-"));
const at = (name: string): string => join(folder, name);
afterAll(() => rmSync(folder, { recursive: true }));

const text = (value: string): string => `<c t="inlineStr"><is><t>${value}</t></is></c>`;
const number = (value: number | string, style = 0): string => `<c s="${style}"><v>${value}</v></c>`;
const rows = (...lines: string[][]): string =>
  `<sheetData>${lines.map((cells) => `<row>${cells.join("")}</row>`).join("")}</sheetData>`;
const STYLES = { date: 1, duration: 2, postcode: 3, quoted: 4 };
const EMPTY = "<c/>";

function workbook(sheets: Record<string, string>, properties = ""): string {
  const names = Object.keys(sheets);
  const relation = (id: string, type: string): string =>
    `<Relationship Id="${id}" Type="x/${type}" Target="${id}.xml"/>`;
  const parts = {
    "xl/workbook.xml": `<workbook>${properties}${names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join("")}</workbook>`,
    "xl/_rels/workbook.xml.rels": `<R>${names.map((name) => relation(name, "worksheet")).join("")}${relation("styles", "styles")}${relation("strings", "sharedStrings")}</R>`,
    "xl/styles.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="0 &quot;days&quot;"/></numFmts>
      <cellXfs>${[0, 14, 46, 164, 165].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></s>`,
    "xl/strings.xml":
      "<sst><si><r><t>a_x000D_</t></r><r><t> &#128512;&amp;lt;</t></r><rPh><t>reading</t></rPh></si></sst>",
    ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, `<worksheet>${sheets[name]}</worksheet>`])),
  };
  writeFileSync(
    at("in.xlsx"),
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))),
  );
  return at("in.xlsx");
}

async function read(xlsx: string, options: XlsxReadOptions = {}): Promise<unknown> {
  rmSync(at("out.jsonl"), { force: true });
  const { error } = await sync({ from: { xlsx, ...options }, to: { jsonLines: at("out.jsonl"), mode: "replace" } });
  if (error) return error.message;
  return readFileSync(at("out.jsonl"), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test.each([
  [number(46447, STYLES.date), "2027-03-01"],
  [number(46447.5, STYLES.date), "2027-03-01T12:00:00"],
  [number(59, STYLES.date), "1900-02-28"],
  [number(1.25, STYLES.duration), "30:00:00"],
  [number(150, STYLES.postcode), "00150"],
  [number(3, STYLES.quoted), 3],
  [number("1.1000000000000001"), 1.1],
  ['<c t="s"><v>0</v></c>', "a\r 😀&lt;"],
  ['<c t="b"><v>0</v></c>', false],
  ['<c t="str"><f>A1</f><v>sum</v></c>', "sum"],
])("reads %s as %j", async (cell, value) => {
  expect(await read(workbook({ One: rows([text("value")], [cell]) }))).toEqual([{ value }]);
});

test.each([
  [number(60, STYLES.date), "cell B2 is formatted as a date, but is no day"],
  ['<c t="e"><v>#N/A</v></c>', "cell B2 holds the error #N/A"],
  ["<c><f>1+1</f></c>", "cell B2 is a formula that was never calculated"],
  [EMPTY + text("note"), "cell C2 has a value, but is in no column"],
])("a row with %s is dirty", async (cell, reason) => {
  const file = workbook({ One: rows([text("id"), text("value")], [number(1), cell], [number(2), number(2)]) });
  expect(await read(file, { headerLine: 1 })).toContain(reason);
});

test("finds a table under a title and away from column A, and counts days from 1904", async () => {
  const table = rows(
    [text("Stock report, March")],
    [],
    [EMPTY, text("sku"), text("day")],
    [EMPTY, text("A1"), number(44985, STYLES.date)],
  );
  expect(await read(workbook({ Empty: rows(), One: table }, '<workbookPr date1904="1"/>'))).toEqual([
    { sku: "A1", day: "2027-03-01" },
  ]);
});

test("asks which sheet is meant, and what merged rows mean", async () => {
  const table = rows(
    [text("shop"), text("qty")],
    [text("Oslo"), number(1)],
    [EMPTY, '<c t="e"><v>#N/A</v></c>'],
    [EMPTY, number(3)],
  );
  const file = workbook({ Notes: rows([text("Hello")]), Data: `${table}<mergeCell ref="A2:A4"/>` });
  const options = { sheet: "data", nulls: ["#N/A"] };
  expect(await read(file)).toContain('several sheets with values ("Notes", "Data")');
  expect(await read(file, options)).toContain("the cells A2:A4 are merged across rows");
  expect(await read(file, { ...options, mergedRows: "first" })).toEqual([
    { shop: "Oslo", qty: 1 },
    { shop: null, qty: 3 },
  ]);
  expect(await read(file, { ...options, mergedRows: "all" })).toEqual([
    { shop: "Oslo", qty: 1 },
    { shop: "Oslo", qty: 3 },
  ]);
});

test("takes the only sheet that has the schema's columns", async () => {
  const xlsx = workbook({ Notes: rows([text("Hello")]), Data: rows([text("Qty")], [number(1)]) });
  const to = { csv: at("out.csv"), mode: "replace" } as const;
  await sync({ from: { xlsx }, steps: (all) => all.schema(z.object({ qty: z.int() })), to });
  expect(readFileSync(to.csv, "utf8")).toBe("qty\n1\n");
});

test("a sync drops nothing that people put in a workbook", async () => {
  const table = rows([text("shop"), text("qty")], [text("Oslo"), number(1)]);
  const to = { xlsx: workbook({ Notes: table, Data: table }), sheet: "Data" };
  const before = readFileSync(to.xlsx);
  expect((await sync({ from: to, to: { ...to, mode: "replace" } })).error?.message).toContain('would drop "Notes"');
  expect((await sync({ from: to, to: { ...to, mode: "append" } })).error?.message).toContain("another program saved");
  expect(readFileSync(to.xlsx)).toEqual(before);
});

test("writes numbers and dates as such where Excel keeps them whole, and all else as text", async () => {
  const connection = { ...connectionTo("duckdb::memory:"), kind: duckdb };
  const query = `select 12.50 as price, 1234567890.123456789 as exact, 9007199254740993 as id, date '2027-03-01' as day,
    date '1899-01-01' as old, timestamp '2027-03-01 12:00:00' as noon, timestamp '2027-03-01 10:00:00.000001' as micro,
    timestamptz '2027-03-01 10:00:00+01' as instant, '=1+1' as formula, '\\x00'::blob as bytes, null as nothing, true as paid`;
  const to = { xlsx: at("out.xlsx"), sheet: "R&D", mode: "append" } as const;
  for (const day of ["2027-03-01", "2027-03-02"])
    expect((await sync({ from: { connection, query }, to }, { day })).error).toBeUndefined();
  const row = {
    ...{ price: 12.5, exact: "1234567890.123456789", id: "9007199254740993", day: "2027-03-01", old: "1899-01-01" },
    ...{ noon: "2027-03-01T12:00:00", micro: "2027-03-01T10:00:00.000001", instant: "2027-03-01T09:00:00Z" },
    ...{ formula: "=1+1", bytes: "\\x00", nothing: null, paid: true },
  };
  expect(await read(to.xlsx)).toEqual([row, row]);
  const cells = Object.values({ ...row, day: new Date("2027-03-01"), noon: new Date("2027-03-01T12:00:00Z") });
  expect(await readExcelFile(to.xlsx)).toEqual([{ sheet: "R&D", data: [Object.keys(row), cells, cells] }]);
  expect(Buffer.from(unzipSync(readFileSync(to.xlsx))["xl/worksheets/sheet1.xml"] ?? []).toString()).not.toContain(
    "<f>",
  );
});
