import {
  type FileRow,
  type FormatReader,
  type InputFile,
  type ReadContext,
  Refusal,
  type RowBatch,
  type RowFault,
} from "../../../extend.ts";
import { checkNames, Item, rowOf } from "../../nodes/sync/items.ts";
import { type Piece, piecesOf } from "../text-file.ts";
import type { CsvReadOptions } from "./format.ts";
import { filledWidth } from "./header.ts";
import { type CsvLayout, columnKey, isBlank, SAMPLE, sniffLayout } from "./layout.ts";
import { headerMatcher, mayBeMergedRows } from "./lookalikes.ts";
import { type CsvRecord, CsvSplitter } from "./records.ts";

const LEAST_SAMPLE = { characters: 64 * 1024, lines: 20 };
const HEADER_FIX = "Set headerLine or separator, or name the columns of a file without a header in columns.";
const REPEATED_HEADER: RowFault = { category: "it repeats the header", reason: "it repeats the header" };
const OTHER_TEXT: [RegExp, string, string][] = [
  [
    /^\s*<(!doctype|html|\?xml)/i,
    "an HTML or XML page, not CSV",
    "Check whether an error page was saved in its place.",
  ],
  [/^\s*(\[\s*)?\{\s*"/, "JSON, not CSV", "Read it with jsonLines, if it has one object on each line."],
  [/^(\uFFFE|ï»¿|ÿþ|þÿ)/, "marked as being in another encoding than the declared one", "Correct encoding."],
];

export interface CsvReader extends FormatReader {
  separator: string;
  lineEnd: string;
}

export async function read(file: InputFile, given: CsvReadOptions, context: ReadContext): Promise<CsvReader> {
  // A target's `columns` name its header, whereas a source's say that it has none.
  const options = context.isTarget ? { ...given, columns: undefined } : given;
  const pieces = piecesOf(file, options.encoding);
  const start = await readStart(pieces);
  refuseOtherText(start.text);
  const required = context.named.filter(({ isOptional }) => !isOptional).map(({ name }) => name);
  const layout = sniffLayout(start.text, {
    ...options,
    isWhole: start.isLast,
    required,
    allowed: context.targetColumns,
  });
  const splitter = new CsvSplitter(layout.separator, { ...options, isSpaced: layout.isSpaced });
  const first = splitter.push(start.text, start.isLast);
  const above = first.filter(({ line }) => line < layout.firstLine);
  const records = first.slice(above.length);
  const header = takeHeader(records, options.columns, layout);
  const names = spelledAsNamed(options.columns ?? namesIn(header, layout, start), context.named);
  const batchOf = batchMaker(names, header, layout, {
    ...options,
    // A target has no option with which to settle a doubt about its quotes.
    quote: context.isTarget ? '"' : options.quote,
  });

  async function* batches(): AsyncGenerator<RowBatch> {
    const { items, blanks } = batchOf(records);
    const titles = above.filter((record) => !isBlank(record)).length;
    yield { items, bytes: start.bytes, titles, blanks: blanks + above.length - titles };
    let unreported = 0;
    for await (const { text, bytes, isLast } of pieces) {
      unreported += bytes;
      for (const batch of splitter.batches(text, isLast)) {
        yield { ...batchOf(batch), bytes: unreported };
        unreported = 0;
      }
    }
  }
  return {
    columns: names.map((name) => ({ name })),
    batches: batches(),
    mayHaveDecimalCommas: layout.separator === ";",
    separator: layout.separator,
    lineEnd: /^[^\n]*\r\n/.test(start.text) ? "\r\n" : "\n",
  };
}

async function readStart(pieces: AsyncIterator<Piece, void>): Promise<Piece> {
  const start = { text: "", bytes: 0, isLast: false };
  const isEnough = ({ text }: Piece): boolean =>
    text.length >= SAMPLE.characters ||
    (text.length >= LEAST_SAMPLE.characters && text.split(/[\r\n]+/, LEAST_SAMPLE.lines).length === LEAST_SAMPLE.lines);
  while (!start.isLast && !isEnough(start)) {
    const { text = "", bytes = 0, isLast = true } = (await pieces.next()).value ?? {};
    Object.assign(start, { text: start.text + text, bytes: start.bytes + bytes, isLast });
  }
  return start;
}

function refuseOtherText(start: string): void {
  const [, kind, fix] = OTHER_TEXT.find(([pattern]) => pattern.test(start)) ?? [];
  if (kind) throw new Refusal("invalid", `the file is ${kind}`, { fix });
}

/** Removes the header from `records`. A file that was declared to have none may have one all the same. */
function takeHeader(records: CsvRecord[], columns: string[] | undefined, layout: CsvLayout): CsvRecord | undefined {
  const [first] = records;
  if (!first || isBlank(first)) return undefined;
  if (columns?.some((name, at) => columnKey(name) !== columnKey(first.cells[at] ?? ""))) return undefined;
  if (layout.doubt) throw new Refusal("invalid", layout.doubt, { fix: HEADER_FIX });
  return records.shift();
}

function namesIn(header: CsvRecord | undefined, layout: CsvLayout, start: Piece): string[] {
  if (!header) {
    const within = start.isLast ? "" : ` that ends within ${SAMPLE.characters} characters`;
    throw new Refusal("invalid", `the file has no header${within}`, { fix: `Check that it is whole. ${HEADER_FIX}` });
  }
  const names = header.cells.slice(0, filledWidth(header)).map((cell, at) => cell?.trim() || `column_${at + 1}`);
  if (names.some((name) => name.includes("\0"))) {
    throw new Refusal("invalid", `the header on line ${layout.firstLine} holds NUL characters`, {
      fix: 'Save the file as UTF-8, or name its encoding, such as "utf-16le".',
    });
  }
  return names;
}

/** A column that the steps name takes their spelling of its name. */
export function spelledAsNamed(header: string[], named: ReadContext["named"]): string[] {
  const spellings = new Map(named.map(({ name }) => [columnKey(name), name]));
  return checkNames(
    header.map((name) => {
      const wanted = spellings.get(columnKey(name));
      return wanted === undefined || header.includes(wanted) ? name : wanted;
    }),
  );
}

function batchMaker(
  names: string[],
  header: CsvRecord | undefined,
  layout: CsvLayout,
  { emptyRows, quote }: CsvReadOptions,
): (records: CsvRecord[]) => { items: FileRow[]; blanks: number } {
  const category = `the number of cells differs from the ${header ? "header" : "columns"}`;
  const width = names.length;
  const matchHeader = header && width > 1 ? headerMatcher(header.cells) : undefined;
  const mayQuoteNothing = quote === undefined && width > 1;

  function isPassedOver(record: CsvRecord): boolean {
    if (!isBlank(record) || (record.quoted && !layout.quotesEverything)) return false;
    return !emptyRows || record.cells.length < width;
  }

  function faultOf(record: CsvRecord): RowFault | undefined {
    const { cells } = record;
    if (cells.length !== width && (cells.length < width || !isBlank({ cells: cells.slice(width) }))) {
      return { category, reason: `it has ${cells.length} cells for ${width} columns` };
    }
    const match = matchHeader?.(cells);
    if (!match || record.quoted?.length !== header?.quoted?.length) return undefined;
    if (match === "same order") return REPEATED_HEADER;
    // No tolerance can allow this, since the rows under it would load into the wrong columns.
    throw new Refusal("invalid", `line ${record.line} repeats the header with its columns in another order`, {
      fix: "Load each part as a file of its own. If the line is a row, quote its cells.",
    });
  }

  return (records) => {
    const items: FileRow[] = [];
    for (const record of records) {
      if (isPassedOver(record)) continue;
      if (record.lines > 1 && mayQuoteNothing && mayBeMergedRows(record, layout)) throw mergedRows(record);
      const { line, cells } = record;
      const fault = faultOf(record);
      items.push(new Item(line, fault ? { cells } : rowOf(names, cells), fault));
    }
    return { items, blanks: records.length - items.length };
  };
}

function mergedRows({ line, lines }: CsvRecord): Refusal {
  const fault = `lines ${line} to ${line + lines - 1} could be one row with a quoted cell, or rows of their own`;
  return new Refusal("invalid", fault, {
    fix: `If the file quotes nothing, set quote: false. Otherwise set quote: '"'.`,
  });
}
