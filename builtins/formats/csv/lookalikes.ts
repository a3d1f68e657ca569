// Records that could be something else than one row. The reader refuses them, and the writer quotes all their cells.
import { isFilled, looksLikeValue } from "./header.ts";
import { type CsvLayout, SAMPLE } from "./layout.ts";
import type { CsvRecord } from "./records.ts";

/** Whether a stray quote may have swallowed the rows up to the next one. */
export function mayBeMergedRows(
  { cells, quoted = [] }: CsvRecord,
  layout: Pick<CsvLayout, "separator" | "isSpaced">,
): boolean {
  if (cells.every((cell, at) => cell === null || quoted.includes(at))) return false;
  return eachLineIsARow(cells.join(layout.separator), layout.separator, cells.length, layout.isSpaced);
}

/** `text` is a record without its quotes. */
export function eachLineIsARow(text: string, separator: string, width: number, isSpaced = false): boolean {
  const lines = text.split(/\r\n?|\n/, SAMPLE.lines).filter((line) => line !== "");
  if (lines.length < 2 || lines.some((line) => line.split(separator).length !== width)) return false;
  // People put a space after the commas of an address or a sentence, but do not start each of its lines with a key.
  const isProse = !isSpaced && (separator === "," || separator === ";") && text.includes(`${separator} `);
  return !isProse || lines.every((line) => looksLikeValue(line.split(separator, 1)[0]));
}

/** Gives a function that tells whether cells hold the header's names in any case, as in files joined end to end. */
export function headerMatcher(
  header: (string | null)[],
): (cells: (string | null)[]) => "same order" | "other order" | undefined {
  const names = namesOf(header);
  const sorted = names.toSorted();
  const initials = new Uint8Array(0x10000);
  for (const name of [...header.filter(isFilled), "\uFEFF"]) {
    for (const spelling of [name, name.toLowerCase(), name.toUpperCase()]) initials[spelling.charCodeAt(0)] = 1;
  }
  return (cells) => {
    // This runs for every row, and the first letters rule out nearly all of them.
    for (const cell of cells) if (cell && initials[cell.charCodeAt(0)] === 0) return undefined;
    if (!areEqual(namesOf(cells).sort(), sorted)) return undefined;
    return areEqual(namesOf(cells), names) ? "same order" : "other order";
  };
}

function namesOf(cells: (string | null)[]): string[] {
  return cells.filter(isFilled).map((cell) => cell.replace(/^\uFEFF/, "").toLowerCase());
}

function areEqual(these: string[], those: string[]): boolean {
  return these.length === those.length && these.every((name, at) => name === those[at]);
}
