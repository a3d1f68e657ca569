import { Refusal } from "../refusal.ts";

/** Decodes a file piece by piece. Call it without bytes at the end. A byte order mark is dropped. */
export function textDecoder(encoding = "utf-8"): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new Refusal("invalid", `the file is not ${encoding} text`, {
        fix: 'Save it as UTF-8, or name its encoding, such as "utf-16le", "windows-1252" or "gbk".',
      });
    }
  };
}

export function decodeText(bytes: Uint8Array, encoding?: string): string {
  const decode = textDecoder(encoding);
  return decode(bytes) + decode();
}
