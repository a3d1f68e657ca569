// JSON that keeps every digit. Node 20 has neither JSON.rawJSON nor a reviver that sees the source text.
import { randomUUID } from "node:crypto";
import type { Json } from "../rules/manifest.ts";
import { Refusal } from "../rules/refusal.ts";
import { hexOf } from "./session.ts";

/** JSON text that is written back as it was read. */
export class RawJson {
  /** The JSON, with every digit. */
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(\\d+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/g;
const MAY_LOSE_DIGITS = /[\d.]{16}|\d[eE][-+]?\d{3}/;
/** Only where a value can begin, or most hashes and times would pass for such a number. */
const MAY_BE_RESPELLED = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE]|\d+\.\d*0(?!\d)|0\.0{6})/;

/** Whether `Number(text)` has the value that the text has. */
export function fitsNumber(text: string): boolean {
  const digits = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|(?<!0)0+$/g, "");
  return !MAY_LOSE_DIGITS.test(text) || (Number.isFinite(Number(text)) && digits(text) === digits(`${Number(text)}`));
}

/** Numbers that would lose their `value`, or even just their `spelling` (1.50), become `RawJson`. */
export function parseJson(text: string, keep: "value" | "spelling"): unknown {
  if (!(keep === "value" ? MAY_LOSE_DIGITS : MAY_BE_RESPELLED).test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' || (keep === "value" ? fitsNumber(token) : `${Number(token)}` === token)
      ? token
      : `"${MARK}${token}"`,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return unmarked(JSON.parse(marked));
}

/** Several times faster than a reviver. */
function unmarked(value: unknown): unknown {
  if (typeof value === "string") return value.startsWith(MARK) ? new RawJson(value.slice(MARK.length)) : value;
  if (typeof value !== "object" || value === null) return value;
  const parts = value as Record<string, unknown>;
  for (const key in parts) parts[key] = unmarked(parts[key]);
  return parts;
}

/** Numbers that a double cannot hold become text, as big integers and decimals do. */
export function plainJson(text: string): Json {
  return JSON.parse(JSON.stringify(parseJson(text, "value")));
}

/** One line of JSON. Binary data and numbers that are not finite become text. */
export function stringifyJson(value: unknown): string {
  // A replacer makes JSON.stringify several times slower, and most rows need none.
  if (value?.constructor === Object && Object.values(value).every(isPlainScalar)) return JSON.stringify(value);
  const raws: string[] = [];
  const text = JSON.stringify(value, function replace(this: Record<string, unknown>, key, converted: unknown) {
    const item = this[key];
    if (item instanceof RawJson || typeof item === "bigint") return `${MARK}${raws.push(String(item)) - 1}`;
    if (item instanceof Uint8Array) return hexOf(item);
    if (typeof converted === "object") refuseIfContentsHidden(converted, key);
    return typeof item === "number" && !Number.isFinite(item) ? String(item) : converted;
  });
  if (raws.length === 0) return text;
  return text.replace(MARKED, (_match, index) => raws[Number(index)]?.replace(/[\r\n]/g, " ") ?? "");
}

/** `JSON.stringify` writes each of these as `{}`, whatever it holds. */
const HIDDEN_CONTENTS = [
  [Map, "Give an object."],
  [Set, "Give an array."],
  [ArrayBuffer, "Give a Buffer."],
  [Promise, "Await it."],
] as const;

function refuseIfContentsHidden(value: unknown, key: string): void {
  for (const [type, fix] of HIDDEN_CONTENTS) {
    if (!(value instanceof type)) continue;
    const subject = key === "" ? "A value" : `The value of "${key}"`;
    throw new Refusal("invalid", `${subject} is an instance of ${type.name}, which would be written as {}.`, { fix });
  }
}

function isPlainScalar(value: unknown): boolean {
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}
