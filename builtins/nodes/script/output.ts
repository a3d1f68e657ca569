import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { OUTPUT_BYTES, Refusal, recordable, tooLarge } from "../../../extend.ts";
import { decodeText } from "../../formats/spelling/text.ts";
import { parseExactJson } from "../exact-json.ts";

const WHAT = "What the script wrote to $TIDEGATE_OUTPUT";
const QUOTED_LENGTH = 100;

export async function outputIn(file: string): Promise<unknown> {
  if (!existsSync(file)) return undefined;
  if ((await stat(file)).size > OUTPUT_BYTES) throw tooLarge(WHAT);
  const text = textOf(await readFile(file)).trim();
  try {
    return text ? parseExactJson(text, refuseNumber) : undefined;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // The parser's own message quotes a few characters, which may be part of a secret.
    throw new Refusal("invalid", `${WHAT} is not JSON: ${recordable(text, QUOTED_LENGTH)}.`, {
      fix: "Write one JSON value, with double quotes around text.",
    });
  }
}

function textOf(bytes: Uint8Array): string {
  try {
    return decodeText(bytes);
  } catch {
    throw new Refusal("invalid", `${WHAT} is not UTF-8.`, { fix: "Write it in UTF-8, or convert it with iconv." });
  }
}

function refuseNumber(digits: string): never {
  throw new Refusal(
    "invalid",
    `${WHAT} holds ${recordable(digits, QUOTED_LENGTH)}, a number that cannot be kept exactly.`,
    {
      fix: "Write it as text, in double quotes.",
    },
  );
}
