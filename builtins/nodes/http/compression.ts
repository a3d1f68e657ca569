// `fetch` unpacks an answer itself, and takes a stream that is cut short for a whole one. So it is not shown the
// answer's Content-Encoding, and zlib unpacks the bytes here, where it checks their end.
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";
import { type Dispatcher, getGlobalDispatcher } from "undici";
import { messageOf, NodeFailure, OUTPUT_BYTES, tooLarge } from "../../../extend.ts";

const CODINGS_HEADER = "tidegate-content-encoding";
const MAX_CODINGS = 5;
/** The low four bits of the first byte of zlib's wrapper, which some servers leave out of "deflate". */
const ZLIB_METHOD = 8;

/** For `fetch`. It gives an answer's bytes as they were sent. */
export function packedDispatcher(): Dispatcher {
  return getGlobalDispatcher().compose(
    (dispatch) => (options, handler) =>
      dispatch(options, {
        ...handler,
        onHeaders(status, headers, resume, statusText) {
          return handler.onHeaders?.call(this, status, headers.map(renameCodings), resume, statusText) ?? true;
        },
      }),
  );
}

/** Raw headers alternate between names and values. */
function renameCodings(field: Buffer, index: number): Buffer {
  const isCodings = index % 2 === 0 && field.toString().toLowerCase() === "content-encoding";
  return isCodings ? Buffer.from(CODINGS_HEADER) : field;
}

export async function unpacked(sent: Buffer, headers: Headers, label: string): Promise<Buffer> {
  if (sent.length === 0) return sent;
  const codings = (headers.get(CODINGS_HEADER) ?? "").toLowerCase().split(/\s*,\s*/);
  if (codings.length > MAX_CODINGS)
    throw new NodeFailure(`The answer to ${label} is compressed over ${MAX_CODINGS} times.`, { retry: false });
  let bytes = sent;
  for (const coding of codings.reverse()) {
    bytes = await unpack(bytes, coding).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(`The answer to ${label}`);
      throw new NodeFailure(`The answer to ${label} is cut short or damaged (${coding}: ${messageOf(error)}).`);
    });
  }
  return bytes;
}

async function unpack(bytes: Buffer, coding: string): Promise<Buffer> {
  const limit = { maxOutputLength: OUTPUT_BYTES };
  if (coding === "gzip" || coding === "x-gzip") return promisify(gunzip)(bytes, limit);
  if (coding === "br") return promisify(brotliDecompress)(bytes, limit);
  if (coding !== "deflate") return bytes;
  const isWrapped = (bytes.readUInt8(0) & 0x0f) === ZLIB_METHOD;
  return promisify(isWrapped ? inflate : inflateRaw)(bytes, limit);
}
