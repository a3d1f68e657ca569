// Turns what a Parquet column stores into the values that a database's column of the same kind gives.
import { isUtf8 } from "node:buffer";
import type { SchemaElement } from "hyparquet";
import { parseFloat16 } from "hyparquet/src/convert.js";
import { type Column, RawJson, Refusal } from "../../../extend.ts";
import { clockText, DAY_SECONDS, storedDateText, ticksReader } from "../epoch-times.ts";
import { shortestSingle } from "../single-float.ts";
import { logicalTypeOf, unsupported } from "./footer.ts";

export const UNIT_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const JULIAN_1970 = 2_440_588n;

export interface Decoder {
  column: Column;
  // biome-ignore lint/suspicious/noExplicitAny: each physical type has its own, which the element settles.
  decode(stored: any): unknown;
  /** What is stored is the value's text. */
  holdsUtf8?: boolean;
}

export interface DecodeOptions {
  binaryAsText: boolean;
  /** Spark's INT96 times are in UTC. Other writers' are on a wall clock. */
  isFromSpark: boolean;
  /** The text columns that hold decimals. */
  decimals: string[];
}

const same = (stored: unknown): unknown => stored;
const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export function decoderOf(element: SchemaElement, name: string, options: DecodeOptions): Decoder {
  const logical = logicalTypeOf(element);
  const as = (kind: Column["kind"], decode: Decoder["decode"], more?: Partial<Column>): Decoder => ({
    column: { name, kind, ...more },
    decode,
  });
  const text = (bytes: Uint8Array): string => utf8Text(bytes, name);
  switch (logical?.type) {
    case "STRING":
    case "ENUM":
      return { ...as(options.decimals.includes(name) ? "decimal" : "text", text), holdsUtf8: true };
    case "JSON":
      return { ...as("json", (bytes) => checkedJson(text(bytes))), holdsUtf8: true };
    case "UUID":
      return as("text", uuidText, { hasNoBlank: true });
    case "FLOAT16":
      return as("float", parseFloat16);
    case "DECIMAL": {
      const { precision, scale } = logical;
      return as("decimal", (stored) => decimalText(stored, scale), { precision, scale });
    }
    case "DATE":
      return as("date", storedDateText);
    case "TIME": {
      const digits = UNIT_DIGITS[logical.unit];
      const clock = (ticks: number): string =>
        clockText(Math.floor(ticks / 10 ** digits), ticks % 10 ** digits, digits);
      return as("text", (ticks) => clock(Number(ticks)), { hasNoBlank: true });
    }
    case "TIMESTAMP": {
      const scale = UNIT_DIGITS[logical.unit];
      const isInstant = logical.isAdjustedToUTC;
      return as(isInstant ? "instant" : "timestamp", ticksReader(scale, isInstant), { scale });
    }
    case "INTEGER":
      if (logical.isSigned) break;
      if (element.type === "INT32")
        return as("integer", (stored) => stored >>> 0, { isUnsigned: logical.bitWidth > 16 });
      return as("bigint", (stored) => String(BigInt.asUintN(64, stored)), { isUnsigned: true });
    case "NULL":
      return as("text", () => null);
    default:
      if (logical) throw unsupported(`the type ${logical.type ?? "of a later version"} in the column "${name}"`);
  }
  switch (element.type) {
    case "BOOLEAN":
      return as("boolean", same);
    case "INT32":
      return as("integer", same);
    case "INT64":
      return as("bigint", integerText);
    case "FLOAT":
      return as("float", shortestSingle, { isSingle: true });
    case "DOUBLE":
      return as("float", same);
    case "INT96": {
      const decode = ticksReader(UNIT_DIGITS.NANOS, options.isFromSpark);
      return as(options.isFromSpark ? "instant" : "timestamp", (stored) => decode(nanosOfInt96(stored)));
    }
    default:
      // A copy, or one small value would keep its whole page in memory.
      return options.binaryAsText
        ? { ...as("text", text), holdsUtf8: true }
        : as("binary", (bytes) => Buffer.from(bytes));
  }
}

function utf8Text(bytes: Uint8Array, name: string): string {
  const text = bufferOf(bytes).toString();
  if (!text.includes("\uFFFD") || isUtf8(bytes)) return text;
  throw new Refusal("invalid", `the column "${name}" holds text that is not UTF-8`, { fix: "Have it written again." });
}

function checkedJson(text: string): RawJson {
  JSON.parse(text);
  return new RawJson(text);
}

function uuidText(bytes: Uint8Array): string {
  return bufferOf(bytes)
    .toString("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** A number is turned into text several times faster than a bigint. */
function integerText(stored: number | bigint): string {
  const number = Number(stored);
  return Number.isSafeInteger(number) ? `${number}` : `${stored}`;
}

function decimalText(stored: number | bigint | Uint8Array, scale: number): string {
  const isBytes = stored instanceof Uint8Array;
  const text = integerText(
    isBytes ? BigInt.asIntN(stored.length * 8, BigInt(`0x0${bufferOf(stored).toString("hex")}`)) : stored,
  );
  if (scale === 0) return text;
  const sign = text[0] === "-" ? "-" : "";
  const digits = (sign ? text.slice(1) : text).padStart(scale + 1, "0");
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function nanosOfInt96(stored: bigint): bigint {
  const julianDay = stored >> 64n;
  const nanos = (julianDay - JULIAN_1970) * BigInt(DAY_SECONDS) * 1_000_000_000n + BigInt.asIntN(64, stored);
  // Spark's count of microseconds overflows for the last years that it can hold, and wraps back when it is read.
  return julianDay < 0n ? BigInt.asIntN(64, nanos / 1000n) * 1000n : nanos;
}
