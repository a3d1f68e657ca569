// Each line of a list is a date, a blank, a comment, or a title or header above the dates. Any other is refused.
import { columnKey, readRowsAndTitles, type TextRow } from "../../builtins/formats/csv/read-table.ts";
import { type DateOrder, dateOrderShown, looksLikeDate, readDateTime } from "../../builtins/formats/spelling/dates.ts";
import { Refusal } from "../../rules/refusal.ts";
import { refuseSeveralDays, refuseWrongWeekday } from "./csv-row.ts";
import { type Entry, hasFilter, isChosen, type TitleFilter } from "./entries.ts";

/** A date that is mistyped, lacks its year or is in another language; or what stands in for one that is not known. */
const MEANT_AS_DATE =
  /^\W*(\d+[-/.]\w+[-/.]|\d{1,2}[-/.]\d|\d{5}|\d{1,2}(st|nd|rd|th|er)?[-. ]+\p{L}|\p{L}+\.?[- ]\d{1,2}(st|nd|rd|th)?\b(?! of))|\d月\d|^(tb[acd]|n\/?a|unknown|\?+)$/iu;
const SPREADSHEET_ERROR = /^#(N\/A|[A-Z/0]+[!?])$/;
const DATE_HEADER = /date|datum|^(day|dat[ao]|fecha|jour|tag)$|日期|日付|дата/;
const END_HEADER = /^(date)?(end|to$|todate|until|through|thru|last(day|date)|bis|fin|结束)/;
const OBSERVED_HEADER = /observed|inlieu|substitute/;
const ON_OR_OFF_HEADER = /off|holiday|work|open|closed|business|trading|[假班休]/;
const FLAG = /^([012yn]|true|false|yes|no|是|否|)$/i;
const ADD_A_HEADER = 'If it is a title, put a header below it, with "date" over the dates. If not, give it a date.';

export function entriesInCsv(text: string, dateOrder: DateOrder | undefined, filter: TitleFilter): Entry[] {
  const { titles, rows: table } = readRowsAndTitles(text);
  const rows = [...titles, ...table].filter((row) => !isComment(row)).map(rejoinDate);
  const { header, body, column } = splitTable(oneDatePerRow(rows));
  refuseOtherDates(header, body, column);
  if (!hasFilter(filter)) refuseOnAndOffDays(header, body);
  const order = dateOrder ?? body.map(({ cells }) => dateOrderShown(cells[column] ?? "")).find(Boolean);
  return body.flatMap((row) => {
    const { line, cells } = row;
    const others = cells.filter((cell, index) => index !== column && cell !== "");
    if (!isChosen(others, filter)) return [];
    const date = readDay(cells[column] ?? "", line, order);
    refuseSeveralDays(header, row, column);
    refuseWrongWeekday(header, row, column, date);
    return { titles: others, dates: [date] };
  });
}

function isComment({ line, cells }: TextRow): boolean {
  const [first = "", ...others] = cells;
  if (!first.startsWith("#") || SPREADSHEET_ERROR.test(first)) return false;
  // A spreadsheet writes ##### for a date that does not fit its column, and "#" or "#1" numbers the rows.
  if (/^#+\d*$/.test(first) && others.some(Boolean)) return false;
  if (looksLikeDate(first.replace(/^#+/, "")) || !others.some(looksLikeDate)) return true;
  throw new Refusal("invalid", `line ${line} starts with "#" and has a date, so it could be a comment or a row`, {
    fix: 'Remove the line, or its "#".',
  });
}

/** A plain list may spell its dates with commas, as in `May 3, 2027`. */
function rejoinDate(row: TextRow): TextRow {
  const whole = row.cells.join(", ");
  return row.cells.length > 1 && looksLikeDate(whole) ? { ...row, cells: [whole] } : row;
}

/** A whole list may be typed on one line. */
function oneDatePerRow(rows: TextRow[]): TextRow[] {
  const [only] = rows;
  if (!only || rows.length > 1 || !only.cells.every(looksLikeDate)) return rows;
  return only.cells.map((cell) => ({ line: only.line, cells: [cell] }));
}

/** Finds the column of dates, and the rows that must each hold one. */
function splitTable(rows: TextRow[]): { header: string[]; body: TextRow[]; column: number } {
  const dated = datedColumns(rows);
  const headerAt = rows.findIndex(({ cells }) => !cells.some(isDateLike) && namedColumn(cells, dated) !== undefined);
  const firstRowAt = headerAt >= 0 ? headerAt + 1 : rows.findIndex(({ cells }) => cells.some(looksLikeDate));
  const above = firstRowAt < 0 ? rows : rows.slice(0, firstRowAt);
  const header = above.at(-1)?.cells ?? [];
  const body = rows.slice(above.length).filter(({ cells }) => cells.join() !== header.join());
  const column = dateColumn(header, datedColumns(body));

  // Above a header that names the dates, only a whole date in their column is in doubt.
  const doubtful =
    headerAt >= 0
      ? above.find(({ cells }) => looksLikeDate(cells[column] ?? "") && (column === 0 || !cells[0]?.endsWith(":")))
      : above.find((row) => couldBeRow(row, column, row === above.at(-1)));
  if (!doubtful) return { header, body, column };
  const value = doubtful.cells[column] ?? "";
  const found = looksLikeDate(value)
    ? " has a date, but"
    : `: ${JSON.stringify(value.slice(0, 60))} is not a date, and it`;
  throw new Refusal("invalid", `line ${doubtful.line}${found} could be a title or a row`, {
    fix: headerAt >= 0 ? "Move it below the header, or remove it." : ADD_A_HEADER,
  });
}

/** A title fills one cell. A header has words, and no number, over the dates. */
function couldBeRow({ cells }: TextRow, column: number, isLastAbove: boolean): boolean {
  const value = cells[column] ?? "";
  if (cells.some(isDateLike) || SPREADSHEET_ERROR.test(value)) return true;
  if (cells.filter(Boolean).length === 1) return cells[0] === "";
  return !isLastAbove || !/\p{L}/u.test(value) || /\d/.test(value.replace(/\b\d{4}\b/, ""));
}

/** It is a date, holds one among other text, or seems meant as one. */
function isDateLike(cell: string): boolean {
  return looksLikeDate(cell) || MEANT_AS_DATE.test(cell) || cell.split(/[\s,;|]+/).some(looksLikeDate);
}

function datedColumns(rows: TextRow[]): number[] {
  const columns = new Set<number>();
  for (const { cells } of rows)
    for (const [column, cell] of cells.entries()) if (looksLikeDate(cell)) columns.add(column);
  return [...columns].sort((a, b) => a - b);
}

function namedColumn(cells: string[], dated: number[]): number | undefined {
  // A title such as "Closure dates" fills one cell of a wider table, but is then followed by the real header.
  const candidates = dated.length > 0 ? dated : [...cells.keys()];
  return candidates.find((column) => {
    const name = columnKey(cells[column] ?? "");
    return DATE_HEADER.test(name) && (cells.filter(Boolean).length > 1 || name.length <= "datum".length);
  });
}

function dateColumn(header: string[], dated: number[]): number {
  const named = dated.find((column) => columnKey(header[column] ?? "") === "date");
  if (named !== undefined || dated.length < 2) return named ?? dated[0] ?? namedColumn(header, []) ?? 0;
  throw bothHoldDates(header, dated, 'Head the one to read "date", and give each day a row of its own.');
}

/** Other dates are passed over only if their header shows that they are not more days, nor the ends of ranges. */
function refuseOtherDates(header: string[], body: TextRow[], column: number): void {
  const other = datedColumns(body).find((each) => {
    const name = columnKey(header[each] ?? "");
    return each !== column && (name === "" || name === "date" || END_HEADER.test(name));
  });
  if (other !== undefined) throw bothHoldDates(header, [column, other], "Give each day a row of its own.");
  // A holiday that falls on a weekend is taken on another day, which is the one that matters.
  const observed = datedColumns(body).find(
    (each) => each !== column && OBSERVED_HEADER.test(columnKey(header[each] ?? "")),
  );
  if (observed !== undefined)
    throw bothHoldDates(header, [column, observed], 'Keep one column, "date", with the days that are taken off.');
}

function bothHoldDates(header: string[], columns: number[], fix: string): Refusal {
  const names = columns.slice(0, 2).map((column) => (header[column] ? JSON.stringify(header[column]) : column + 1));
  return new Refusal("invalid", `columns ${names.join(" and ")} both hold dates`, { fix });
}

/** A column such as `isOffDay` that holds both true and false shows that the rows are not all of one kind. */
function refuseOnAndOffDays(header: string[], body: TextRow[]): void {
  for (const [column, name] of header.entries()) {
    if (!ON_OR_OFF_HEADER.test(columnKey(name))) continue;
    const values = [...new Set(body.map(({ cells }) => cells[column]?.toLowerCase() ?? ""))];
    if (values.length < 2 || !values.every((value) => FLAG.test(value))) continue;
    throw new Refusal("invalid", `its column ${JSON.stringify(name)} marks some days as on and others as off`, {
      fix: `Choose the rows of one kind, as with { titles: /^${values.find(Boolean)}$/i }.`,
    });
  }
}

/** A time with an offset, such as 22:00 UTC, is often the start of the next day somewhere else. */
function readDay(value: string, line: number, dateOrder: DateOrder | undefined): string {
  const [date = "", time = ""] = readDateTime(value, { line, dateOrder, isRecent: true }).split("T");
  if (!/[Z+-]/.test(time) || time.startsWith("00:00:00")) return date;
  throw new Refusal("invalid", `line ${line}: "${value}" is an instant, whose date depends on the time zone`, {
    fix: "Write the date alone, as yyyy-MM-dd.",
  });
}
