import {
  type FileColumn,
  type FileRow,
  type FormatReader,
  type InputFile,
  type ReadContext,
  Refusal,
  type RowBatch,
} from "../../../extend.ts";
import { BadValue, Item } from "../../nodes/sync/items.ts";
import { roughBytes } from "../../nodes/sync/rough-bytes.ts";
import { columnKey } from "../csv/layout.ts";
import type { XlsxReadOptions } from "./format.ts";
import { kindsIn } from "./parts.ts";
import { columnLetters, type MergedRange, type SheetContext, SheetParser, type SheetRow } from "./sheet.ts";
import { findTable, hasValue, hasWantedHeader, type SheetTable } from "./table.ts";
import { cellFormats, openWorkbook, type Sheet, sharedStrings, type Workbook } from "./workbook.ts";

/** How much of a sheet's start is looked through for its header. */
const SAMPLE = { leastRows: 20, rows: 1100, bytes: 1024 * 1024 };
/** Shared text is short in the sheet, and may be long in the rows. */
const BATCH_BYTES = 1024 * 1024;

export async function read(file: InputFile, options: XlsxReadOptions, context: ReadContext): Promise<FormatReader> {
  const workbook = await openWorkbook(file);
  const [strings, formats] = [await sharedStrings(workbook), await cellFormats(workbook)];
  const values = { strings, formats, isFrom1904: workbook.isFrom1904, nulls: options.nulls ?? [] };
  const sheet = await chooseSheet(workbook, options.sheet, values, context);
  const fill = options.mergedRows === "all" ? await mergedFiller(workbook, sheet, values) : undefined;
  const { parser, pieces } = await beginSheet(workbook, sheet, values);
  const kinds = kindsIn(workbook.archive.comment);
  // What a sync wrote needs no search, and has its header first whatever that looks like.
  const table = findTable(parser.rows.filter(hasValues), { ...(kinds && { headerLine: 1 }), ...options }, context);

  async function* batches(): AsyncGenerator<RowBatch> {
    yield { items: [], bytes: file.bytes, titles: table.titles };
    do {
      let batch = { items: [] as FileRow[], bytes: 0, blanks: 0 };
      let size = 0;
      for (const row of parser.rows.splice(0)) {
        const isBlank = !hasValues(row);
        fill?.(row);
        if (row.line < table.firstLine) continue;
        if (isBlank && !options.emptyRows) batch.blanks++;
        else batch.items.push(itemOf(row, table));
        size += roughBytes(row.cells);
        if (size < BATCH_BYTES) continue;
        yield batch;
        [batch, size] = [{ items: [], bytes: 0, blanks: 0 }, 0];
      }
      if (batch.items.length + batch.blanks > 0) yield batch;
    } while (!(await pieces.next()).done);
    if (!options.mergedRows) checkNoneMerged(parser.merged, table);
  }
  const columns = table.names.map(
    (name, at): FileColumn => ({ name, kind: context.isTarget ? kinds?.[at] : undefined }),
  );
  // A spreadsheet that took 1.234 for a decimal would have stored a number, and not text.
  return { columns, batches: batches(), mayHaveDecimalCommas: true };
}

function hasValues({ cells }: SheetRow): boolean {
  return cells.some(hasValue);
}

/** Parses enough rows to find the header among them. Each of `pieces` parses more. */
async function beginSheet(
  { archive }: Workbook,
  { part }: Sheet,
  values: SheetContext,
): Promise<{ parser: SheetParser; pieces: AsyncGenerator<number, void> }> {
  const parser = new SheetParser(values);
  const pieces = archive.stream(part, parser);
  const { rows } = parser;
  for (let bytes = 0; rows.length < SAMPLE.rows && (bytes < SAMPLE.bytes || rows.length < SAMPLE.leastRows); ) {
    const { value } = await pieces.next();
    if (value === undefined) break;
    bytes += value;
  }
  return { parser, pieces };
}

async function chooseSheet(
  workbook: Workbook,
  name: string | undefined,
  values: SheetContext,
  context: ReadContext,
): Promise<Sheet> {
  const sheets = workbook.sheets.filter(({ hasCells }) => hasCells);
  const listed = (some: Sheet[]): string => some.map((sheet) => `"${sheet.name}"`).join(", ") || "none";
  if (name !== undefined) {
    // Excel tells no two names apart by their case.
    const named = sheets.find((sheet) => sheet.name.toLowerCase() === name.toLowerCase());
    if (named) return named;
    throw new Refusal("not-found", `the workbook has no sheet of cells named "${name}"`, {
      fix: `Set sheet to one that it has: ${listed(sheets)}.`,
    });
  }
  const shown = sheets.filter(({ isHidden }) => !isHidden);
  const filled: Sheet[] = [];
  for (const sheet of shown) if (shown.length === 1 || (await isFilled(workbook, sheet, values))) filled.push(sheet);
  if (filled[0] && filled.length === 1) return filled[0];
  const fitting: Sheet[] = [];
  for (const sheet of filled) {
    const { parser, pieces } = await beginSheet(workbook, sheet, values);
    await pieces.return();
    if (hasWantedHeader(parser.rows.filter(hasValues), context)) fitting.push(sheet);
  }
  if (fitting[0] && fitting.length === 1) return fitting[0];
  const fault = filled.length > 1 ? `several sheets with values (${listed(filled)})` : "no visible sheet with values";
  throw new Refusal("invalid", `the workbook has ${fault}`, { fix: "Name the one to read in sheet." });
}

async function isFilled({ archive }: Workbook, { part }: Sheet, values: SheetContext): Promise<boolean> {
  const parser = new SheetParser(values);
  for await (const _bytes of archive.stream(part, parser)) {
    if (parser.rows.splice(0).some(hasValues)) return true;
  }
  return false;
}

/** Reads the sheet once for its merged cells, which it lists last. The function must then see each row in turn. */
async function mergedFiller(
  { archive }: Workbook,
  sheet: Sheet,
  values: SheetContext,
): Promise<(row: SheetRow) => void> {
  const parser = new SheetParser(values);
  for await (const _bytes of archive.stream(sheet.part, parser)) parser.rows.length = 0;
  const waiting = parser.merged.sort((a, b) => b.firstLine - a.firstLine);
  const open = new Map<number, { lastLine: number; value: unknown }>();
  return ({ line, cells }) => {
    for (let range = waiting.at(-1); range && range.firstLine <= line; range = waiting.at(-1)) {
      const value = range.firstLine === line ? cells[range.column] : undefined;
      open.set(range.column, { lastLine: range.lastLine, value });
      waiting.pop();
    }
    for (const [column, { lastLine, value }] of open) {
      if (line <= lastLine) cells[column] = value;
      else open.delete(column);
    }
  };
}

/** A person reads a merged cell as the value of all its rows, but only the first holds it. */
function checkNoneMerged(merged: MergedRange[], { firstLine }: SheetTable): void {
  const range = merged.find(({ lastLine }) => lastLine >= firstLine);
  if (!range) return;
  throw new Refusal("invalid", `the cells ${range.name.slice(0, 40)} are merged across rows`, {
    fix: 'Set mergedRows to "all" to give each of the rows the value, or to "first".',
  });
}

function itemOf({ line, cells }: SheetRow, { names, firstColumn }: SheetTable): FileRow {
  const row: FileRow["row"] = {};
  let fault: BadValue | undefined;
  let isHeader = names.length > 1;
  for (let at = 0; at < names.length; at++) {
    const name = names[at] as string;
    const cell = cells[firstColumn + at] ?? null;
    if (cell instanceof BadValue) fault ??= cell;
    isHeader &&= typeof cell === "string" && columnKey(cell) === columnKey(name);
    row[name] = cell instanceof BadValue ? null : cell;
  }
  if (isHeader) return new Item(line, row, { category: "it repeats the header", reason: "it repeats the header" });
  const isOutside = (cell: unknown, at: number): boolean =>
    (at < firstColumn || at >= firstColumn + names.length) && hasValue(cell);
  const outside = firstColumn > 0 || cells.length > names.length ? cells.findIndex(isOutside) : -1;
  if (outside < 0) return new Item(line, row, fault);
  const category = "has a value, but is in no column of the table";
  const reason = `cell ${columnLetters(outside)}${line} ${category}`;
  const all = Array.from(cells, (cell) => (cell instanceof BadValue ? null : (cell ?? null)));
  return new Item(line, { cells: all }, { category: `a cell ${category}`, reason });
}
