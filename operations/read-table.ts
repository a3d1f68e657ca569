// The one reader of tables that people hand over: text, CSV, or the first sheet of an .xlsx workbook.
import { stringify } from "csv-stringify/sync";
import { Refusal } from "../rules/refusal.ts";
import { readRows } from "../rules/tabular/csv.ts";
import { decodeText } from "../rules/tabular/text.ts";

const MOST_UNZIPPED_MIB = 32;
const MOST_CELLS = 5_000_000;
// Deflate expands about a thousandfold at most, so one piece cannot overshoot the limit by much.
const PIECE_BYTES = 4096;

/** The rows from the header on, trimmed, without titles and blank rows. */
export async function readTable(bytes: Uint8Array, encoding?: string): Promise<{ line: number; cells: string[] }[]> {
  return readRows(await tableText(bytes, encoding));
}

/** A text file as it is, or a workbook's first sheet as CSV. */
export async function tableText(bytes: Uint8Array, encoding?: string): Promise<string> {
  const signature = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (signature === "d0cf11e0") throw notWorkbook("it is an .xls file, or has a password");
  if (signature !== "504b0304") return decodeText(bytes, encoding);
  const { readSheet } = await import("read-excel-file/universal");
  try {
    const rows = await readSheet(await boundedWorkbook(bytes), { parseNumber: String });
    const date = (value: Date): string => value.toISOString().replace("T00:00:00.000Z", "");
    return stringify(rows, { delimiter: "\t", quoted: true, cast: { boolean: String, date } });
  } catch (error) {
    throw error instanceof Refusal ? error : notWorkbook((error as Error).message);
  }
}

/** Unzips under a limit, whatever sizes the archive claims, and gives back an archive that is not compressed. */
async function boundedWorkbook(bytes: Uint8Array): Promise<ArrayBuffer> {
  const { Unzip, UnzipInflate, zipSync } = await import("fflate");
  const pieces = new Map<string, Uint8Array[]>();
  let size = 0;
  const unzip = new Unzip((file) => {
    if (!/\.(xml|rels)$/.test(file.name)) return;
    const own: Uint8Array[] = [];
    pieces.set(file.name, own);
    file.ondata = (error, piece): void => {
      if (error) throw error;
      size += piece.length;
      own.push(piece);
    };
    file.start();
  });
  unzip.register(UnzipInflate);
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    unzip.push(bytes.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= bytes.length);
    if (size > MOST_UNZIPPED_MIB * 2 ** 20) throw tooLarge(`is over ${MOST_UNZIPPED_MIB} MiB when unzipped`);
  }
  const files = [...pieces].map(([name, own]) => [name, Buffer.concat(own)] as const);
  for (const [, xml] of files) checkExtent(xml.toString("latin1"));
  return zipSync(Object.fromEntries(files), { level: 0 }).buffer as ArrayBuffer;
}

/** The reader fills in every cell up to the furthest one, so a tiny file could take gigabytes. */
function checkExtent(xml: string): void {
  let [rows, columns] = [1, 1];
  for (const [, letters = "", row] of xml.matchAll(/\sr\s*=\s*["']([A-Z]*)([^"']*)/g)) {
    const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    [rows, columns] = [Math.max(rows, Number(row) || 0), Math.max(columns, column)];
    if (rows * columns > MOST_CELLS) throw tooLarge(`has a sheet that spans over ${MOST_CELLS} cells`);
  }
}

function tooLarge(clause: string): Refusal {
  return new Refusal("too-large", `The workbook ${clause}.`, {
    fix: "Copy the table into a new one, or save it as CSV.",
  });
}

function notWorkbook(cause: string): Refusal {
  return new Refusal("invalid", `The file cannot be read as a workbook: ${cause}.`, {
    fix: "Save it as .xlsx or CSV.",
  });
}
