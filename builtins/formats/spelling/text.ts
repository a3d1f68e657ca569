// Node's own decoder departs from the Encoding Standard: it garbles Big5-HKSCS, EUC-KR and windows-1252.
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { Refusal } from "../../../extend.ts";

const NAME_ENCODING = 'Save it as UTF-8, or name its encoding, such as "utf-16le", "windows-1252" or "gbk".';

export function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

/** Decodes a file piece by piece. Call it without bytes at the end. A byte order mark is dropped. */
export function textDecoder(encoding = "utf-8", fix = NAME_ENCODING): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new Refusal("invalid", `the file is not ${encoding} text`, { fix });
    }
  };
}

export function decodeText(bytes: Uint8Array, encoding?: string): string {
  const decode = textDecoder(encoding);
  return decode(bytes) + decode();
}
