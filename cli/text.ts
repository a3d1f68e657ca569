import stringWidth from "string-width";

// Control characters, and those that reorder the text around them.
const CONTROL = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
// The styles that we use, which cannot hide text or move the cursor.
const STYLE_OR_CONTROL = new RegExp(`(\x1b\\[(?:[124]|2[24]|3[1-69]|90)m|[\n\t])|${CONTROL.source}`, "gu");

/** Users' text on one line, with its control characters spelled out. */
export function plain(text: string): string {
  return text.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Text that is safe to write to a terminal: line breaks, tabs and colours are all that it keeps. */
export function printable(text: string): string {
  return text.replace(STYLE_OR_CONTROL, (match, kept) => kept ?? plain(match));
}

/** Aligned columns, one line a row. Cells may be coloured; `null` shows as "-". */
export function table(header: string[], rows: (string | number | null | undefined)[][]): string {
  const lines = [...(header.length > 0 ? [header] : []), ...rows].map((row) =>
    row.map((cell) => printable(String(cell ?? "-").replace(/\r?\n|\t/g, " "))),
  );
  // The last column needs no padding, and measuring its long texts would be slow.
  const last = lines.reduce((most, line) => Math.max(most, line.length - 1), 0);
  const widths = Array.from({ length: last }, (_, column) =>
    lines.reduce((most, line) => Math.max(most, stringWidth(line[column] ?? "")), 0),
  );
  const padded = (cell: string, column: number): string =>
    column === last ? cell : cell + " ".repeat((widths[column] as number) - stringWidth(cell));
  return lines.map((line) => line.map(padded).join("  ").trimEnd()).join("\n");
}

/** "1 run", "2 runs". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}
