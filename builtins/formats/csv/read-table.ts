// Reads a small CSV file whole, as calendars and lists that people hand over are.
import { Refusal } from "../../../extend.ts";
import { isBlank, sniffLayout } from "./layout.ts";
import { mayBeMergedRows } from "./lookalikes.ts";
import { CsvSplitter } from "./records.ts";

export { columnKey } from "./layout.ts";

export interface TextRow {
  line: number;
  cells: string[];
}

/** Every line that is not blank, trimmed. `rows` start at the header, if there is one. */
export function readRowsAndTitles(text: string): { rows: TextRow[]; titles: TextRow[] } {
  const body = text.replace(/^\uFEFF/, "");
  const { separator, isSpaced, firstLine } = sniffLayout(body, { isWhole: true });
  const records = new CsvSplitter(separator).push(body, true);
  const merged = records.find((record) => record.cells.length > 1 && mayBeMergedRows(record, { separator, isSpaced }));
  if (merged) {
    throw new Refusal("invalid", `line ${merged.line}: a quote takes in the lines below it, which look like rows`, {
      fix: "Remove the quote. If it is one row, quote each of its cells.",
    });
  }
  const lines = records
    .filter((record) => !isBlank(record))
    .map(({ line, cells }) => ({ line, cells: cells.map((cell) => cell?.trim() ?? "") }));
  return { rows: lines.filter(({ line }) => line >= firstLine), titles: lines.filter(({ line }) => line < firstLine) };
}

export function readRows(text: string): TextRow[] {
  return readRowsAndTitles(text).rows;
}
