// The text format of PostgreSQL's COPY: a line for each row, tabs between cells, and \N for NULL.
import type { Cell, Column, Selection } from "../../../extend.ts";
import { valueOfText } from "./types.ts";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const NEEDS_ESCAPE = /[\\\t\n\r]/;

export function toCopyText(rows: Cell[][]): Buffer {
  let text = "";
  for (const cells of rows) {
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index] ?? null;
      if (index > 0) text += "\t";
      if (cell === null) text += "\\N";
      else text += NEEDS_ESCAPE.test(cell) ? cell.replace(/[\\\t\n\r]/g, (special) => ESCAPES[special] ?? "") : cell;
    }
    text += "\n";
  }
  return Buffer.from(text);
}

export function fromCopyText(text: Buffer): Cell[][] {
  const all = text.toString();
  const next = (character: string, from: number): number => all.indexOf(character, from) >>> 0;
  const rows: Cell[][] = [];
  let [tab, lineEnd, backslash] = [next("\t", 0), next("\n", 0), next("\\", 0)];
  let cells: Cell[] = [];
  for (let start = 0; lineEnd < all.length; ) {
    const end = Math.min(tab, lineEnd);
    const cell = all.slice(start, end);
    cells.push(backslash < end ? unescaped(cell) : cell);
    start = end + 1;
    if (backslash < end) backslash = next("\\", start);
    if (end === tab) tab = next("\t", start);
    else {
      rows.push(cells);
      cells = [];
      lineEnd = next("\n", start);
    }
  }
  return rows;
}

export function valuesOf(cells: Cell[], columns: Column[]): unknown[] {
  return cells.map((cell, index) => valueOfText(cell, columns[index]?.kind));
}

export function selectionOfCopyText(columns: Column[], copyText: () => AsyncIterable<Buffer>): Selection {
  async function* rows(): Selection["rows"] {
    for await (const text of copyText()) {
      yield { rows: fromCopyText(text).map((cells) => valuesOf(cells, columns)), bytes: text.length };
    }
  }
  return { columns, rows: rows(), copyText: copyText() };
}

export function countLines(text: Buffer): number {
  let count = 0;
  for (let at = text.indexOf(10); at >= 0; at = text.indexOf(10, at + 1)) count++;
  return count;
}

export function unescaped(cell: string): Cell {
  return cell === "\\N" ? null : cell.replace(/\\(.)/g, (_match, letter: string) => CONTROLS[letter] ?? letter);
}
