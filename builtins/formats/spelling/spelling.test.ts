import fc from "fast-check";
import { expect, test } from "vitest";
import { readRows } from "../csv/read-table.ts";
import { CsvSplitter } from "../csv/records.ts";
import { ColumnHabits } from "./column-habits.ts";
import { readDate, readDateTime } from "./dates.ts";
import { readNumber } from "./numbers.ts";
import { decodeText } from "./text.ts";

test("records come back whole wherever the text is cut", () => {
  const cell = fc.option(fc.string({ unit: fc.constantFrom("a", " ", ",", '"', "\n", "\r") }));
  const table = fc.array(fc.array(cell, { minLength: 1, maxLength: 4 }));
  const property = fc.property(
    table,
    fc.constantFrom("\n", "\r\n"),
    fc.integer({ min: 1, max: 9 }),
    (rows, end, size) => {
      const quoted = (text: string | null) =>
        text === null ? "" : /^a+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
      const text = rows.map((cells) => cells.map(quoted).join(",") + end).join("");
      const splitter = new CsvSplitter(",");
      const records = (text.match(new RegExp(`.{1,${size}}`, "gs")) ?? []).flatMap((piece) => splitter.push(piece));
      expect([...records, ...splitter.push("", true)].map(({ cells }) => cells)).toEqual(rows);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ["a;b\n1,5;2,5\n", [1, "a", "b"], [2, "1,5", "2,5"]],
  ["Title,,\n\na,b,c\n,,\n1, 2 ,\n", [3, "a", "b", "c"], [5, "1", "2", ""]],
  ['sep=;\r\n"a\r\nb";c\r\nd;e', [2, "a\r\nb", "c"], [4, "d", "e"]],
  ["2027-01-01,\n2027-05-01,Labour Day", [1, "2027-01-01", ""], [2, "2027-05-01", "Labour Day"]],
])("finds the table in %j", (text, ...rows) => {
  expect(readRows(text).map(({ line, cells }) => [line, ...cells])).toEqual(rows);
});

test.each([
  "2027-2-13",
  "20270213",
  "20270213100000",
  "20270213T100000Z",
  "13/02/2027",
  "2/13/2027 9:00",
  "Sat, 13th Feb 2027",
  "13-FEB-27",
  "February 13, 2027",
  "2027年2月13日",
])("reads the date %s", (text) => expect(readDate(text)).toBe("2027-02-13"));

test("reads times, and refuses what is ambiguous or impossible", () => {
  expect(readDateTime("01.02.2027 12:05:06,123456 AM +0530", { dateOrder: "dmy" })).toBe(
    "2027-02-01T00:05:06.123456+05:30",
  );
  expect(() => readDate("01/02/2027", { line: 7 })).toThrow('line 7: "01/02/2027" is ambiguous');
  expect(() => readDate("2027-02-29")).toThrow("is not a day of the calendar");
  expect(() => readDate("13/02/2027", { dateOrder: "mdy" })).toThrow('in the order "mdy"');
});

test.each([
  ["1.234,56", "1234.56"],
  ["1,234.50", "1234.50"],
  ["12,34,567", "1234567"],
  ["(1’234)", "-1234"],
  ["0,125", "0.125"],
  ["1,5E-3", "1.5E-3"],
])("reads the number %s", (text, number) => expect(readNumber(text)).toBe(number));

test("a column's later values cannot contradict how earlier ones were read", () => {
  const habits = new ColumnHabits();
  expect(habits.number("1.234", 2, true)).toBe("1.234");
  expect(() => habits.number("2,5", 3, true)).toThrow('line 3: "2,5" needs decimalMark ","');
});

test("bytes are decoded as told, or refused", () => {
  expect(decodeText(Uint8Array.of(0x80, 0xe9), "windows-1252")).toBe("€é");
  expect(decodeText(Uint8Array.of(0xb2, 0x60, 0xa4, 0xf4, 0x96, 0xf5), "big5-hkscs")).toBe("深水埗");
  expect(decodeText(Uint8Array.of(0x8c, 0x63), "euc-kr")).toBe("똠");
  expect(decodeText(Uint8Array.of(0x81, 0x30, 0x8b, 0x37), "gbk")).toBe("\u00ff");
  expect(() => decodeText(Uint8Array.of(0x61, 0xe9))).toThrow("not utf-8 text");
});
