// Gathers one column of one row group as pages. Values are held as bytes: the library's own writer holds a row group
// of JavaScript values, which takes several times the memory and the time.
import { crc32, gzipSync } from "node:zlib";
import type { ColumnChunk, SchemaElement } from "hyparquet";
import { ByteWriter } from "hyparquet-writer";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeRleBitPackedHybrid } from "hyparquet-writer/src/encoding.js";
import { snappyCompressor } from "hysnappy";
import type { Stored } from "./encode.ts";
import { logicalTypeOf } from "./footer.ts";

export const CODECS = {
  snappy: { name: "SNAPPY", compress: snappyCompressor() },
  gzip: { name: "GZIP", compress: (bytes: Uint8Array): Uint8Array => gzipSync(bytes) },
  none: { name: "UNCOMPRESSED", compress: (bytes: Uint8Array): Uint8Array => bytes },
} as const;
export type Codec = (typeof CODECS)[keyof typeof CODECS];

const PAGE = { bytes: 256 * 1024, rows: 20_000 };
const FIRST_BYTES = 1024;
/** Up to this many, a loop is quicker than a call to `copy`. */
const SHORT_BYTES = 64;
const WORD = 2 ** 32;

export class ChunkWriter {
  readonly element: SchemaElement;
  /** The size of its finished pages. */
  #sizes = { stored: 0, plain: 0 };
  #pages: Uint8Array[] = [];
  #values = Buffer.allocUnsafe(FIRST_BYTES);
  #view = viewOf(this.#values);
  #length = 0;
  /** For each row of the open page, 1 if it has a value. */
  readonly #levels = new Uint8Array(PAGE.rows);
  #rows = 0;
  #totals = { rows: 0, nulls: 0 };
  #least = Number.POSITIVE_INFINITY;
  #greatest = Number.NEGATIVE_INFINITY;
  readonly #codec: Codec;

  constructor(element: SchemaElement, codec: Codec) {
    this.element = element;
    this.#codec = codec;
  }

  get bytes(): number {
    return this.#sizes.stored + this.#length;
  }

  add(stored: Stored | null): void {
    this.#levels[this.#rows++] = stored === null ? 0 : 1;
    if (stored === null) this.#totals.nulls++;
    else if (typeof stored === "string" || typeof stored === "object") this.#addBytes(stored);
    else this.#addNumber(stored);
    if (this.#rows === PAGE.rows || this.#length >= PAGE.bytes) this.#endPage();
  }

  /** Adds the UTF-8 from `start` to `end` of the text. */
  addText(text: Buffer, start: number, end: number): void {
    this.#levels[this.#rows++] = 1;
    this.#makeRoom(4 + end - start);
    this.#view.setUint32(this.#length, end - start, true);
    const values = this.#values;
    const shift = this.#length + 4 - start;
    if (end - start > SHORT_BYTES) text.copy(values, start + shift, start, end);
    else for (let at = start; at < end; at++) values[at + shift] = text[at] as number;
    this.#length = end + shift;
    if (this.#rows === PAGE.rows || this.#length >= PAGE.bytes) this.#endPage();
  }

  /** Gives the chunk, which starts at `offset` in the file, and begins the next. */
  take(offset: number): { pages: Uint8Array[]; chunk: ColumnChunk } {
    this.#endPage();
    const meta_data: ColumnChunk["meta_data"] = {
      type: this.element.type ?? "BYTE_ARRAY",
      encodings: ["PLAIN", "RLE"],
      path_in_schema: [this.element.name],
      codec: this.#codec.name,
      num_values: BigInt(this.#totals.rows),
      total_compressed_size: BigInt(this.#sizes.stored),
      total_uncompressed_size: BigInt(this.#sizes.plain),
      data_page_offset: BigInt(offset),
      statistics: { null_count: BigInt(this.#totals.nulls), ...this.#bounds() },
    };
    this.#sizes = { stored: 0, plain: 0 };
    this.#totals = { rows: 0, nulls: 0 };
    [this.#least, this.#greatest] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    return { pages: this.#pages.splice(0), chunk: { file_offset: BigInt(offset), meta_data } };
  }

  /** With these, a query for one day passes over the row groups of other days. */
  #bounds(): { min_value?: number | bigint; max_value?: number | bigint } {
    const { type } = this.element;
    const [least, greatest] = [this.#least, this.#greatest];
    if ((type !== "INT32" && type !== "INT64") || ![least, greatest].every(Number.isSafeInteger)) return {};
    const isBigint = type === "INT64" || logicalTypeOf(this.element)?.type === "DECIMAL";
    return isBigint
      ? { min_value: BigInt(least), max_value: BigInt(greatest) }
      : { min_value: least, max_value: greatest };
  }

  #addBytes(stored: string | Uint8Array): void {
    const isText = typeof stored === "string";
    this.#makeRoom(4 + (isText ? stored.length * 3 : stored.length));
    const hasLength = this.element.type === "BYTE_ARRAY";
    const start = this.#length + (hasLength ? 4 : 0);
    if (!isText) this.#values.set(stored, start);
    const length = isText ? this.#values.write(stored, start) : stored.length;
    if (hasLength) this.#view.setUint32(this.#length, length, true);
    this.#length = start + length;
  }

  #addNumber(stored: number | bigint): void {
    const { type, type_length = 0 } = this.element;
    this.#makeRoom(8 + type_length);
    const view = this.#view;
    const at = this.#length;
    const number = typeof stored === "number" ? stored : Number(stored);
    if (number < this.#least) this.#least = number;
    if (number > this.#greatest) this.#greatest = number;
    switch (type) {
      case "BOOLEAN":
        view.setUint8(at, number);
        this.#length += 1;
        return;
      case "INT32":
        view.setInt32(at, number, true);
        this.#length += 4;
        return;
      case "FLOAT":
        view.setFloat32(at, number, true);
        this.#length += 4;
        return;
      case "DOUBLE":
        view.setFloat64(at, number, true);
        this.#length += 8;
        return;
      case "INT64":
        if (typeof stored === "bigint") view.setBigInt64(at, stored, true);
        else {
          view.setInt32(at, number | 0, true);
          view.setInt32(at + 4, Math.floor(number / WORD), true);
        }
        this.#length += 8;
        return;
      default: {
        const hex = BigInt.asUintN(type_length * 8, BigInt(stored)).toString(16);
        this.#length += this.#values.write(hex.padStart(type_length * 2, "0"), at, "hex");
      }
    }
  }

  #makeRoom(bytes: number): void {
    if (this.#length + bytes <= this.#values.length) return;
    const values = Buffer.allocUnsafe(Math.max(this.#values.length * 2, this.#length + bytes));
    this.#values.copy(values, 0, 0, this.#length);
    this.#values = values;
    this.#view = viewOf(values);
  }

  #endPage(): void {
    if (this.#rows === 0) return;
    const levels = new ByteWriter();
    levels.appendUint32(0);
    const levelBytes = writeRleBitPackedHybrid(levels, this.#levels.subarray(0, this.#rows), 1);
    levels.view.setUint32(0, levelBytes, true);
    const values = this.#values.subarray(0, this.#length);
    const plain = Buffer.concat([levels.getBytes(), this.element.type === "BOOLEAN" ? packedBits(values) : values]);
    const body = this.#codec.compress(plain);
    const header = new ByteWriter(64);
    writePageHeader(header, {
      type: "DATA_PAGE",
      uncompressed_page_size: plain.length,
      compressed_page_size: body.length,
      crc: crc32(body) | 0,
      data_page_header: {
        num_values: this.#rows,
        encoding: "PLAIN",
        definition_level_encoding: "RLE",
        repetition_level_encoding: "RLE",
      },
    });
    this.#pages.push(header.getBytes(), body);
    this.#sizes.stored += header.offset + body.length;
    this.#sizes.plain += header.offset + plain.length;
    this.#totals.rows += this.#rows;
    [this.#rows, this.#length] = [0, 0];
  }
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function packedBits(bits: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(bits.length / 8));
  for (let at = 0; at < bits.length; at++) if (bits[at]) bytes[at >> 3] = (bytes[at >> 3] as number) | (1 << (at & 7));
  return bytes;
}
