// Splits CSV text into records. It keeps what general parsers drop or make slow: the line on which a record
// starts, and which cells were quoted.
import { Refusal } from "../../../extend.ts";
import { MAX_ROW_CHARACTERS } from "../text-file.ts";
import type { CsvReadOptions } from "./format.ts";

export const MAX_ROW_CELLS = 100_000;
const BATCH_CHARACTERS = 256 * 1024;

// Records and their cells are not made by literals. V8 sees the first ones outlive a collection while the layout is
// sniffed, and would then put every later one straight into its old generation, which makes reading a third slower.
export class CsvRecord {
  readonly line: number;
  /** An empty cell is `null`, unless it was written as `""`. */
  readonly cells: (string | null)[];
  /** The indexes of the cells that were quoted, if any were. */
  readonly quoted: number[] | undefined;
  /** How many lines it takes. */
  readonly lines: number;

  constructor(line: number, cells: (string | null)[], quoted: number[] | undefined, lines: number) {
    this.line = line;
    this.cells = cells;
    this.quoted = quoted;
    this.lines = lines;
  }
}

export interface SplitOptions extends Pick<CsvReadOptions, "nulls" | "quote" | "escape"> {
  /** A space follows each separator. */
  isSpaced?: boolean;
}

const SPACE = 32;
const LF = 10;
const CR = 13;
const BACKSLASH = 92;
/** Matches no character. */
const NONE = -1;
const CONTROLS: Record<string, string> = { 0: "\0", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", Z: "\x1a" };

export class CsvSplitter {
  readonly #separator: number;
  readonly #quote: number;
  readonly #escape: number;
  readonly #nulls: string[] | undefined;
  readonly #isSpaced: boolean;
  readonly #cells: (string | null)[] = [];
  #pending: string[] = [];
  #length = 0;
  #line = 1;
  /** An unfinished record is scanned again only once it has doubled, which keeps a long one linear. */
  #scanAt = 0;

  constructor(separator: string, options: SplitOptions = {}) {
    const { quote = '"', nulls } = options;
    this.#separator = separator.charCodeAt(0);
    this.#quote = quote ? quote.charCodeAt(0) : NONE;
    this.#escape = options.escape ? BACKSLASH : NONE;
    this.#nulls = options.escape && !quote ? ["\\N", ...(nulls ?? [])] : nulls;
    this.#isSpaced = options.isSpaced ?? false;
  }

  /** The records that `piece` completes, blank ones included. */
  push(piece: string, isLast = false): CsvRecord[] {
    return [...this.batches(piece, isLast)].flat();
  }

  /** The same in batches of bounded size, since the piece that ends a long record may complete very many. */
  *batches(piece: string, isLast: boolean): Generator<CsvRecord[]> {
    this.#pending.push(piece);
    this.#length += piece.length;
    if (!isLast && this.#length < this.#scanAt) return;
    // Unlike +, this gives a flat string, whose characters are quicker to reach.
    const text = this.#pending.join("");
    let at = 0;
    while (at < text.length) {
      const records: CsvRecord[] = [];
      at = this.#scanBatch(text, at, isLast, records);
      if (records.length === 0) break;
      yield records;
    }
    this.#pending = [text.slice(at)];
    this.#length = text.length - at;
    this.#scanAt = Math.min(this.#length * 2, MAX_ROW_CHARACTERS + 1);
    if (this.#length > MAX_ROW_CHARACTERS) {
      throw new Refusal("too-large", `line ${this.#line}: a row is longer than ${MAX_ROW_CHARACTERS} characters`, {
        fix: "Look for a quote that is never closed. If the file quotes nothing, set quote: false.",
      });
    }
  }

  #scanBatch(text: string, start: number, isLast: boolean, records: CsvRecord[]): number {
    const end = Math.min(text.length, start + BATCH_CHARACTERS);
    let at = start;
    while (at < end) {
      const next = this.#scanRecord(text, at, isLast, records);
      if (next < 0) break;
      at = next;
    }
    return at;
  }

  /** Where the next record starts, or -1 if this one needs more text. */
  #scanRecord(text: string, start: number, isLast: boolean, records: CsvRecord[]): number {
    const separator = this.#separator;
    const hasBareEscapes = this.#escape !== NONE && this.#quote === NONE;
    const cells = this.#cells;
    let quotedCells: number[] | undefined;
    let count = 0;
    let lines = 1;
    for (let at = start; ; at++) {
      let from = this.#isSpaced && count > 0 && text.charCodeAt(at) === SPACE ? at + 1 : at;
      let quoted: string | undefined;
      if (separator !== SPACE) while (text.charCodeAt(at) === SPACE) at++;
      if (text.charCodeAt(at) === this.#quote) {
        const close = this.#closingQuote(text, at);
        if (close < 0 && !isLast) return -1;
        if (close < 0) throw unclosedQuote(this.#line + lines - 1, text.slice(at, at + 1000));
        quoted = this.#unquote(text.slice(at + 1, close));
        lines += lineBreaksIn(quoted);
        from = at = close + 1;
      }
      if (hasBareEscapes) at = endOfEscapedCell(text, at, separator);
      let code = NONE;
      for (; at < text.length; at++) {
        code = text.charCodeAt(at);
        if (code === separator || code === LF || code === CR) break;
      }
      if (!isLast && (at === text.length || (code === CR && at + 1 === text.length))) return -1;
      const bare = text.slice(from, at);
      if (quoted !== undefined) {
        if (bare.trim() !== "") throw unclosedQuote(this.#line, text.slice(start, at));
        quotedCells ??= [];
        quotedCells.push(count);
        cells[count++] = quoted;
      } else if (at === from || this.#nulls?.includes(bare)) {
        cells[count++] = null;
      } else if (hasBareEscapes) {
        lines += lineBreaksIn(bare);
        cells[count++] = bare.replace(/\\(.)/gs, (_escape, next: string) => CONTROLS[next] ?? next);
      } else {
        cells[count++] = bare;
      }
      if (count > MAX_ROW_CELLS) throw tooManyCells(this.#line);
      if (at < text.length && code === separator) continue;
      records.push(new CsvRecord(this.#line, cells.slice(0, count), quotedCells, lines));
      this.#line += lines;
      return code === CR && text.charCodeAt(at + 1) === LF ? at + 2 : at + 1;
    }
  }

  #closingQuote(text: string, open: number): number {
    const quote = text[open] as string;
    let at = text.indexOf(quote, open + 1);
    while (at >= 0) {
      if (this.#escape !== NONE && isEscaped(text, at)) at = text.indexOf(quote, at + 1);
      else if (text[at + 1] === quote) at = text.indexOf(quote, at + 2);
      else break;
    }
    return at;
  }

  #unquote(inner: string): string {
    const quote = String.fromCharCode(this.#quote);
    if (this.#escape === NONE) return replaceEach(inner, quote + quote, quote);
    return inner.replace(/\\["'\\]|""|''/g, (pair) => (pair[0] === "\\" || pair[0] === quote ? pair.slice(1) : pair));
  }
}

/** `replaceAll` is quicker, but takes 60 bytes for each match, and a long cell may have millions. */
export function replaceEach(text: string, old: string, replacement: string): string {
  return text.length < BATCH_CHARACTERS ? text.replaceAll(old, replacement) : text.split(old).join(replacement);
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
  return backslashes % 2 === 1;
}

function endOfEscapedCell(text: string, from: number, separator: number): number {
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === BACKSLASH) at++;
    else if (code === separator || code === LF || code === CR) return at;
  }
  return text.length;
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  for (let at = text.indexOf("\r"); at >= 0; at = text.indexOf("\r", at + 1)) if (text[at + 1] !== "\n") count++;
  return count;
}

function unclosedQuote(line: number, nearby: string): Refusal {
  const fix = /\\["']/.test(nearby)
    ? 'If the file writes a quote inside a cell as \\", set escape: "\\\\".'
    : 'Close the quote, and write a quote inside a cell twice: "5"" disk". If the file quotes nothing, set quote: false.';
  return new Refusal("invalid", `line ${line}: a cell opens with a quote but does not end with one`, { fix });
}

function tooManyCells(line: number): Refusal {
  return new Refusal("too-large", `line ${line}: a row has over ${MAX_ROW_CELLS} cells`, {
    fix: "Check that the file has its line breaks.",
  });
}
