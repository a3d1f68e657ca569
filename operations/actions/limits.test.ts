import { strToU8, zipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { sendSteps } from "./event-steps.ts";
import { tableText } from "./read-table.ts";

vi.mock("../access/scope.ts", () => ({
  findEvent: () => ({ id: "p/e", project: "p", name: "e", dependants: [], spec: { cycle: "hour", timeZone: "UTC" } }),
}));

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** Every cell holds the same shared string. */
function workbook(cells, text) {
  const rows = cells.map((at) => `<row r="${at.slice(1)}"><c r="${at}" t="s"><v>0</v></c></row>`);
  return zipSync({
    "xl/workbook.xml": strToU8(
      `<workbook xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="S" sheetId="1" r:id="a"/></sheets></workbook>`,
    ),
    "xl/_rels/workbook.xml.rels": strToU8(
      `<Relationships><Relationship Id="a" Type="${RELATIONSHIPS}/worksheet" Target="worksheets/sheet1.xml"/><Relationship Id="b" Type="${RELATIONSHIPS}/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
    ),
    "xl/sharedStrings.xml": strToU8(`<sst><si><t>${text}</t></si></sst>`),
    "xl/worksheets/sheet1.xml": strToU8(`<worksheet><sheetData>${rows.join("")}</sheetData></worksheet>`),
  });
}

test("a small workbook that stands for a huge table is refused", async () => {
  const column = Array.from({ length: 8000 }, (_, at) => `A${at + 1}`);
  expect(await tableText(workbook(column, "x"))).toBe('"x"\n'.repeat(8000));
  await expect(tableText(workbook(column, "x".repeat(32_000)))).rejects.toThrow("over 8000000 characters");
  await expect(tableText(workbook(["A1", "Z100000"], "x"))).rejects.toThrow("over 1000000 cells");
  await expect(tableText(workbook(["A1", "E1000000"], "x"))).rejects.toThrow("over 200000 rows");
});

test("a payload counts once for each occurrence that is sent", async () => {
  const send = (...events) => sendSteps({ caller: { name: "ci" } }, { events });
  const range = (size) => ({ event: "e", from: "2026-01-01", through: "2026-07-27", payload: "x".repeat(size) });
  const one = (size) => ({ event: "e", period: "2026010100", payload: "x".repeat(size) });
  expect(await send(range(3000))).toHaveLength(4992);
  expect(await send(one(200_000))).toHaveLength(1);
  await expect(send(range(200_000))).rejects.toThrow("16 MiB of payloads");
  await expect(send(one(200_000), range(3350))).rejects.toThrow("16 MiB of payloads");
  await expect(send(one(300_000))).rejects.toThrow("256 KiB");
});
