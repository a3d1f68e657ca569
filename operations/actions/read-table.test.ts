import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { readTaskNames } from "../queries/task-names.ts";
import { readTable, tableText } from "./read-table.ts";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** `rows` holds the cells of each row, by its number. */
function workbook(rows, padding = "") {
  const cell = (value, column, row) =>
    `<c r="${"ABC"[column]}${row}" ${typeof value === "number" ? `><v>${value}</v>` : `t="inlineStr"><is><t>${value}</t></is>`}</c>`;
  const data = Object.entries(rows).map(
    ([row, cells]) => `<row r="${row}">${cells.map((value, column) => cell(value, column, row)).join("")}</row>`,
  );
  return zipSync({
    "xl/workbook.xml": strToU8(
      `<workbook xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="S" sheetId="1" r:id="a"/></sheets></workbook>`,
    ),
    "xl/_rels/workbook.xml.rels": strToU8(
      `<Relationships><Relationship Id="a" Type="${RELATIONSHIPS}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
    ),
    "xl/worksheets/sheet1.xml": strToU8(`<worksheet><sheetData>${data.join("")}</sheetData>${padding}</worksheet>`),
  });
}

test("a workbook reads as its CSV does, without the title and blank rows", async () => {
  const bytes = workbook({ 1: ["Events"], 3: ["name", "description"], 4: ["rates", "a, b; c"], 6: [20270301, "日"] });
  expect(await readTable(bytes)).toEqual(
    await readTable(strToU8('Events\n\nname,description\nrates,"a, b; c"\n\n20270301,日')),
  );
  expect((await readTable(bytes)).map(({ line }) => line)).toEqual([3, 4, 6]);
});

test.each([
  ["over 32 MiB when unzipped", () => workbook({ 1: ["a"] }, " ".repeat(33 * 2 ** 20))],
  ["spans over", () => workbook({ 2000000: ["a", "b", "c"] })],
  ["cannot be read as a workbook", () => workbook({ 1: ["a"] }).subarray(0, 200)],
  ["an .xls file", () => Buffer.from("d0cf11e0a1b11ae1", "hex")],
  ["not utf-8", () => Buffer.from("\uFEFFname", "utf16le")],
])("a file is refused: %s", async (cause, bytes) => {
  await expect(readTable(bytes())).rejects.toThrow(cause);
});

const isTask = (name) => ["a", "b", "c"].includes(name);

test.each([
  "a\nb\ntypo",
  "a, b, typo",
  "a b\r\ntypo\r\n\r\na",
  "\uFEFFTask Name\na\nb\ntypo",
  "Rerun these\n\nOwner;Task\nann;a\nbob;b\nann;typo",
  "a,ann,daily\nb,bob,daily\ntypo,ann,hourly",
])("names are read from %j", async (text) => {
  expect(readTaskNames(await tableText(strToU8(text)), isTask).names).toEqual(["a", "b", "typo"]);
});

test.each([
  ["a, x, y\nb, c, z", ["a", "b", "c"], ["x", "y", "z"]],
  ["a x\nb y", ["a", "b"], ["x", "y"]],
  ["a\ntask\nb", ["a", "b"], ["task"]],
])("every word of %j is found or listed as not found", (text, found, notFound) => {
  const read = readTaskNames(text, isTask);
  expect([read.names.filter(isTask), read.notFound]).toEqual([found, notFound]);
});

test("names are read from a workbook's first column, up to a limit", async () => {
  const text = await tableText(workbook({ 1: ["a", "first"], 2: ["b", "second"] }));
  expect(readTaskNames(text, isTask).names).toEqual(["a", "b"]);
  expect(() => readTaskNames(Array.from({ length: 5001 }, (_, at) => `t${at}`).join("\n"), isTask)).toThrow("5000");
});
