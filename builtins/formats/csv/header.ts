// Finds the header among a file's first records. A header that is taken too early makes the rows under it dirty, but
// one that is taken too late loses rows in silence. So a line is passed over only if it has the shape of a title.
import { looksLikeDate } from "../spelling/dates.ts";
import type { CsvRecord } from "./records.ts";

const NUMBER = /^\s*[-+]?\d[\d.,]*\s*$/;
const YEAR = /^\s*(19|20)\d\d\s*$/;
/** Three words, or two with a number or a colon: hardly the name of a column. */
const SENTENCE = /\S\s+\S+\s+\S|\s.*\d|\d.*\s|:/;

/** Such as A1 or 2027-0042: a row's key, where a title would have a label. */
const CODE = /^\s*[\w./-]*\d[\w./-]*\s*$/;
/** A preamble has a few labelled amounts. More are a table. */
const MAX_LABELLED_VALUES = 5;
/** An e-mail address, a URL, a UUID or a time of day: text that is never a column's name over more of the same. */
const TEXT_VALUE =
  /^\s*([^\s@]+@[^\s@]+|https?:\/\/\S+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d\d?:\d\d(:\d\d)?)\s*$/i;

export interface Header {
  /** Among the records. Those before it are titles. */
  index: number;
  /** Why it may be a row, or why a line above it may be one. */
  doubt?: string | undefined;
}

/** `records` are not blank. */
export function findHeader(records: CsvRecord[]): Header {
  const widest = records.reduce((width, record) => Math.max(width, filledWidth(record)), 0);
  const isSpacedFile = isSpaced(records.find((record) => filledWidth(record) === widest));
  const first = records.findIndex((record) => filledWidth(record) === widest || !isTitle(record, isSpacedFile));
  const index = afterPreamble(records, Math.max(first, 0));
  return { index, doubt: doubtAbout(records, index) ?? aboveHeader(rowAmongTitles(records.slice(0, index))) };
}

/** A header that was found by its names is sure, but lines above it that are as wide may be rows. */
export function headerAt(records: CsvRecord[], index: number): Header {
  const width = filledCount(records[index] as CsvRecord);
  const wide = records.slice(0, index).filter((record) => filledCount(record) >= width && !isLabelled(record));
  const plain = wide.filter(({ cells }) => !isSentence(cells.join("").trim()));
  // `Account,12345` above a blank line is a title, even over a table of two columns.
  const row = followsBlank(records, index)
    ? wide.find(({ cells }) => looksLikeValue(cells[0]))
    : (wide.find(({ cells }) => cells.some(looksLikeValue)) ?? (plain.length > 1 ? plain[0] : undefined));
  return { index, doubt: aboveHeader(row ?? rowAmongTitles(records.slice(0, index))) };
}

function aboveHeader(row: CsvRecord | undefined): string | undefined {
  return row && `line ${row.line} looks like a row, but is above the header`;
}

/** A row of a narrower table. */
function rowAmongTitles(titles: CsvRecord[]): CsvRecord | undefined {
  const split = titles.filter((record) => filledCount(record) > 1 && !isTitle(record, false));
  const keyed = split.find(({ cells }) => CODE.test((cells[0] ?? "").slice(0, 80)) || looksLikeValue(cells[0]));
  const isNumber = (cell: string | null): cell is string => NUMBER.test(cell ?? "");
  const numbers = split.flatMap(({ cells }) => cells.filter(isNumber));
  // A preamble mixes numbers of several kinds, such as an account and a balance. A table's are alike.
  const decimals = new Set(numbers.map((cell) => /[.,]\d*\s*$/.exec(cell)?.[0].trim().length));
  const isTable = numbers.length > MAX_LABELLED_VALUES || (numbers.length > 1 && decimals.size === 1);
  return keyed ?? (isTable ? split.find(({ cells }) => cells.some(isNumber)) : undefined);
}

/** Typed as `a, b, c`. */
export function isSpaced(record: CsvRecord | undefined): boolean {
  return record?.cells.slice(1).every((cell) => cell?.startsWith(" ")) ?? false;
}

export function looksLikeValue(cell: string | null | undefined): boolean {
  return typeof cell === "string" && (NUMBER.test(cell) || looksLikeDate(cell));
}

export function isFilled(cell: string | null | undefined): cell is string {
  return typeof cell === "string" && cell.trim() !== "";
}

/** Spreadsheets pad a line with empty cells, so only those up to the last filled one count. */
export function filledWidth({ cells }: CsvRecord): number {
  return cells.findLastIndex(isFilled) + 1;
}

export function filledCount({ cells }: CsvRecord): number {
  return cells.filter(isFilled).length;
}

function isTitle(record: CsvRecord, isSpacedFile: boolean): boolean {
  const filled = record.cells.filter(isFilled);
  if (looksLikeValue(filled[0])) return false;
  const isProse = !isSpacedFile && filled.slice(1).every((cell) => cell.startsWith(" "));
  return filled.length === 1 || isProse || isLabelled(record);
}

/** As in `Account:,12345` and `# exported by, and when`. */
function isLabelled({ cells }: CsvRecord): boolean {
  return /^#\s|[:：]\s*$/.test(cells[0] ?? "");
}

/** Lines such as `Account,12345` are titles too, if a blank line parts them from a wider table that has a header. */
function afterPreamble(records: CsvRecord[], start: number): number {
  const index = records.findIndex(
    (record, at) => at > start && filledWidth(record) > filledWidth(records[start] as CsvRecord),
  );
  const [header, below] = [records[index], records.slice(index + 1)];
  if (!header || !followsBlank(records, index) || header.cells.some(looksLikeValue)) return start;
  const width = filledWidth(records[start] as CsvRecord);
  const isTable = below.filter((record) => filledWidth(record) > width).length * 2 > below.length;
  return isTable && headsValues(header, below) ? index : start;
}

function doubtAbout(records: CsvRecord[], index: number): string | undefined {
  const [header, ...below] = records.slice(index);
  if (!header) return undefined;
  const value = valueAmongNames(header, below) ?? textAmongNames(header, below);
  if (value) return `line ${header.line} looks like a row and not a header, since it holds ${JSON.stringify(value)}`;
  if (below.filter((record) => filledWidth(record) > filledWidth(header)).length * 2 > Math.max(below.length, 2)) {
    return `most lines have more cells than line ${header.line}, which may be a title and not the header`;
  }
  if (index === 0 || isSetOff(records, index)) return undefined;
  return `the header could be line ${records[0]?.line}, or line ${header.line} under a title`;
}

/** Whether anything but their width tells the titles from the header and rows of a narrower table. */
function isSetOff(records: CsvRecord[], index: number): boolean {
  const [top, header, below] = [records[0] as CsvRecord, records[index] as CsvRecord, records.slice(index + 1)];
  if (followsBlank(records, index) || isLabelled(top) || isSentence(top.cells.join("").trim())) return true;
  const isNarrowBelow = below.filter((record) => filledCount(record) === 1).length * 2 >= below.length;
  const isPadded = top.cells.length === header.cells.length && filledCount(header) > 2;
  return !isNarrowBelow && (isPadded || headsValues(header, below));
}

function followsBlank(records: CsvRecord[], index: number): boolean {
  const [above, record] = [records[index - 1], records[index]];
  return above !== undefined && record !== undefined && record.line > above.line + above.lines;
}

/** Whether some column has a name over nothing but numbers or dates. */
function headsValues(header: CsvRecord, below: CsvRecord[]): boolean {
  return header.cells.some((name, column) => {
    if (!isFilled(name) || looksLikeValue(name)) return false;
    const cells = below.map((record) => record.cells[column]).filter(isFilled);
    return cells.length > 0 && cells.every(looksLikeValue);
  });
}

/** A cell that is like the values under it. Years, dates over numbers, and quotes where others have none mark names. */
function valueAmongNames(header: CsvRecord, below: CsvRecord[]): string | null | undefined {
  const markedAsNames = new Set(quotesEverything(header, below) ? [] : header.quoted);
  const values = header.cells.filter(looksLikeValue);
  const areYears = values.length > 1 && values.every((cell) => YEAR.test(cell ?? ""));
  return header.cells.find((name, column) => {
    if (!name || !looksLikeValue(name) || markedAsNames.has(column)) return false;
    const cells = below.map((record) => record.cells[column]).filter(isFilled);
    if (areYears) return cells.length === 0 || cells.every((cell) => YEAR.test(cell));
    return NUMBER.test(name) || cells.length === 0 || cells.some(looksLikeDate);
  });
}

/** A cell that comes again in its column, or is an address or the like. The writer quotes what could be taken so. */
function textAmongNames(header: CsvRecord, below: CsvRecord[]): string | null | undefined {
  // A repeated header has all of its names, in any case and order.
  const names = new Set(header.cells.map((name) => name?.toLowerCase()));
  const rows = below.filter(({ cells }) =>
    cells.some((cell) => isFilled(cell) && !names.has(cell.replace("\uFEFF", "").toLowerCase())),
  );
  return header.cells.find((name, column) => {
    if (!isFilled(name) || header.quoted?.includes(column)) return false;
    if (looksLikeTextValue(name)) return rows.some(({ cells }) => looksLikeTextValue(cells[column] ?? ""));
    return rows.some(({ cells, quoted }) => cells[column] === name && !quoted?.includes(column));
  });
}

export function looksLikeTextValue(cell: string): boolean {
  return TEXT_VALUE.test(cell.slice(0, 200));
}

/** Whether the file's writer quotes cells that need no quotes, so that quotes tell nothing. */
export function quotesEverything(header: CsvRecord, below: CsvRecord[]): boolean {
  if (header.quoted?.length !== header.cells.length) return false;
  if (header.cells.some((cell) => /^\p{L}[\p{L}\d_]*$/u.test(cell ?? ""))) return true;
  return below.some(
    ({ cells, quoted, lines }) =>
      lines === 1 && quoted?.some((at) => /^\d+$/.test(cells[at] ?? "") && cells[at] !== header.cells[at]),
  );
}

/** A single column has no width to tell its title by. */
export function mayBeTitleOfOneColumn(records: CsvRecord[]): boolean {
  const [top, second, ...below] = records;
  if (!top || !second || top.quoted || top.cells.length > 1 || looksLikeValue(second.cells[0])) return false;
  return followsBlank(records, 1) || (headsValues(second, below) && isSentence(top.cells[0] ?? ""));
}

export function isSentence(text: string): boolean {
  return SENTENCE.test(text.slice(0, 200));
}
