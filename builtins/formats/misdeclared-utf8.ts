// An encoding of single bytes decodes anything, so a UTF-8 file that is declared as one would load garbled.
import { isAscii } from "node:buffer";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { Refusal } from "../../extend.ts";

const SINGLE_BYTE = /^(windows-|iso-8859-|koi8-|ibm866|macintosh|x-mac-)/;

/** Gives a check to call with each piece of a file, and without one at its end. A file declared as UTF-8 needs none. */
export function refuseUtf8(declared = "utf-8"): ((bytes?: Uint8Array) => void) | undefined {
  const { encoding } = new TextDecoder(declared);
  if (encoding === "utf-8") return undefined;
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  let isStart = true;
  let isAllAscii = true;
  // A short text in an encoding such as GBK can be valid UTF-8 by chance.
  let mayBeUtf8 = SINGLE_BYTE.test(encoding);

  function decodes(bytes: Uint8Array | undefined): boolean {
    try {
      utf8.decode(bytes, { stream: bytes !== undefined });
      return true;
    } catch {
      return false;
    }
  }
  return (bytes) => {
    const hasMark = isStart && bytes?.[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    isStart = false;
    if (bytes) isAllAscii &&= isAscii(bytes);
    if (!isAllAscii) mayBeUtf8 &&= decodes(bytes);
    if (hasMark || (!bytes && mayBeUtf8 && !isAllAscii)) {
      throw new Refusal("invalid", `the file is UTF-8, and would be garbled as ${declared}`, {
        fix: "Remove encoding.",
      });
    }
  };
}
