// Finds the table in a CSV file as people save it: its separator, and the line on which it starts.
import { Refusal } from "../../../extend.ts";
import type { CsvReadOptions } from "./format.ts";
import {
  filledCount,
  findHeader,
  type Header,
  headerAt,
  isFilled,
  isSentence,
  isSpaced,
  mayBeTitleOfOneColumn,
  quotesEverything,
} from "./header.ts";
import { type CsvRecord, CsvSplitter } from "./records.ts";

/** The most that `sniffLayout` looks at. */
export const SAMPLE = { characters: 1024 * 1024, lines: 2000 };

// Commas come last because they also turn up inside cells, and the first of equals wins.
const SEPARATORS = ["\t", ";", "|", ","];
const SEPARATOR_LINE = /^(?:sep=(.)|"sep=(.)"(?=[,;\t]))[,;\t]*[\r\n]/i;
/** Under the wrong separator, a quoted cell's quotes turn up inside another cell, beside the right one. */
const STRAY_QUOTE = /[,;\t|]"|"[,;\t|]|^[^"]*"$/;

export interface CsvLayout {
  separator: string;
  /** The line of the header, or of the first row if there is no header. Titles are above it. */
  firstLine: number;
  /** Why `firstLine` may not be a header, or not the start of the table. */
  doubt: string | undefined;
  /** Typed as `a, b, c`: the spaces belong to the separators. */
  isSpaced: boolean;
  /** Even cells that need no quotes have them, so `"",""` is a blank line. */
  quotesEverything: boolean;
}

export interface SniffOptions extends CsvReadOptions {
  /** `start` is the whole file. */
  isWhole: boolean;
  /** A line with all of these is the header. */
  required?: string[];
  /** A line with nothing but these is the header. */
  allowed?: string[] | undefined;
}

/** The sample as one separator splits it. */
interface Reading {
  separator: string;
  records: CsvRecord[];
  /** The share of the records that have the most common number of cells, if that is more than one. */
  regularity: number;
  /** The share of the lines that were split before a quote fell in an impossible place. */
  reach: number;
}

export function isBlank({ cells }: Pick<CsvRecord, "cells">): boolean {
  return !cells.some(isFilled);
}

/** What stays the same when a column's name is typed in another case or with other spacing. */
export function columnKey(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "");
}

export function sniffLayout(start: string, options: SniffOptions): CsvLayout {
  const separatorLine = SEPARATOR_LINE.exec(start);
  const fromLine = options.headerLine ?? (separatorLine ? 2 : 1);
  const given = options.separator ?? separatorLine?.[1] ?? separatorLine?.[2];
  const readings = (given === undefined ? SEPARATORS : [given]).map((separator): Reading => {
    const split = sample(start, separator, options);
    const records = split.records.filter(({ line }) => line >= fromLine);
    return { separator, records, regularity: regularityOf(records), reach: split.reach };
  });
  const tables = readings.filter(isTable).sort((a, b) => b.regularity * b.reach - a.regularity * a.reach);
  const layoutOf = ({ separator, records }: Reading, { index, doubt }: Header): CsvLayout => {
    const header = records[index];
    return {
      separator,
      firstLine: header?.line ?? fromLine,
      doubt,
      isSpaced: isSpaced(header),
      quotesEverything: header !== undefined && quotesEverything(header, records.slice(index + 1)),
    };
  };
  const best = tables[0] ?? (readings.at(-1) as Reading);
  if (options.headerLine !== undefined || options.columns) return layoutOf(best, { index: 0 });
  for (const reading of new Set([...tables, ...readings.toReversed()])) {
    const index = indexByNames(reading, options);
    if (index >= 0) return layoutOf(reading, headerAt(reading.records, index));
  }
  if (tables.length > 0) return layoutOf(best, findHeader(best.records));
  const isTitled = !options.emptyRows && mayBeTitleOfOneColumn(best.records);
  const doubt = isTitled
    ? `line ${best.records[0]?.line} could be the header or a title`
    : findHeader(best.records.slice(0, 1)).doubt;
  return layoutOf(best, { index: 0, doubt });
}

function isTable({ records, regularity }: Reading): boolean {
  const [top, second] = records;
  if (top?.cells.length === 1 && !top.quoted && isSentence(top.cells.join(""))) return regularity > 0;
  // In a list of one column, a cell may hold what looks like a separator.
  const lone = records.filter(({ cells }) => cells.length === 1).length;
  const hasNoBlank = records.at(-1)?.line === (top?.line ?? 0) + records.length - 1;
  const isList = second?.cells.length === 1 && hasNoBlank && records.length - lone === 1;
  return regularity >= 0.25 && !isList;
}

export function indexByNames(
  { records, regularity }: Pick<Reading, "records" | "regularity">,
  { required = [], allowed }: Pick<SniffOptions, "required" | "allowed">,
): number {
  const keysOf = ({ cells }: CsvRecord): string[] => cells.filter(isFilled).map(columnKey);
  if (required.length > 0) {
    const wanted = required.map(columnKey);
    return records.findIndex((record) => {
      const keys = new Set(keysOf(record));
      return wanted.every((key) => keys.has(key));
    });
  }
  if (!allowed) return -1;
  const known = new Set(allowed.map(columnKey));
  // A title may be the name of a column too.
  const fewest = regularity > 0.5 ? 2 : 1;
  return records.findIndex((record) => filledCount(record) >= fewest && keysOf(record).every((key) => known.has(key)));
}

function sample(start: string, separator: string, options: SniffOptions): Pick<Reading, "records" | "reach"> {
  const splitter = new CsvSplitter(separator, { quote: options.quote, escape: options.escape });
  const lines = start.slice(0, SAMPLE.characters).split(/(?<=[\r\n])/, SAMPLE.lines);
  const records: CsvRecord[] = [];
  let reach = 1;
  try {
    for (const line of lines) records.push(...splitter.push(line));
    if (options.isWhole) records.push(...splitter.push("", true));
  } catch (error) {
    // Quotes fall in odd places under the wrong separator. Under the right one, reading the file reports them.
    if (!(error instanceof Refusal)) throw error;
    reach = records.length / lines.length;
  }
  // In a single column, "" is a row.
  return {
    records: records.filter((record) => !isBlank(record) || (record.cells.length === 1 && record.quoted)),
    reach,
  };
}

function regularityOf(records: CsvRecord[]): number {
  const counts = new Map<number, number>();
  for (const { cells, quoted } of records) {
    const isMisread = cells.some((cell, at) => cell !== null && STRAY_QUOTE.test(cell) && !quoted?.includes(at));
    if (cells.length > 1) counts.set(cells.length, (counts.get(cells.length) ?? 0) + (isMisread ? 0.5 : 1));
  }
  return Math.max(0, ...counts.values()) / Math.max(1, records.length);
}
