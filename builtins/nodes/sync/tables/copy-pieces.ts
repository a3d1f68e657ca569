// The text that one COPY was sent, which is kept until the table has taken it.
import type { Cell } from "../../../../extend.ts";
import { fromCopyText } from "../../../databases/postgres/copy-text.ts";

const LINE_END = 10;

export interface CopyPiece {
  text: Buffer;
  count: number;
  /** The line of each row, or of the first if the others follow it. */
  lines: ArrayLike<number> | number;
}

export function lineOf({ lines }: CopyPiece, at: number): number {
  return typeof lines === "number" ? lines + at : (lines[at] as number);
}

/** Reads only the rows at these indexes, which rise, and count from 0 through all the pieces. */
export function rowsAt(pieces: CopyPiece[], indexes: number[]): { index: number; line: number; cells: Cell[] }[] {
  const rows: ReturnType<typeof rowsAt> = [];
  let first = 0;
  for (const piece of pieces) {
    let start = 0;
    for (let at = 0; (indexes[rows.length] ?? Number.POSITIVE_INFINITY) < first + piece.count; at++) {
      if (at === piece.count) throw new Error("The indexes do not rise.");
      const end = piece.text.indexOf(LINE_END, start) + 1;
      if (first + at === indexes[rows.length]) {
        const [cells = []] = fromCopyText(piece.text.subarray(start, end));
        rows.push({ index: first + at, line: lineOf(piece, at), cells });
      }
      start = end;
    }
    first += piece.count;
  }
  return rows;
}
