// Finds the table in a CSV file as people save it: its separator, and the line on which it starts.
import { Refusal } from "../refusal.ts";
import { type CsvRecord, CsvSplitter } from "./csv-records.ts";
import { looksLikeDate } from "./dates.ts";

/** How much of the start of a file `sniffLayout` wants to see. */
export const SAMPLE_CHARACTERS = 64 * 1024;

// Commas come last because they also turn up inside cells, and the first of equals wins.
const SEPARATORS = ["\t", ";", "|", ","];
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t]*[\r\n]/i;

export interface CsvLayout {
  separator: string;
  /** The line of the header, or of the first row if there is no header. Titles are above it. */
  firstLine: number;
  /** Rows were passed over as titles, yet the one after them holds values: it may not be a header. */
  doubtful: boolean;
  /** Typed as `a, b, c`: the spaces belong to the separators. */
  isSpaced: boolean;
}

/** The rows of a small file, trimmed, from its header on (if it has one), without blank rows. */
export function readRows(text: string): { line: number; cells: string[] }[] {
  const body = text.replace(/^\uFEFF/, "");
  const { separator, firstLine } = sniffLayout(body, { isWhole: true });
  return new CsvSplitter(separator)
    .push(body, true)
    .filter((record) => record.line >= firstLine && !isBlank(record))
    .map(({ line, cells }) => ({ line, cells: cells.map((cell) => cell?.trim() ?? "") }));
}

export function isBlank({ cells }: CsvRecord): boolean {
  return cells.every((cell) => cell === null || cell.trim() === "");
}

/** What stays the same when a column's name is typed in another case or with other spacing. */
export function columnKey(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "");
}

/** `columns` are names that the header is expected to hold: a row with all of them is the header. */
export function sniffLayout(
  start: string,
  options: { isWhole: boolean; separator?: string; columns?: string[]; headerLine?: number },
): CsvLayout {
  const declared = SEPARATOR_LINE.exec(start)?.[1];
  const fromLine = options.headerLine ?? (declared === undefined ? 1 : 2);
  const given = options.separator ?? declared;
  const readings = (given === undefined ? SEPARATORS : [given]).map((separator) => {
    const records = sample(start, separator, options.isWhole).filter(({ line }) => line >= fromLine);
    return { separator, records, ...commonWidth(records) };
  });
  const wanted = options.columns?.map(columnKey) ?? [];
  const tables = readings.filter(({ width, count, records }) => width > 1 && count * 4 >= records.length);
  const best = tables.sort((a, b) => b.count - a.count)[0];
  for (const { separator, records } of wanted.length === 0 ? [] : [...tables, ...readings.toReversed()]) {
    const header = records.find(({ cells }) => wanted.every((key) => cells.some((c) => columnKey(c ?? "") === key)));
    if (header) return { separator, firstLine: header.line, doubtful: false, isSpaced: isSpaced(header) };
  }
  const { separator = ",", records = [], width = 1 } = best ?? readings.at(-1) ?? {};
  const filled = Math.max(0, ...records.filter(({ cells }) => cells.length === width).map(filledWidth));
  const first = records.find((record) => filledWidth(record) >= filled || looksLikeValue(record.cells[0]));
  const doubtful = first !== records[0] && (first?.cells.some(looksLikeValue) ?? false);
  return { separator, firstLine: first?.line ?? fromLine, doubtful, isSpaced: isSpaced(first) };
}

function sample(start: string, separator: string, isWhole: boolean): CsvRecord[] {
  const splitter = new CsvSplitter(separator);
  const records: CsvRecord[] = [];
  try {
    for (const line of start.slice(0, SAMPLE_CHARACTERS).split(/(?<=[\r\n])/, 2000)) {
      records.push(...splitter.push(line));
    }
    if (isWhole) records.push(...splitter.push("", true));
  } catch (error) {
    // Quotes fall in odd places under the wrong separator. Under the right one, reading the file reports them.
    if (!(error instanceof Refusal)) throw error;
  }
  return records.filter((record) => !isBlank(record));
}

function isSpaced(header: CsvRecord | undefined): boolean {
  return header?.cells.slice(1).every((cell) => cell?.startsWith(" ")) ?? false;
}

function commonWidth(records: CsvRecord[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { cells } of records) if (cells.length > 1) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [1, 0];
  return { width, count };
}

/** Spreadsheets pad a title with empty cells, so only those up to the last filled one count. */
function filledWidth({ cells }: CsvRecord): number {
  return cells.findLastIndex((cell) => cell !== null && cell.trim() !== "") + 1;
}

function looksLikeValue(cell: string | null | undefined): boolean {
  return typeof cell === "string" && (/^\s*[-+]?\d[\d.,]*\s*$/.test(cell) || looksLikeDate(cell));
}
