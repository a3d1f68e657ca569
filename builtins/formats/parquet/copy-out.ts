// Parquet's values as the text of PostgreSQL's COPY, without a row or a string in between where that can be avoided.
import { isUtf8 } from "node:buffer";
import { Refusal } from "../../../extend.ts";
import { ticksReader } from "../epoch-times.ts";
import type { Leaf } from "./pages.ts";

const [TAB, LINE_FEED, RETURN, BACKSLASH] = [9, 10, 13, 92];
const ESCAPES = new Map(
  Object.entries({ "\t": "t", "\n": "n", "\r": "r", "\\": "\\" }).map(([character, letter]) => [
    character.charCodeAt(0),
    letter.charCodeAt(0),
  ]),
);

/** UTF-8 that still needs its escapes, or ASCII that needs none. */
export type CopyCell = Uint8Array | string | null;

/** The same column, whose `decode` gives a `CopyCell`. */
export function copyLeaf(leaf: Leaf): Leaf {
  const { column, decode, holdsUtf8 } = leaf;
  if (holdsUtf8) return { ...leaf, decode: (bytes) => bytes };
  switch (column.kind) {
    case "boolean":
      return { ...leaf, decode: (stored) => (stored ? "t" : "f") };
    case "binary":
      return { ...leaf, decode: (stored) => `\\\\x${(decode(stored) as Buffer).toString("hex")}` };
    case "integer":
    case "float":
      return { ...leaf, decode: (stored) => numberText(decode(stored) as number) };
    case "timestamp":
    case "instant":
      // Only INT96 has no scale.
      if (column.scale) return { ...leaf, decode: ticksReader(column.scale, column.kind === "instant", " ") };
      return { ...leaf, decode: (stored) => (decode(stored) as string).replace("T", " ") };
    default:
      return leaf;
  }
}

function numberText(value: number): string {
  return Object.is(value, -0) ? "-0" : `${value}`;
}

export class CopyText {
  #bytes = Buffer.allocUnsafe(64 * 1024);
  #length = 0;

  add(cell: CopyCell, endsLine: boolean): void {
    const given = cell ?? "\\N";
    const { length } = given;
    if (this.#length + length * 2 + 1 > this.#bytes.length) {
      this.#bytes = Buffer.concat([this.#bytes], (this.#length + length * 2 + 1) * 2);
    }
    const bytes = this.#bytes;
    let end = this.#length;
    if (typeof given === "string") {
      for (let at = 0; at < length; at++) bytes[end++] = given.charCodeAt(at);
    } else {
      for (let at = 0; at < length; at++) {
        const byte = given[at] as number;
        const letter = byte <= RETURN || byte === BACKSLASH ? ESCAPES.get(byte) : undefined;
        if (letter !== undefined) bytes[end++] = BACKSLASH;
        bytes[end++] = letter ?? byte;
      }
    }
    bytes[end] = endsLine ? LINE_FEED : TAB;
    this.#length = end + 1;
  }

  take(): Buffer {
    const text = Buffer.from(this.#bytes.subarray(0, this.#length));
    this.#length = 0;
    if (isUtf8(text)) return text;
    throw new Refusal("invalid", "a column holds text that is not UTF-8", { fix: "Have the file written again." });
  }
}
