import { fitsNumber, type Json, parseJson, RawJson } from "../../extend.ts";

/** `toPrecision` takes no more. */
const MAX_PRECISION = 100;

/** Parses JSON from another program. `inexact` gives what stands for a number that JavaScript would change. */
export function parseExactJson(text: string, inexact: (digits: string) => Json): Json {
  function convert(value: unknown): Json {
    if (value instanceof RawJson) return isExact(value.text) ? Number(value.text) : inexact(value.text);
    if (typeof value === "number")
      return Math.abs(value) <= Number.MAX_SAFE_INTEGER || isExact(String(value)) ? value : inexact(String(value));
    if (typeof value !== "object" || value === null) return value as Json;
    if (Array.isArray(value)) return value.map(convert);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, convert(item)]));
  }
  return convert(parseJson(text, "spelling"));
}

function isExact(text: string): boolean {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number);
  if (fitsNumber(text)) return true;
  // C and NumPy print a double with more digits than it needs, as in 0.10000000000000001.
  const digits = significantDigits(text);
  return digits.length <= MAX_PRECISION && significantDigits(number.toPrecision(digits.length)) === digits;
}

function significantDigits(text: string): string {
  return text.replace(/e.*|\D/gi, "").replace(/^0+/, "");
}
