// Turns lines of COPY text into lines of CSV, as bytes. What needs more care than that is left to the writer.
import type { Column, ColumnKind } from "../../../extend.ts";
import { unescaped } from "../../databases/postgres/copy-text.ts";
import { valueOfText } from "../../databases/postgres/types.ts";
import { MAX_ROW_CHARACTERS } from "../text-file.ts";

export interface CopiedLinesOptions {
  columns: Column[];
  separator: string;
  lineEnd: string;
  /** A value's cell, as the writer would make it. */
  cellOf(value: NonNullable<unknown>, column: string): string;
  /** A line of this many bytes is checked with `isHeader`. */
  headerBytes: number;
  isHeader(line: string): boolean;
  write(bytes: Buffer): void;
}

const code = (character: string): number => character.charCodeAt(0);
const TAB = 9;
const LF = 10;
const SPACE = 32;
const QUOTE = 34;
const BACKSLASH = 92;
const MINUS = code("-");
const NULL_LETTER = code("N");

/** What a byte means inside a cell. */
const [NEEDS_QUOTES, NEEDS_WRITER, ENDS_CELL] = [1, 2, 4];
const MEANINGS = new Uint8Array(256);
for (const character of '",;|') MEANINGS[code(character)] = NEEDS_QUOTES;
MEANINGS[BACKSLASH] = NEEDS_WRITER;
MEANINGS[TAB] = MEANINGS[LF] = ENDS_CELL;

/** Bytes that may start a formula, or a space of any script. Among others, they are the first of the CJK punctuation. */
const DOUBTFUL_STARTS = new Uint8Array(256).fill(1, 0, SPACE + 1);
for (const byte of [...[..."=+-@"].map(code), 0xc2, 0xe1, 0xe2, 0xe3, 0xef]) DOUBTFUL_STARTS[byte] = 1;

const NUMBER_KINDS: ColumnKind[] = ["integer", "bigint", "decimal"];
/** Their text is spelled anew from their value. */
const RESPELLED_KINDS: ColumnKind[] = ["float", "binary", "instant"];

/** `separator` is a tab or one of `,;|`. Gives a function that takes lines from `start`, and says where it stopped. */
export function lineCopier(options: CopiedLinesOptions): (text: Buffer, start: number) => number {
  const { columns, cellOf, headerBytes, isHeader, write } = options;
  const separator = code(options.separator);
  const lineEnd = Buffer.from(options.lineEnd);
  const plans = columns.map(({ name, kind }) => ({
    ...{ name, kind, nameBytes: Buffer.byteLength(name), nameStart: Buffer.from(name)[0] },
    isNumber: NUMBER_KINDS.includes(kind),
    isRespelled: RESPELLED_KINDS.includes(kind),
    isBoolean: kind === "boolean",
    isTimestamp: kind === "timestamp",
  }));
  let out = Buffer.alloc(0);

  /** Gives the end of what it wrote, or -1 if the line is left to the writer. `from` is the start of a line. */
  function copyLine(text: Buffer, from: number, lineStart: number): number {
    const bytes = out;
    let at = from;
    let end = lineStart;
    for (const plan of plans) {
      const start = at;
      const cellStart = end;
      let seen = 0;
      for (let byte = text[at] as number; ; byte = text[++at] as number) {
        const meaning = MEANINGS[byte] as number;
        if (meaning === ENDS_CELL) break;
        seen |= meaning;
        bytes[end++] = byte;
      }
      const length = at - start;
      const first = text[start] as number;
      if (first === BACKSLASH && length === 2 && text[start + 1] === NULL_LETTER) {
        end = cellStart;
      } else if (plan.isBoolean && plan.nameBytes !== 4 && plan.nameBytes !== 5) {
        end = cellStart + bytes.write(first === code("t") ? "true" : "false", cellStart, "latin1");
      } else if (
        seen >= NEEDS_WRITER ||
        plan.isRespelled ||
        plan.isBoolean ||
        (length === plan.nameBytes && first === plan.nameStart) ||
        (DOUBTFUL_STARTS[first] === 1 &&
          !(plan.isNumber && first === MINUS && (text[start + 1] as number) <= code("9"))) ||
        mayEndInSpace(text, at)
      ) {
        const value = valueOfText(unescaped(text.toString("utf8", start, at)), plan.kind) as NonNullable<unknown>;
        const cell = cellOf(value, plan.name);
        if (/[\r\n]/.test(cell)) return -1;
        end = cellStart + bytes.write(cell, cellStart);
      } else if (seen === NEEDS_QUOTES) {
        end = writeQuoted(text, start, at, bytes, cellStart);
      } else if (plan.isTimestamp) {
        respellTimestamp(bytes, cellStart, end);
      }
      bytes[end++] = separator;
      at++;
    }
    end--;
    const size = end - lineStart;
    if (size < plans.length || size >= MAX_ROW_CHARACTERS) return -1;
    if (size === headerBytes && isHeader(bytes.toString("utf8", lineStart, end))) return -1;
    for (const byte of lineEnd) bytes[end++] = byte;
    nextLine = at;
    return end;
  }
  let nextLine = 0;

  return (text, start) => {
    // A cell grows most when "f" and its tab become "false" and a separator, or 1e+20 is written out.
    const most = text.length * 5;
    if (out.length < most || out.length > most * 4) out = Buffer.allocUnsafe(most);
    let end = 0;
    for (nextLine = start; nextLine < text.length; ) {
      const written = copyLine(text, nextLine, end);
      if (written < 0) break;
      end = written;
    }
    if (end > 0) write(Buffer.from(out.subarray(0, end)));
    return nextLine;
  };
}

function mayEndInSpace(text: Buffer, end: number): boolean {
  let last = end - 1;
  if ((text[last] as number) < 0x80) return (text[last] as number) <= SPACE;
  while (((text[last] as number) & 0xc0) === 0x80) last--;
  return DOUBTFUL_STARTS[text[last] as number] === 1;
}

function writeQuoted(text: Buffer, start: number, end: number, out: Buffer, from: number): number {
  let to = from;
  out[to++] = QUOTE;
  for (let at = start; at < end; at++) {
    const byte = text[at] as number;
    out[to++] = byte;
    if (byte === QUOTE) out[to++] = QUOTE;
  }
  out[to++] = QUOTE;
  return to;
}

/** A T goes between the date and the time. */
function respellTimestamp(out: Buffer, start: number, end: number): void {
  for (let at = start + "yyyy-MM-dd".length; at < end; at++) {
    if (out[at] !== SPACE) continue;
    out[at] = code("T");
    return;
  }
}
