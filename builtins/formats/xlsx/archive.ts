// A workbook is a zip archive of XML parts. This streams one part through a handler.
/// <reference path="./saxen.d.ts" />
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { Parser } from "saxen";
import yauzl from "yauzl";
import { type InputFile, messageOf, Refusal } from "../../../extend.ts";
import { MAX_ROW_CHARACTERS } from "../text-file.ts";

const READ_BYTES = 1024 * 1024;
const MAX_PARTS = 10_000;
/** Of a part whose contents are kept in memory, such as the shared strings. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;
const ENTITY = /&(?:#(\d+)|#x([\da-fA-F]+)|(\w+));/g;
const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

/** Names come without their namespace's prefix. Attributes' values come as they are written: see `unescaped`. */
export interface XmlHandler {
  open(name: string, attributes: () => Record<string, string | undefined>): void;
  close?(name: string): void;
  text?(text: string): void;
}

export interface Archive {
  comment: string;
  has(part: string): boolean;
  /** Parses a piece of the part for each step, and gives the piece's size. */
  stream(part: string, handler: XmlHandler): AsyncGenerator<number, void>;
  parse(part: string, handler: XmlHandler): Promise<void>;
}

export type ArchiveFile = Pick<InputFile, "bytes" | "read">;

/** `maxBytes` bounds all that is unzipped from it. */
export async function openArchive(file: ArchiveFile, maxBytes = Number.POSITIVE_INFINITY): Promise<Archive> {
  await checkIsZip(file);
  const reader = new RangeReader(file);
  const rethrow = (error: unknown): never => {
    throw reader.failure ?? (error instanceof Refusal ? error : damaged(messageOf(error)));
  };
  const zip = await yauzl.fromRandomAccessReaderPromise(reader, file.bytes, { autoClose: false }).catch(rethrow);
  if (zip.entryCount > MAX_PARTS) throw new Refusal("too-large", `the workbook has over ${MAX_PARTS} parts`);
  const entries = new Map<string, yauzl.Entry>();
  try {
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  } catch (error) {
    rethrow(error);
  }

  let unzippedBytes = 0;
  async function* stream(part: string, handler: XmlHandler): AsyncGenerator<number, void> {
    const entry = entries.get(part.toLowerCase());
    if (!entry) throw damaged(`it lacks ${part}`);
    // Reading a part fails if it is larger than the archive says.
    unzippedBytes += entry.uncompressedSize;
    if (unzippedBytes > maxBytes) {
      throw new Refusal("too-large", `The workbook is over ${maxBytes / 2 ** 20} MiB when unzipped.`, {
        fix: "Copy the table into a new one, or save it as CSV.",
      });
    }
    const parser = new XmlParser(handler);
    let checksum = 0;
    try {
      for await (const bytes of await zip.openReadStreamPromise(entry)) {
        checksum = crc32(bytes, checksum);
        parser.write(bytes);
        yield bytes.length;
      }
      if (checksum !== entry.crc32) throw damaged(`${part} fails its checksum`);
      parser.end();
    } catch (error) {
      rethrow(error);
    }
  }
  async function parse(part: string, handler: XmlHandler): Promise<void> {
    if ((entries.get(part.toLowerCase())?.uncompressedSize ?? 0) > MAX_HELD_BYTES) {
      throw new Refusal("too-large", `the workbook's ${part} takes over ${MAX_HELD_BYTES / 1024 / 1024} MiB`, {
        fix: "Save the sheet as CSV.",
      });
    }
    for await (const _bytes of stream(part, handler));
  }
  return { comment: zip.comment, has: (part) => entries.has(part.toLowerCase()), stream, parse };
}

export function damaged(fault: string): Refusal {
  return new Refusal("invalid", `the workbook is damaged or cut off: ${fault}`, { fix: "Fetch or save it again." });
}

/** The parser's own function breaks characters past U+FFFF. */
export function unescaped(xml: string): string {
  if (!xml.includes("&")) return xml;
  return xml.replace(ENTITY, (entity, decimal?: string, hex?: string, name?: string) => {
    if (name === undefined) return String.fromCodePoint(Number(decimal ?? `0x${hex}`));
    const character = ENTITIES.get(name);
    if (character) return character;
    throw damaged(`it has the unknown entity ${entity.slice(0, 40)}`);
  });
}

async function checkIsZip(file: ArchiveFile): Promise<void> {
  const start = Buffer.from(await file.read(0, 4)).toString("hex");
  if (start === "504b0304") return;
  if (start === "d0cf11e0") {
    throw new Refusal("invalid", "the file is an .xls workbook or has a password, and neither is supported", {
      fix: "Save it as .xlsx, without a password.",
    });
  }
  throw new Refusal("invalid", "the file is not an .xlsx workbook", {
    fix: "Check the path, or name the file's own format. Some programs save CSV or HTML under this ending.",
  });
}

class XmlParser {
  readonly #parser = new Parser();
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  /** The parser holds what it cannot report yet. */
  #sinceTag = 0;

  constructor(handler: XmlHandler) {
    const local = (name: string): string => name.slice(name.indexOf(":") + 1);
    // XML reads each line end as a line feed.
    const lines = (text: string): string => (text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text);
    const fail = (error: Error): never => {
      throw error;
    };
    this.#parser
      .on("openTag", (name, attributes) => {
        this.#sinceTag = 0;
        handler.open(local(name), attributes);
      })
      .on("closeTag", (name) => handler.close?.(local(name)))
      .on("text", (text) => handler.text?.(unescaped(lines(text))))
      .on("cdata", (text) => handler.text?.(lines(text)))
      .on("error", fail);
  }

  write(bytes: Buffer): void {
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
    this.#decoder ??= new TextDecoder(encoding, { fatal: true });
    this.#sinceTag += bytes.length;
    // Far more than a cell can hold. The parser looks through all that it holds for each piece.
    if (this.#sinceTag > MAX_ROW_CHARACTERS / 8)
      throw new Refusal("too-large", "the workbook has a text of over 4 MiB");
    this.#parser.write(this.#decoder.decode(bytes, { stream: true }));
  }

  end(): void {
    this.#parser.end();
  }
}

class RangeReader extends yauzl.RandomAccessReader {
  /** The storage's own error, which is not the workbook's fault. */
  failure: unknown;
  readonly #file: ArchiveFile;

  constructor(file: ArchiveFile) {
    super();
    this.#file = file;
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#pieces(start, end), { objectMode: false });
  }

  async *#pieces(start: number, end: number): AsyncGenerator<Uint8Array> {
    for (let at = start; at < Math.min(end, this.#file.bytes); at += READ_BYTES) {
      yield await this.#file.read(at, Math.min(READ_BYTES, end - at)).catch((error) => {
        this.failure = error;
        throw error;
      });
    }
  }
}
