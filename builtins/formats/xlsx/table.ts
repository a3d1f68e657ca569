// Finds the table on a sheet, by the rules that find it in a CSV file.
import { type ReadContext, Refusal } from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { findHeader, type Header, headerAt, isFilled, mayBeTitleOfOneColumn } from "../csv/header.ts";
import { columnKey, indexByNames } from "../csv/layout.ts";
import { spelledAsNamed } from "../csv/read.ts";
import type { CsvRecord } from "../csv/records.ts";
import type { XlsxReadOptions } from "./format.ts";
import { MAX_COLUMNS, type SheetRow } from "./sheet.ts";

const HEADER_FIX = "Set headerLine, or name the columns of a sheet without a header in columns.";

export interface SheetTable {
  names: string[];
  firstColumn: number;
  /** The line after the header. */
  firstLine: number;
  /** How many rows with values are above the header. */
  titles: number;
}

export function hasValue(cell: unknown): boolean {
  return typeof cell === "string" ? isFilled(cell) : cell !== undefined;
}

/** `sample` is the sheet's first rows that have values. */
export function findTable(sample: SheetRow[], options: XlsxReadOptions, context: ReadContext): SheetTable {
  const { headerLine = 1, columns } = options;
  const rows = sample.filter(({ line }) => line >= headerLine);
  const { index, doubt } = options.headerLine || columns ? { index: 0, doubt: undefined } : headerOf(rows, context);
  const first = rows[index];
  if (!first && !columns) throw new Refusal("invalid", "the sheet has no header", { fix: HEADER_FIX });
  if (doubt) throw new Refusal("invalid", doubt, { fix: HEADER_FIX });
  const table = rows.slice(index);
  // Declared columns start at A, unless the rows reach too far for that. Their first may just be empty.
  const width = table.reduce((most, { cells }) => Math.max(most, cells.findLastIndex(hasValue) + 1), 0);
  const firstColumn = Math.min(firstColumnOf(table), columns ? Math.max(width - columns.length, 0) : width);
  const texts = first ? recordOf(first, firstColumn).cells : [];
  const isHeader = !columns || columns.every((name, at) => columnKey(name) === columnKey(texts[at] ?? ""));
  const names = columns ?? texts.map((text, at) => text?.trim() || `column_${at + 1}`);
  const line = first?.line ?? headerLine;
  return {
    names: spelledAsNamed(names, context.named),
    firstColumn,
    firstLine: isHeader ? line + 1 : line,
    titles: sample.length - table.length,
  };
}

/** Whether a row has the names that the steps or the target have. */
export function hasWantedHeader(sample: SheetRow[], context: ReadContext): boolean {
  return indexOfWanted(recordsOf(sample), context) >= 0;
}

function indexOfWanted(records: CsvRecord[], { named, targetColumns }: ReadContext): number {
  const required = named.filter(({ isOptional }) => !isOptional).map(({ name }) => name);
  return indexByNames({ records, regularity: Number(isWide(records)) }, { required, allowed: targetColumns });
}

function isWide([first]: CsvRecord[]): boolean {
  return (first?.cells.length ?? 0) > 1;
}

/** All of one width, as a spreadsheet saves them. */
function recordsOf(rows: SheetRow[]): CsvRecord[] {
  const firstColumn = firstColumnOf(rows);
  const records = rows.map((row) => recordOf(row, firstColumn));
  const length = records.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  return records.map((record) => ({ ...record, cells: Array.from({ length }, (_, at) => record.cells[at] ?? null) }));
}

function headerOf(rows: SheetRow[], context: ReadContext): Header {
  const records = recordsOf(rows);
  const index = indexOfWanted(records, context);
  if (index >= 0) return headerAt(records, index);
  if (isWide(records)) return findHeader(records);
  const doubt = mayBeTitleOfOneColumn(records) ? `line ${rows[0]?.line} could be the header or a title` : undefined;
  return doubt ? { index: 0, doubt } : findHeader(records.slice(0, 1));
}

function firstColumnOf(rows: SheetRow[]): number {
  return rows.reduce((least, { cells }) => Math.min(least, cells.findIndex(hasValue)), MAX_COLUMNS);
}

function recordOf({ line, cells }: SheetRow, firstColumn: number): CsvRecord {
  const texts = Array.from(cells.slice(firstColumn, cells.findLastIndex(hasValue) + 1), (cell) =>
    cell === undefined ? null : cell instanceof BadValue ? "#" : String(cell),
  );
  return { line, lines: 1, cells: texts, quoted: undefined };
}
