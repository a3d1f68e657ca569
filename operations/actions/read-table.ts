// The one reader of tables that people hand over: text, CSV, or the first sheet of an .xlsx workbook.
import { stringify } from "csv-stringify/sync";
import pLimit from "p-limit";
import { readRows } from "../../builtins/formats/csv/read-table.ts";
import { decodeText } from "../../builtins/formats/spelling/text.ts";
import { Refusal } from "../../rules/refusal.ts";
import { pacer } from "../runtime/pacing.ts";

const MAX_UNZIPPED_MIB = 32;
const MAX_ROWS = 200_000;
const MAX_CELLS = 1_000_000;
const MAX_CHARACTERS = 8_000_000;
const ROWS_AT_ONCE = 500;
/** A large workbook takes much memory to read. */
const oneAtATime = pLimit(1);

/** The rows from the header on, trimmed, without titles and blank rows. */
export async function readTable(bytes: Uint8Array, encoding?: string): Promise<{ line: number; cells: string[] }[]> {
  return readRows(await tableText(bytes, encoding));
}

/** A text file as it is, or a workbook's first sheet as CSV. */
export async function tableText(bytes: Uint8Array, encoding?: string): Promise<string> {
  const signature = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (signature === "d0cf11e0") throw notWorkbook("it is an .xls file, or has a password");
  if (signature !== "504b0304") return decodeText(bytes, encoding);
  try {
    return await oneAtATime(() => sheetText(bytes));
  } catch (error) {
    throw error instanceof Refusal && error.kind === "too-large" ? error : notWorkbook((error as Error).message);
  }
}

async function sheetText(bytes: Uint8Array): Promise<string> {
  const { firstSheetOf } = await import("../../builtins/formats/xlsx/first-sheet.ts");
  const table: string[][] = [];
  let [width, characters] = [1, 0];
  for await (const { line, cells } of firstSheetOf(bytes, MAX_UNZIPPED_MIB * 2 ** 20)) {
    // The text has every cell up to the furthest one, so a tiny file could take gigabytes.
    width = Math.max(width, cells.length);
    if (line > MAX_ROWS) throw tooLarge(`has a sheet that spans over ${MAX_ROWS} rows`);
    if (line * width > MAX_CELLS) throw tooLarge(`has a sheet that spans over ${MAX_CELLS} cells`);
    // Cells can share one stored string, so the size of the file says nothing about the size of its text.
    for (const cell of cells) characters += cell.length;
    if (characters > MAX_CHARACTERS) throw tooLarge(`has over ${MAX_CHARACTERS} characters in its first sheet`);
    table[line - 1] = cells;
  }
  const giveWay = pacer();
  let text = "";
  for (let at = 0; at < table.length; at += ROWS_AT_ONCE) {
    const padded = Array.from(table.slice(at, at + ROWS_AT_ONCE), (cells) =>
      Array.from({ length: width }, (_, column) => cells?.[column]),
    );
    text += stringify(padded, { delimiter: "\t", quoted: true });
    await giveWay();
  }
  return text;
}

function tooLarge(clause: string): Refusal {
  return new Refusal("too-large", `The workbook ${clause}.`, {
    fix: "Copy the table into a new one, or save it as CSV.",
  });
}

function notWorkbook(cause: string): Refusal {
  return new Refusal("invalid", `The file cannot be read as a workbook: ${cause}.`, {
    fix: "Save it as .xlsx or CSV.",
  });
}
