// Reads one column of one row group a page at a time, since a row group may be larger than memory.
import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import type { ColumnChunk, Compressors, SchemaTree } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { compressors } from "hyparquet-compressors";
import type { InputFile } from "../../../extend.ts";
import type { Decoder } from "./decode.ts";
import { damaged, decoding, tooLarge, unsupported } from "./footer.ts";

const MAX_PAGE_BYTES = 256 * 1024 * 1024;
const MAX_PAGE_VALUES = 32 * 1024 * 1024;
/** A page's header does not give its own length. Statistics can make it long. */
const HEADER_BYTES = { usual: 16 * 1024, most: 16 * 1024 * 1024 };

const DECOMPRESSORS: Compressors = {
  ...compressors,
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length || 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length || 1 }),
};

type Header = ReturnType<typeof parquetHeader>;

export interface Page {
  /** In a flat column, one for each row. In a nested one, only those that are not NULL. */
  stored: ArrayLike<unknown>;
  /** Gives the value of one that is not NULL. */
  decode: Decoder["decode"];
  definitionLevels?: ArrayLike<number> | undefined;
  repetitionLevels?: ArrayLike<number> | undefined;
  /** About how many bytes a value takes once it is decoded. */
  valueBytes: number;
}

/** A column that has no parts. `path` runs from the schema's root to it. */
export interface Leaf extends Decoder {
  path: SchemaTree[];
}

/** `readBytes`: how much to fetch at once, since each read may be a round trip. */
export async function* pagesOf(
  file: InputFile,
  chunk: ColumnChunk | undefined,
  leaf: Leaf,
  readBytes: number,
): AsyncGenerator<Page, void> {
  const part = `the column "${leaf.column.name}"`;
  if (chunk?.crypto_metadata) throw unsupported(`encryption in ${part}`);
  if (chunk?.file_path) throw unsupported(`another file for ${part}`);
  if (!chunk?.meta_data) throw damaged(`a row group lacks ${part}`);
  const { type, codec, dictionary_page_offset, data_page_offset, total_compressed_size } = chunk.meta_data;
  const start = Number(dictionary_page_offset || data_page_offset);
  const bytes = new ChunkBytes(file, start, start + Number(total_compressed_size), readBytes);
  const { name, type_length } = (leaf.path.at(-1) as SchemaTree).element;
  // Without its type, the library leaves the values as they are stored. It would round decimals and times.
  const element = { name, type_length };
  const column = { element, type, codec, schemaPath: leaf.path, pathInSchema: [name], utf8: false };
  const reading = { ...column, parsers: DEFAULT_PARSERS, compressors: DECOMPRESSORS };
  let dictionary: unknown[] | undefined;
  let longestInDictionary = 0;
  while (!bytes.isDone) {
    const header = await takeHeader(bytes, part);
    const { num_values: count = 0, encoding } = header.data_page_header ?? header.data_page_header_v2 ?? {};
    const size = Math.max(header.uncompressed_page_size, header.compressed_page_size, count * 8);
    if (size > MAX_PAGE_BYTES || count > MAX_PAGE_VALUES) throw tooLarge(`a page of ${part}`, MAX_PAGE_BYTES);
    const body = await bytes.peek(header.compressed_page_size);
    if (body.length !== header.compressed_page_size) throw damaged(`a page of ${part} is cut off`);
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(body)) throw damaged(`${part} fails its checksum`);
    bytes.skip(body.length);
    // Given no dictionary, the library leaves the indexes, and would not notice one that is out of range.
    const { data = [], ...levels } = decoding(part, () => readPage(readerOf(body), header, reading, undefined, 0));
    const stored: ArrayLike<unknown> = data;
    if (header.type === "DICTIONARY_PAGE") {
      longestInDictionary = Array.from(stored).reduce<number>((most, entry) => Math.max(most, lengthOf(entry)), 0);
      dictionary = decoding(part, () => Array.from(stored, (entry) => leaf.decode(entry)));
    } else if (encoding?.endsWith("_DICTIONARY")) {
      yield { ...levels, stored, decode: entryFinder(dictionary ?? [], part), valueBytes: longestInDictionary };
    } else {
      yield { ...levels, stored, decode: leaf.decode, valueBytes: header.uncompressed_page_size / (count || 1) };
    }
  }
}

function lengthOf(stored: unknown): number {
  return stored instanceof Uint8Array ? stored.length : 8;
}

function entryFinder(dictionary: unknown[], part: string): (index: number) => unknown {
  return (index) => {
    if (index < dictionary.length) return dictionary[index];
    throw damaged(`${part} refers to an entry that its dictionary lacks`);
  };
}

function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

async function takeHeader(bytes: ChunkBytes, part: string): Promise<Header> {
  for (let length = HEADER_BYTES.usual; ; length *= 32) {
    const start = await bytes.peek(length);
    const isLastTry = start.length < length || length >= HEADER_BYTES.most;
    const reader = readerOf(start);
    try {
      const header = decoding(part, () => parquetHeader(reader));
      if (!(header.compressed_page_size >= 0)) throw damaged(`a page of ${part} has no length`);
      if (reader.offset >= start.length && !isLastTry) continue;
      bytes.skip(reader.offset);
      return header;
    } catch (error) {
      if (isLastTry) throw error;
    }
  }
}

/** A range of a file, read from its start. */
class ChunkBytes {
  #held: Uint8Array = new Uint8Array();
  #position: number;
  readonly #file: InputFile;
  readonly #end: number;
  readonly #readBytes: number;

  constructor(file: InputFile, start: number, end: number, readBytes: number) {
    if (!(start >= 0 && end <= file.bytes)) throw damaged("its footer names bytes that it lacks");
    this.#file = file;
    this.#position = start;
    this.#end = end;
    this.#readBytes = readBytes;
  }

  get isDone(): boolean {
    return this.#position >= this.#end;
  }

  /** The next `length` bytes, or all that are left. */
  async peek(length: number): Promise<Uint8Array> {
    const from = this.#position + this.#held.length;
    if (this.#held.length < length && from < this.#end) {
      const wanted = Math.min(
        Math.max(length - this.#held.length + HEADER_BYTES.usual, this.#readBytes),
        this.#end - from,
      );
      const more = await this.#file.read(from, wanted);
      this.#held = this.#held.length > 0 ? Buffer.concat([this.#held, more]) : more;
    }
    return this.#held.subarray(0, length);
  }

  skip(length: number): void {
    this.#held = this.#held.subarray(length);
    this.#position += length;
  }
}
