// A format inside gzip. An append adds a member to the file, which readers take as more of the same text.
import { once } from "node:events";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { createGunzip, createGzip, type ZlibOptions } from "node:zlib";
import { type FileOutput, type InputFile, type LoadedFormat, Refusal } from "../../../../extend.ts";

const MAGIC = Buffer.from([0x1f, 0x8b]);
const PIECE_BYTES = 64 * 1024;

export function hasGzipName(path: string): boolean {
  return /\.gz$/i.test(path);
}

/** For a source, which is judged by its first bytes and not by its name. */
export function gunzippingIfNeeded(format: LoadedFormat): LoadedFormat {
  return { ...format, read: (file, context) => format.read(unpacked(file, true), context) };
}

/** For a target. */
export function gzipped(format: LoadedFormat): LoadedFormat {
  return {
    canContinue: format.canContinue,
    read: (file, context) => format.read(unpacked(file, false), context),
    async write(output, context) {
      const packer = packerOf(output);
      const writer = await format.write(packer, {
        ...context,
        existing: context.existing && unpacked(context.existing, false),
      });
      return {
        columns: writer.columns,
        add: (row) => writer.add(row),
        flush: () => writer.flush(),
        async end() {
          await writer.end();
          await packer.end();
        },
      };
    },
  };
}

function unpacked(file: InputFile, mayBePlain: boolean): InputFile {
  return {
    path: file.path,
    bytes: file.bytes,
    async *stream() {
      const pieces = file.stream()[Symbol.asyncIterator]();
      let start = Buffer.alloc(0);
      while (start.length < MAGIC.length) {
        const { done, value } = await pieces.next();
        if (done) break;
        start = Buffer.concat([start, value]);
      }
      async function* whole(): AsyncGenerator<Uint8Array> {
        if (start.length > 0) yield start;
        yield* { [Symbol.asyncIterator]: () => pieces };
      }
      if (mayBePlain && start.length === 0 && hasGzipName(file.path)) throw damaged("it has no bytes");
      if (MAGIC.equals(start.subarray(0, MAGIC.length))) yield* gunzip(whole(), file.bytes);
      else if (mayBePlain) yield* whole();
      else
        throw new Refusal("invalid", "the file is named .gz, but is not compressed", { fix: "Compress or rename it." });
    },
    read: () => Promise.reject(new Error("A format that takes gzip must read with stream() alone.")),
    close: () => file.close(),
  };
}

async function* gunzip(pieces: AsyncIterable<Uint8Array>, bytes: number): AsyncGenerator<Uint8Array> {
  const unpacker = createGunzip({ chunkSize: PIECE_BYTES });
  const packed = Readable.from(pieces, { highWaterMark: 1 });
  packed.on("error", (error) => unpacker.destroy(error)).pipe(unpacker);
  try {
    yield* unpacker;
    // zlib stops without an error at bytes that begin no member, though rows may be in them.
    if (unpacker.bytesWritten < bytes) throw damaged("other bytes follow its end");
    // The storage checks at the end of its stream that the file has not changed.
    await finished(packed);
  } catch (error) {
    throw String((error as NodeJS.ErrnoException).code).startsWith("Z_") ? damaged((error as Error).message) : error;
  } finally {
    packed.destroy();
  }
}

function damaged(cause: string): Refusal {
  return new Refusal("invalid", `its gzip is cut short or damaged: ${cause}`, {
    fix: "Fetch it again, once it is whole.",
  });
}

/** zlib works on another thread, so a piece is packed while the next rows are made. */
function packerOf(output: FileOutput): FileOutput & { end(): Promise<void> } {
  const packer = createGzip({ chunkSize: PIECE_BYTES, writableHighWaterMark: 16 * PIECE_BYTES } as ZlibOptions);
  const written = (async () => {
    for await (const piece of packer) await output.write(piece);
  })();
  written.catch(() => undefined);
  return {
    async write(data) {
      if (packer.destroyed) return written;
      if (packer.write(Buffer.from(data))) return;
      await once(packer, "drain").catch(() => written);
    },
    end() {
      packer.end();
      return written;
    },
  };
}
