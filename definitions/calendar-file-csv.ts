import { Refusal } from "../rules/refusal.ts";
import { columnKey, readRows } from "../rules/tabular/csv.ts";
import { type DateOrder, dateOrderShown, looksLikeDate, readDate } from "../rules/tabular/dates.ts";

type Row = ReturnType<typeof readRows>[number];

/** A mistyped date in the first row must be refused, not passed over as a title. */
const MEANT_AS_DATE = /^\d+[-/.]\w+[-/.]|^\d{5}/;

export function datesInCsv(text: string, dateOrder: DateOrder | undefined): string[] {
  const cells = dateCells(text);
  const order = dateOrder ?? cells.map(({ value }) => dateOrderShown(value)).find(Boolean);
  return cells.map(({ line, value }) => readDate(value, { line, dateOrder: order }));
}

function dateCells(text: string): { line: number; value: string }[] {
  const rows = readRows(text)
    .filter(({ cells }) => !cells[0]?.startsWith("#") || cells.some(looksLikeDate))
    .map(rejoinDate);
  const firstDated = rows.findIndex(({ cells }) =>
    cells.some((cell) => looksLikeDate(cell) || MEANT_AS_DATE.test(cell)),
  );
  const body = rows.slice(firstDated);
  const [first] = body;
  if (firstDated < 0 || !first) return [];
  const header = rows[firstDated - 1]?.cells;
  if (!header) refuseDatesAbove(text, first.line);
  if (rows.length === 1 && first.cells.every(looksLikeDate))
    return first.cells.map((value) => ({ line: first.line, value }));
  const column = dateColumn(body, header ?? []);
  return body
    .map(({ line, cells }) => ({ line, value: cells[column] ?? "" }))
    .filter(({ value }) => value === "" || value !== header?.[column]);
}

/** A plain list may spell its dates with commas, as in `May 3, 2027`. */
function rejoinDate(row: Row): Row {
  const whole = row.cells.join(", ");
  return row.cells.length > 1 && looksLikeDate(whole) ? { ...row, cells: [whole] } : row;
}

/** With no header, a short first row looks like a title, and its date would be lost. */
function refuseDatesAbove(text: string, firstLine: number): void {
  const above = text.split(/\r\n?|\n/, firstLine - 1);
  const index = above.findIndex((line) => line.split(/[,;\t|"]/).some(looksLikeDate));
  if (index < 0) return;
  throw new Refusal("invalid", `line ${index + 1} has a date, but could be a title or a row`, {
    fix: 'Put a header above the rows, with "date" over the dates.',
  });
}

function dateColumn(body: Row[], header: string[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of body) {
    for (const [column, cell] of cells.entries())
      if (looksLikeDate(cell)) counts.set(column, (counts.get(column) ?? 0) + 1);
  }
  const named = header.findIndex((name) => columnKey(name) === "date");
  if (counts.has(named) || counts.size === 0) return Math.max(named, 0);
  const [only, other] = counts.keys();
  if (only !== undefined && other === undefined) return only;
  const columns = [only, other].map((column = 0) => (header[column] ? JSON.stringify(header[column]) : column + 1));
  throw new Refusal("invalid", `columns ${columns.join(" and ")} both hold dates`, {
    fix: 'Head the one to read "date", and give each day a row of its own.',
  });
}
