// Python's `logging`, like most loggers, writes every level to standard error, and names the level in the line.
import type { NodeServices } from "../../../extend.ts";

export type Level = Parameters<NodeServices["log"]>[0];

const LEVELS: Record<string, Level> = {
  DEBUG: "debug",
  INFO: "info",
  WARN: "warn",
  WARNING: "warn",
  ERROR: "error",
  CRITICAL: "error",
  FATAL: "error",
};
const NAME = `(${Object.keys(LEVELS).join("|")})`;
const HEAD_LENGTH = 160;

/** In a sentence, as in "Found no ERROR rows", the word is not a level. */
const FORMATS = [
  // `INFO:root:…` and `[INFO] …`
  new RegExp(`^[[<]?${NAME}(?:[\\]>:| \\t]|$)`),
  // `2027-03-01 02:00:00,123 orders INFO …`
  new RegExp(`^\\[?\\d[\\d/-]*[ T:]\\d\\d:\\d\\d\\S*(?:\\s+\\S+){0,5}?[\\s[|:]+${NAME}(?:[\\]:|\\s]|$)`),
  // `orders - INFO - …`, `orders:INFO:…` and `orders [INFO] …`
  new RegExp(`^[\\w.-]+(?: - |:| \\[| \\| )${NAME} *(?: -|:|\\]|\\|)`),
  // `{"levelname": "INFO", …}`
  new RegExp(`^\\{.*?"(?:level|levelname|severity)": ?"${NAME}"`, "i"),
];

/** The level that a logger wrote at the start of a line, if any. */
export function levelNamedIn(line: string): Level | undefined {
  const head = line.slice(0, HEAD_LENGTH);
  for (const format of FORMATS) {
    const name = format.exec(head)?.[1];
    if (name) return LEVELS[name.toUpperCase()];
  }
  return undefined;
}
