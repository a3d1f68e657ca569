// Turns values into what a Parquet column stores. A value that would not come back the same makes its row dirty.
import type { SchemaElement } from "hyparquet";
import { bytesOf, RawJson, stringifyJson, type WriteContext } from "../../../extend.ts";
import { BadValue } from "../../nodes/sync/items.ts";
import { fitsFloat } from "../../nodes/sync/precision.ts";
import { daysOf, INFINITE, parseTime } from "../epoch-times.ts";
import { UNIT_DIGITS } from "./decode.ts";
import { logicalTypeOf } from "./footer.ts";

/** Text is stored as UTF-8, and a boolean as 0 or 1. */
export type Stored = number | bigint | string | Uint8Array;
export type Encoder = (value: NonNullable<unknown>) => Stored;

const DECIMAL = /^([-+]?)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
const NOT_FINITE = /^(NaN|-?Infinity)$/;
const HEX = /^\\x(?:[\da-f]{2})*$/i;
const SURROGATE = /[\ud800-\udfff]/;
/** A double holds every whole number of this many digits. */
const SAFE_DIGITS = 15;
const BOOLEANS = new Map(Object.entries({ true: 1, false: 0, 1: 1, 0: 0 }));

/** `undefined` if the type is only read. */
export function encoderOf(element: SchemaElement, { textOf }: Pick<WriteContext, "textOf">): Encoder | undefined {
  const { name, type } = element;
  const logical = logicalTypeOf(element);
  const text = (value: NonNullable<unknown>): string => (typeof value === "string" ? value : textOf(value, name));
  /** `convert` gives `undefined` for a value that does not fit. */
  function fitting(typeName: string, convert: (value: NonNullable<unknown>) => Stored | undefined): Encoder {
    return (value) => {
      const stored = convert(value);
      if (stored !== undefined) return stored;
      const fault = `does not fit the column's type, ${typeName}`;
      throw new BadValue(name, fault, `${name}: ${JSON.stringify(text(value).slice(0, 80))} ${fault}`);
    };
  }
  function integer(bits: number, isSigned: boolean): Encoder {
    const [least, over] = isSigned ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
    return fitting(`${isSigned ? "" : "unsigned "}integer of ${bits} bits`, (value) => {
      const whole = Number.isSafeInteger(value) ? (value as number) : unscaled(text(value), 0, 20);
      return whole !== undefined && whole >= least && whole < over ? whole : undefined;
    });
  }

  switch (logical?.type) {
    case "STRING":
      return fitting("Unicode text", (value) => wellFormed(text(value)));
    case "JSON":
      return fitting("JSON", (value) => (value instanceof RawJson ? validJson(value.text) : stringifyJson(value)));
    case "DECIMAL": {
      const { precision, scale } = logical;
      if (type === "BYTE_ARRAY") return undefined;
      return fitting(`decimal(${precision}, ${scale})`, (value) => unscaled(text(value), scale, precision));
    }
    case "DATE":
      return fitting("date", (value) => storedDays(text(value)));
    case "TIMESTAMP": {
      const { isAdjustedToUTC, unit } = logical;
      const typeName = `${isAdjustedToUTC ? "instant" : "timestamp without a zone"} of ${UNIT_DIGITS[unit]} decimals`;
      return fitting(typeName, (value) => storedTicks(text(value), UNIT_DIGITS[unit], isAdjustedToUTC));
    }
    case "INTEGER":
      return integer(logical.bitWidth, logical.isSigned);
    case "UUID":
      return fitting("UUID", (value) => uuidBytes(text(value)));
    default:
      if (logical) return undefined;
  }
  switch (type) {
    case "BOOLEAN":
      return fitting("boolean", (value) => (typeof value === "boolean" ? Number(value) : BOOLEANS.get(text(value))));
    case "INT32":
    case "INT64":
      return integer(type === "INT32" ? 32 : 64, true);
    case "DOUBLE":
      return fitting("float", (value) => (typeof value === "number" ? value : storedFloat(text(value), false)));
    case "FLOAT":
      return fitting("real", (value) =>
        Math.fround(value as number) === value ? value : storedFloat(text(value), true),
      );
    case "BYTE_ARRAY":
      return fitting("binary", (value) => {
        if (typeof value === "string") return HEX.test(value) ? bytesOf(value) : wellFormed(value);
        return value instanceof Uint8Array ? value : undefined;
      });
    default:
      return undefined;
  }
}

/** The number times 10 ** `scale`, if that is whole and has at most `precision` digits. */
function unscaled(text: string, scale: number, precision: number): number | bigint | undefined {
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const fraction = match[3] ?? "";
  let digits = match[2] + fraction;
  if (digits === "") return undefined;
  const shift = scale - fraction.length + Number(match[4] ?? 0);
  if (shift < 0 && /[1-9]/.test(digits.slice(shift))) return undefined;
  if (shift !== 0) digits = shift < 0 ? digits.slice(0, shift) : digits + "0".repeat(shift);
  if (digits.length > precision && digits.replace(/^0+/, "").length > precision) return undefined;
  const size = digits.length <= SAFE_DIGITS ? Number(digits) : BigInt(digits);
  return match[1] === "-" ? -size : size;
}

function storedFloat(text: string, isSingle: boolean): number | undefined {
  const number = Number(text);
  if (NOT_FINITE.test(text)) return number;
  const isNumber = text !== "" && DECIMAL.test(text) && Number.isFinite(isSingle ? Math.fround(number) : number);
  return isNumber && fitsFloat(text, isSingle) ? number : undefined;
}

function storedDays(text: string): number | undefined {
  if (text === "infinity" || text === "-infinity") return text === "infinity" ? INFINITE.days : -INFINITE.days;
  const days = daysOf(text);
  return days !== undefined && Math.abs(days) < INFINITE.days ? days : undefined;
}

function storedTicks(text: string, digits: number, isInstant: boolean): number | bigint | undefined {
  if (text === "infinity" || text === "-infinity") return text === "infinity" ? INFINITE.ticks : -INFINITE.ticks;
  const time = parseTime(text);
  if (time?.hasOffset !== isInstant) return undefined;
  const { seconds, fraction } = time;
  if (fraction.length > digits && /[1-9]/.test(fraction.slice(digits))) return undefined;
  const rest = Number(fraction.slice(0, digits).padEnd(digits, "0"));
  const whole = seconds * 10 ** digits;
  if (Number.isSafeInteger(Math.abs(whole) + rest)) return whole + rest;
  const ticks = BigInt(seconds) * BigInt(10 ** digits) + BigInt(rest);
  return ticks < INFINITE.ticks && ticks > -INFINITE.ticks ? ticks : undefined;
}

function wellFormed(text: string): string | undefined {
  return SURROGATE.test(text) && /\p{Cs}/u.test(text) ? undefined : text;
}

function validJson(text: string): string | undefined {
  try {
    JSON.parse(text);
    return text;
  } catch {
    return undefined;
  }
}

function uuidBytes(text: string): Buffer | undefined {
  const hex = text.replaceAll("-", "");
  return /^[\da-f]{32}$/i.test(hex) ? Buffer.from(hex, "hex") : undefined;
}
