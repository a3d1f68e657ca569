import {
  type FileOutput,
  type FormatReader,
  type FormatWriter,
  Refusal,
  type RowFault,
  type WriteContext,
} from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { MAX_ROW_CHARACTERS, prepareAppend } from "../text-file.ts";
import { lineCopier } from "./copied-lines.ts";
import type { CsvWriteOptions } from "./format.ts";
import { isSentence, looksLikeTextValue, looksLikeValue } from "./header.ts";
import { eachLineIsARow, headerMatcher } from "./lookalikes.ts";
import { read } from "./read.ts";
import { replaceEach } from "./records.ts";

const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
/** Most text has nothing that could make it a formula or need quotes, and one test is quicker than several. */
const PLAIN = /^\w(?:[\w .:/+-]*\w)?$/;
const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;
// A spreadsheet may split on another separator than ours, which would start a new cell in the middle of the text.
const NEEDS_QUOTES = /^$|["\r\n,;\t|]|^\s|\s$/;
const POINT_DECIMAL = /^-?\d+\.\d+$/;
/** With three digits after it, a mark could also group thousands. */
const SURE_DECIMAL = /^-?\d[\d., ]*([.,])(\d{1,2}|\d{4,})$/;
const QUOTE = 34;
const LONE_SURROGATE = /\p{Cs}/u;

const EMPTY_ROW = "it has no value, so it would be read as a blank line. Set emptyRows here and where the file is read";

export async function write(
  output: FileOutput,
  options: CsvWriteOptions,
  context: WriteContext,
): Promise<FormatWriter> {
  const { existing, isContinued } = context;
  const given = options.columns ?? context.columns.map(({ name }) => name);
  // Rows that are added to a file follow its header, separator, line ends and decimal commas.
  const old = existing && (await read(existing, options, { named: [], targetColumns: given, isTarget: true }));
  const separator = old?.separator ?? options.separator ?? ",";
  const lineEnd = old?.lineEnd ?? (options.forSpreadsheet ? "\r\n" : "\n");
  const names = old?.columns?.map(({ name }) => name) ?? given;
  const withDecimalCommas = old ? await columnsWithDecimalCommas(old) : [];
  const cellOf = cellWriter(separator, options, context, withDecimalCommas);
  const header = names.map((name) => headerCell(name, cellOf(name, name), names.length)).join(separator);
  const matchHeader = headerMatcher(header.split(separator));
  const lines: string[] = [];
  let hasQuotedCell = false;

  if (existing && isContinued) await prepareAppend(existing, output, lineEnd);
  else if (names.length > 0) lines.push((options.forSpreadsheet ? "\uFEFF" : "") + header + lineEnd);

  function rowCell(value: NonNullable<unknown>, name: string): string {
    const cell = cellOf(value, name);
    // Unquoted, the column's own name would make a reader doubt that the header is one.
    return cell === name ? quotedOnce(cell) : cell;
  }

  function lineOf(row: Record<string, unknown>, finish?: (cell: string) => string): string {
    let text: string | undefined;
    for (const name of names) {
      const value = Object.hasOwn(row, name) ? row[name] : null;
      let cell = value === null || value === undefined ? "" : rowCell(value, name);
      if (cell.charCodeAt(0) === QUOTE) hasQuotedCell = true;
      if (finish && cell !== "") cell = finish(cell);
      text = text === undefined ? cell : text + separator + cell;
    }
    return text ?? "";
  }

  function looksLikeNoSingleRow(row: Record<string, unknown>, text: string): boolean {
    if (names.length === 1) return false;
    if (text.length === header.length && matchHeader(text.split(separator))) return true;
    return hasQuotedCell && /[\r\n]/.test(text) && eachLineIsARow(lineOf(row, unquoted), separator, names.length);
  }

  const flush = (): Promise<void> => output.write(lines.splice(0).join(""));
  return {
    columns: names,
    add(row) {
      hasQuotedCell = false;
      let text = lineOf(row);
      if (text.length < Math.max(names.length, 1) && !options.emptyRows) return rowFault(EMPTY_ROW);
      if (text.length >= MAX_ROW_CHARACTERS) return rowFault(`it is over ${MAX_ROW_CHARACTERS} characters`);
      // Quotes around every cell tell a reader that this is neither a second header nor several unquoted rows.
      if (looksLikeNoSingleRow(row, text)) text = lineOf(row, quotedOnce);
      lines.push(text + lineEnd);
      return undefined;
    },
    copier(columns) {
      const isInOrder = columns.length === names.length && columns.every(({ name }, at) => name === names[at]);
      if (!isInOrder || names.length === 0 || withDecimalCommas.length > 0 || !/[,;|\t]/.test(separator))
        return undefined;
      return lineCopier({
        ...{ columns, separator, lineEnd, cellOf: rowCell, headerBytes: Buffer.byteLength(header) },
        isHeader: (line) => matchHeader(line.split(separator)) !== undefined,
        // The next `flush` waits for these, and reports their failure.
        write: (bytes) => void Promise.allSettled([flush(), output.write(bytes)]),
      });
    },
    flush,
    end: flush,
  };
}

/** Judged by the file's first rows. */
async function columnsWithDecimalCommas({ columns = [], batches }: FormatReader): Promise<string[]> {
  for await (const { items } of batches) {
    const hasMark = (name: string, mark: string): boolean =>
      items.some(({ row }) => SURE_DECIMAL.exec(String(row[name]))?.[1] === mark);
    return columns.map(({ name }) => name).filter((name) => hasMark(name, ",") && !hasMark(name, "."));
  }
  return [];
}

function cellWriter(
  separator: string,
  { forSpreadsheet }: CsvWriteOptions,
  { textOf, warn, columns }: WriteContext,
  withDecimalCommas: string[],
): (value: NonNullable<unknown>, column: string) => string {
  const decimals = columns.filter(({ kind }) => kind === "decimal").map(({ name }) => name);
  let hasWarned = false;
  return (value, column) => {
    let text = textOf(value, column);
    const needsComma = withDecimalCommas.includes(column) && (typeof value !== "string" || decimals.includes(column));
    if (needsComma && POINT_DECIMAL.test(text)) {
      text = text.replace(".", ",");
      return separator === "," ? `"${text}"` : text;
    }
    if (PLAIN.test(text) && !text.includes(separator)) return text;
    if (LONE_SURROGATE.test(text)) throw new BadValue(column, "holds half of a surrogate pair");
    if (FORMULA.test(text) && !NUMBER.test(text)) {
      if (forSpreadsheet) text = `'${text}`;
      else if (!hasWarned) {
        warn(
          `A spreadsheet would take text in "${column}" as a formula. If people open this file, set forSpreadsheet.`,
        );
        hasWarned = true;
      }
    }
    return NEEDS_QUOTES.test(text) || text.includes(separator) ? `"${replaceEach(text, '"', '""')}"` : text;
  };
}

/** A name that could pass for a value, a title or another kind of file is quoted, which marks it as a name. */
function headerCell(name: string, cell: string, width: number): string {
  if (name === "" || name !== name.trim() || name.includes("\0")) {
    throw new Refusal("invalid", `a header would not keep the column name ${JSON.stringify(name)}`, {
      fix: "Rename it in steps, with no space at either end.",
    });
  }
  return looksLikeValue(name) ||
    looksLikeTextValue(name) ||
    /^[<[{]|^sep=/i.test(name) ||
    (width === 1 && isSentence(name))
    ? quotedOnce(cell)
    : cell;
}

function quotedOnce(cell: string): string {
  return cell.startsWith('"') ? cell : `"${cell}"`;
}

function unquoted(cell: string): string {
  return cell.startsWith('"') ? replaceEach(cell.slice(1, -1), '""', '"') : cell;
}

function rowFault(reason: string): RowFault {
  return { category: reason, reason };
}
