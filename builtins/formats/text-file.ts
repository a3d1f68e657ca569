// What the formats that are made of text share.
import { z } from "zod";
import { type FileOutput, type InputFile, Refusal } from "../../extend.ts";
import { refuseUtf8 } from "./misdeclared-utf8.ts";
import { isEncoding, textDecoder } from "./spelling/text.ts";

export const MAX_ROW_CHARACTERS = 32 * 1024 * 1024;

export const encodingSchema = z
  .string()
  .refine(isEncoding, 'is not an encoding, such as "utf-16le", "windows-1252" or "gbk".');

export interface Piece {
  text: string;
  bytes: number;
  isLast: boolean;
}

/** A storage may hand over far more at once, and a batch of short rows takes many times its text's memory. */
const PIECE_BYTES = 64 * 1024;

const CTRL_Z = 0x1a;

const UNPACK = "Unpack it in a node before this one.";
const EXPORT = "Export it as CSV or JSON Lines.";
/** How other kinds of file begin, in hex. */
const SIGNATURES: [RegExp, string, string][] = [
  [/^1f8b08/, "compressed with gzip", UNPACK],
  [/^28b52ffd/, "compressed with Zstandard", UNPACK],
  [/^425a683.314159/, "compressed with bzip2", UNPACK],
  [/^fd377a585a/, "compressed with xz", UNPACK],
  [/^504b0304/, "a zip archive or an .xlsx workbook", `${UNPACK} Read a workbook with { xlsx: path }.`],
  [/^d0cf11e0/, "an .xls workbook", EXPORT],
  [/^5041523115/, "a Parquet file", "Read it with { parquet: path }."],
  [/^4f626a01/, "an Avro file", EXPORT],
  [/^255044462d/, "a PDF document", EXPORT],
];

export async function* piecesOf(file: InputFile, encoding: string | undefined): AsyncGenerator<Piece, void> {
  const decode = textDecoder(encoding);
  const checkEncoding = refuseUtf8(encoding);
  // Each piece is held until the next comes, so that a last line without a line break stays in its batch.
  let held: Piece | undefined;
  for await (const bytes of file.stream()) {
    if (!held) refuseOtherKinds(bytes);
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      if (held) yield held;
      const piece = bytes.subarray(at, at + PIECE_BYTES);
      checkEncoding?.(piece);
      held = { text: decode(piece), bytes: piece.length, isLast: false };
    }
  }
  checkEncoding?.();
  yield { text: withoutEndMark((held?.text ?? "") + decode()), bytes: held?.bytes ?? 0, isLast: true };
}

/** DOS programs end a file with Ctrl-Z. NULs there may be padding, or what a crash left in place of rows. */
function withoutEndMark(text: string): string {
  let end = text.length;
  while (text.charCodeAt(end - 1) === CTRL_Z) end--;
  if (text.charCodeAt(end - 1) !== 0) return text.slice(0, end);
  throw new Refusal("invalid", "the file ends in NUL characters, so its last rows may be lost", {
    fix: 'Fetch it again, or remove them if they are padding. If it is UTF-16, name its encoding, such as "utf-16le".',
  });
}

function refuseOtherKinds(start: Uint8Array): void {
  const hex = Buffer.from(start.subarray(0, 8)).toString("hex");
  const [, kind, fix] = SIGNATURES.find(([signature]) => signature.test(hex)) ?? [];
  if (kind) throw new Refusal("invalid", `the file is ${kind}, not text`, { fix });
}

/** Checks that UTF-8 rows can follow the file's bytes, and ends its last line if its writer did not. */
export async function prepareAppend(file: InputFile, output: FileOutput, lineEnd: string): Promise<void> {
  const decode = textDecoder("utf-8", "Rows are added in UTF-8, so convert the file, or append to another.");
  let last: number | undefined;
  for await (const bytes of file.stream()) {
    decode(bytes);
    last = bytes.at(-1) ?? last;
  }
  decode();
  if (last === undefined) return;
  if (last === CTRL_Z || last === 0) {
    throw new Refusal("invalid", "the file ends in Ctrl-Z or NUL, which would become part of a row", {
      fix: "Remove it, or append to another file.",
    });
  }
  if (last !== "\n".charCodeAt(0)) await output.write(last === "\r".charCodeAt(0) ? "\n" : lineEnd);
}
