// For the lists that people hand to the API, which have no sync around them.
import { Refusal } from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { SheetParser } from "./sheet.ts";
import { cellFormats, openWorkbook, sharedStrings } from "./workbook.ts";

/** The rows that have cells, as trimmed text. `maxBytes` bounds all that is unzipped. */
export async function* firstSheetOf(
  bytes: Uint8Array,
  maxBytes: number,
): AsyncGenerator<{ line: number; cells: string[] }> {
  const read = async (offset: number, length: number): Promise<Uint8Array> => bytes.subarray(offset, offset + length);
  const workbook = await openWorkbook({ bytes: bytes.length, read }, maxBytes);
  const sheet = workbook.sheets.find(({ hasCells, isHidden }) => hasCells && !isHidden);
  if (!sheet) throw new Refusal("invalid", "it has no visible sheet");
  const [strings, formats] = [await sharedStrings(workbook), await cellFormats(workbook)];
  const parser = new SheetParser({ strings, formats, isFrom1904: workbook.isFrom1904, nulls: [] });
  for await (const _bytes of workbook.archive.stream(sheet.part, parser)) {
    for (const { line, cells } of parser.rows.splice(0)) {
      if (cells.length > 0) yield { line, cells: Array.from(cells, textOfCell) };
    }
  }
}

function textOfCell(cell: unknown): string {
  if (cell instanceof BadValue) throw cell;
  return String(cell ?? "").trim();
}
