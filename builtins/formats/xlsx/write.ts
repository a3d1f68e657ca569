import { PassThrough } from "node:stream";
import yazl from "yazl";
import {
  type Column,
  type FileOutput,
  type FormatWriter,
  type InputFile,
  Refusal,
  type RowFault,
  type WriteContext,
} from "../../../extend.ts";
import { cellWriter, escaped, textCell } from "./cells.ts";
import type { XlsxWriteOptions } from "./format.ts";
import { commentFor, fixedParts, kindsIn, SHEET_END, SHEET_PART, STYLES, sheetStart } from "./parts.ts";
import { columnLetters, MAX_COLUMNS, MAX_ROWS } from "./sheet.ts";
import { hasValue } from "./table.ts";
import { openWorkbook } from "./workbook.ts";

/** The same rows give the same bytes. */
const PART_OPTIONS = { mtime: new Date(2000, 0, 1), forceDosTimestamp: true, compressionLevel: 3 };
const BLANK = "it has no values, and would be read as a blank row. To write it, set emptyRows";
const BLANK_ROW: RowFault = { category: BLANK, reason: BLANK };

export async function write(
  output: FileOutput,
  options: XlsxWriteOptions,
  context: WriteContext,
): Promise<FormatWriter> {
  const { columns, existing } = context;
  if (columns.length > MAX_COLUMNS) throw tooLarge(`${MAX_COLUMNS} columns`);
  const oldName = existing && (await nameOfOwnSheet(existing));
  const zip = new yazl.ZipFile();
  for (const [part, xml] of Object.entries(fixedParts(escaped(options.sheet ?? oldName ?? "Sheet1")))) {
    zip.addBuffer(Buffer.from(xml), part, PART_OPTIONS);
  }
  const sheet = new PassThrough();
  zip.addReadStream(sheet, SHEET_PART, PART_OPTIONS);
  const written = (async () => {
    for await (const bytes of zip.outputStream) await output.write(bytes);
  })();
  // Writes that wait for room then end, and report the failure.
  written.catch((error) => sheet.on("error", () => {}).destroy(error));

  const cells = columns.map((column, at) => ({
    name: column.name,
    start: `<c r="${columnLetters(at)}`,
    write: cellWriter(column, context),
  }));
  const header = cells.map(({ name, start }) => `${start}1" s="${STYLES.header}"${textCell(name, name)}`);
  let xml = `${sheetStart(columns.length)}<row r="1">${header.join("")}</row>`;
  let line = 2;

  async function flush(): Promise<void> {
    const piece = xml;
    xml = "";
    await new Promise<void>((resolve, reject) =>
      sheet.write(piece, (error) => (error ? reject(sheet.errored) : resolve())),
    );
  }
  return {
    columns: columns.map(({ name }) => name),
    types: columns.filter((column): column is Column => column.kind !== undefined),
    add(row) {
      let text = "";
      let isBlank = true;
      for (const { name, start, write } of cells) {
        const value = Object.hasOwn(row, name) ? row[name] : null;
        if (value === null || value === undefined) continue;
        text += `${start}${line}"${write(value)}`;
        isBlank &&= !hasValue(value);
      }
      if (isBlank && !options.emptyRows) return BLANK_ROW;
      if (line > MAX_ROWS) throw tooLarge(`${MAX_ROWS - 1} rows under its header`);
      xml += `<row r="${line++}">${text}</row>`;
      return undefined;
    },
    flush,
    async end() {
      sheet.end(xml + SHEET_END);
      zip.end({ comment: commentFor(columns), forceZip64Format: false });
      await written;
    },
  };
}

/** An append writes the whole workbook again, and keeps only values. */
async function nameOfOwnSheet(file: InputFile): Promise<string | undefined> {
  const { archive, sheets } = await openWorkbook(file);
  if (kindsIn(archive.comment)) return sheets[0]?.name;
  throw new Refusal(
    "invalid",
    "another program saved this workbook, and adding rows would drop its formulas and formats",
    {
      fix: "Add the rows to a workbook that only syncs write.",
    },
  );
}

/** Whoever names a sheet may expect the others to stay. */
export async function checkReplace(file: InputFile, { sheet }: XlsxWriteOptions): Promise<void> {
  const { sheets = [] } = (await openWorkbook(file).catch(keepsNoSheets)) ?? {};
  const others = sheets.filter(({ name }) => name.toLowerCase() !== sheet?.toLowerCase());
  if (others.length === 0 || (sheet === undefined && sheets.length === 1)) return;
  const names = others.map(({ name }) => `"${name}"`).join(", ");
  throw new Refusal("invalid", `a sync writes a workbook of one sheet, so the replace would drop ${names}`, {
    fix: "Give each sheet a file of its own, or delete this one.",
  });
}

function keepsNoSheets(error: unknown): undefined {
  if (!(error instanceof Refusal && error.kind === "invalid")) throw error;
}

function tooLarge(limit: string): Refusal {
  return new Refusal("too-large", `a sheet holds at most ${limit}`, { fix: "Write CSV or Parquet." });
}
