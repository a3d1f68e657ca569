// The one reader of tables that people hand over: text, CSV, or the first sheet of an .xlsx workbook.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { stringify } from "csv-stringify/sync";
import pLimit from "p-limit";
import { readRows } from "../../builtins/formats/csv/read-table.ts";
import { decodeText } from "../../builtins/formats/spelling/text.ts";
import { Refusal } from "../../rules/refusal.ts";
import { pacer } from "../runtime/pacing.ts";

const MAX_UNZIPPED_MIB = 32;
const MAX_ROWS = 200_000;
const MAX_CELLS = 1_000_000;
const MAX_CHARACTERS = 8_000_000;
// Deflate expands about a thousandfold at most, so one piece cannot overshoot the limit by much.
const PIECE_BYTES = 4096;
const ROWS_AT_ONCE = 500;
/** A large workbook takes hundreds of megabytes to read. */
const oneAtATime = pLimit(1);

/** The rows from the header on, trimmed, without titles and blank rows. */
export async function readTable(bytes: Uint8Array, encoding?: string): Promise<{ line: number; cells: string[] }[]> {
  return readRows(await tableText(bytes, encoding));
}

/** A text file as it is, or a workbook's first sheet as CSV. */
export async function tableText(bytes: Uint8Array, encoding?: string): Promise<string> {
  const signature = Buffer.from(bytes.subarray(0, 4)).toString("hex");
  if (signature === "d0cf11e0") throw notWorkbook("it is an .xls file, or has a password");
  if (signature !== "504b0304") return decodeText(bytes, encoding);
  try {
    return await oneAtATime(async () => sheetText(await firstSheet(await boundedWorkbook(bytes))));
  } catch (error) {
    throw error instanceof Refusal ? error : notWorkbook((error as Error).message);
  }
}

async function firstSheet(workbook: ArrayBuffer): Promise<unknown[][]> {
  const thread = new Worker(new URL("./sheet-thread.js", import.meta.url), {
    workerData: workbook,
    transferList: [workbook],
    execArgv: [],
  });
  const [rows] = await once(thread, "message");
  return rows;
}

async function sheetText(rows: unknown[][]): Promise<string> {
  checkText(rows);
  const giveWay = pacer();
  const date = (value: Date): string => value.toISOString().replace("T00:00:00.000Z", "");
  let text = "";
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    text += stringify(rows.slice(at, at + ROWS_AT_ONCE), {
      delimiter: "\t",
      quoted: true,
      cast: { boolean: String, date },
    });
    await giveWay();
  }
  return text;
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
  const giveWay = pacer();
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    unzip.push(bytes.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= bytes.length);
    if (size > MAX_UNZIPPED_MIB * 2 ** 20) throw tooLarge(`is over ${MAX_UNZIPPED_MIB} MiB when unzipped`);
    await giveWay();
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
    if (rows * columns > MAX_CELLS) throw tooLarge(`has a sheet that spans over ${MAX_CELLS} cells`);
    if (rows > MAX_ROWS) throw tooLarge(`has a sheet that spans over ${MAX_ROWS} rows`);
  }
}

/** Cells can share one stored string, so the size of the file says nothing about the size of its text. */
function checkText(rows: unknown[][]): void {
  let characters = 0;
  for (const row of rows) for (const cell of row) if (typeof cell === "string") characters += cell.length;
  if (characters > MAX_CHARACTERS) throw tooLarge(`has over ${MAX_CHARACTERS} characters in its first sheet`);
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
