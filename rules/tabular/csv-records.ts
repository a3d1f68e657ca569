// Splits CSV text into records. It keeps what general parsers drop or make slow: the line on which a record
// starts, and whether an empty cell was quoted.
import { Refusal } from "../refusal.ts";

export const MAX_RECORD_CHARACTERS = 32 * 1024 * 1024;

// Records and their cells are not made by literals. V8 sees the first ones outlive a collection while the layout is
// sniffed, and would then put every later one straight into its old generation, which makes reading a third slower.
export class CsvRecord {
  readonly line: number;
  /** An empty cell is `null`, unless it was written as `""`. */
  readonly cells: (string | null)[];

  constructor(line: number, cells: (string | null)[]) {
    this.line = line;
    this.cells = cells;
  }
}

const QUOTE = 34;
const SPACE = 32;
const LF = 10;
const CR = 13;
const LINE_BREAK = /\r\n?|\n/g;

export class CsvSplitter {
  readonly #separator: number;
  readonly #nulls: string[] | undefined;
  readonly #isSpaced: boolean;
  readonly #cells: (string | null)[] = [];
  #pending: string[] = [];
  #length = 0;
  #line = 1;
  /** An unfinished record is scanned again only once it has doubled, which keeps a long one linear. */
  #scanAt = 0;

  /** `nulls` are more ways to write an empty cell; quoted, they are text. `isSpaced`: a space follows each separator. */
  constructor(separator: string, { nulls, isSpaced = false }: { nulls?: string[]; isSpaced?: boolean } = {}) {
    this.#isSpaced = isSpaced;
    this.#nulls = nulls;
    this.#separator = separator.charCodeAt(0);
  }

  /** The records that `piece` completes, blank ones included. */
  push(piece: string, isLast = false): CsvRecord[] {
    this.#pending.push(piece);
    this.#length += piece.length;
    if (!isLast && this.#length < this.#scanAt) return [];
    // Unlike +, this gives a flat string, whose characters are quicker to reach.
    const text = this.#pending.join("");
    const records: CsvRecord[] = [];
    let at = 0;
    while (at < text.length) {
      const next = this.#scanRecord(text, at, isLast, records);
      if (next < 0) break;
      at = next;
    }
    this.#pending = [text.slice(at)];
    this.#length = text.length - at;
    this.#scanAt = Math.min(this.#length * 2, MAX_RECORD_CHARACTERS + 1);
    if (this.#length > MAX_RECORD_CHARACTERS) {
      throw new Refusal("too-large", `line ${this.#line}: a row is longer than ${MAX_RECORD_CHARACTERS} characters.`, {
        fix: "Look for a quote that is never closed.",
      });
    }
    return records;
  }

  /** Where the next record starts, or -1 if this one needs more text. */
  #scanRecord(text: string, start: number, isLast: boolean, records: CsvRecord[]): number {
    const separator = this.#separator;
    const cells = this.#cells;
    let count = 0;
    let lines = 1;
    for (let at = start; ; at++) {
      let from = this.#isSpaced && count > 0 && text.charCodeAt(at) === SPACE ? at + 1 : at;
      let quoted: string | undefined;
      if (separator !== SPACE) while (text.charCodeAt(at) === SPACE) at++;
      if (text.charCodeAt(at) === QUOTE) {
        const close = closingQuote(text, at + 1);
        if (close < 0 && !isLast) return -1;
        if (close < 0) throw unclosedQuote(this.#line + lines - 1);
        quoted = text.slice(at + 1, close).replaceAll('""', '"');
        if (quoted.includes("\n") || quoted.includes("\r")) lines += quoted.match(LINE_BREAK)?.length ?? 0;
        from = at = close + 1;
      }
      let code = -1;
      for (; at < text.length; at++) {
        code = text.charCodeAt(at);
        if (code === separator || code === LF || code === CR) break;
      }
      if (!isLast && (at === text.length || (code === CR && at + 1 === text.length))) return -1;
      const bare = text.slice(from, at);
      if (quoted === undefined) cells[count++] = at === from || this.#nulls?.includes(bare) ? null : bare;
      else if (bare.trim() === "") cells[count++] = quoted;
      else throw unclosedQuote(this.#line);
      if (at < text.length && code === separator) continue;
      records.push(new CsvRecord(this.#line, cells.slice(0, count)));
      this.#line += lines;
      return code === CR && text.charCodeAt(at + 1) === LF ? at + 2 : at + 1;
    }
  }
}

function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from);
  while (at >= 0 && text.charCodeAt(at + 1) === QUOTE) at = text.indexOf('"', at + 2);
  return at;
}

function unclosedQuote(line: number): Refusal {
  return new Refusal("invalid", `line ${line}: a cell opens with a quote but does not end with one.`, {
    fix: 'Close the quote, and write a quote inside a cell twice: "5"" disk".',
  });
}
