// Whether a column would keep all of a value. Databases round what does not fit, and say nothing.

const NUMBER = /^[-+]?(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i;
const FRACTION_OF_SECOND = /(:\d\d)\.(\d+)/g;
const FRACTION = /\.(\d+)/g;
/** Every decimal of up to this many digits survives a double. */
const DOUBLE_DIGITS = 15;

/** A number as its significant digits times a power of ten. Zero, NaN and the infinities have no digits. */
function significant(text: string): { digits: string; exponent: number } {
  const [, whole = "", fraction = "", exponent = "0"] = NUMBER.exec(text) ?? [];
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === "0") end--;
  return { digits: all.slice(0, end).replace(/^0+/, ""), exponent: Number(exponent) + whole.length - end };
}

/** Whether the number needs at most `scale` digits after its point. */
export function fitsScale(text: string, scale: number): boolean {
  const point = text.indexOf(".");
  const written = point < 0 ? 0 : text.length - point - 1;
  if (written <= scale && !text.includes("e") && !text.includes("E")) return true;
  const { digits, exponent } = significant(text);
  return digits === "" || -exponent <= scale;
}

/** Drops the error that arithmetic leaves in a double's last digits, as in 0.1 + 0.2. */
export function withoutNoise(value: number): string {
  return String(Number(value.toPrecision(DOUBLE_DIGITS)));
}

/** Whether a float gives the number back. A double may drop the end of a long fraction, such as a third's. */
export function fitsFloat(text: string, isSingle: boolean): boolean {
  const value = Number(text);
  if (!isSingle && value !== 0 && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return true;
  const { digits } = significant(text);
  const stored = isSingle ? Math.fround(value) : value;
  // The database refuses what is too large, with a better reason than ours.
  if (digits === "" || !Number.isFinite(stored)) return true;
  return significant(stored.toPrecision(Math.min(digits.length, 100))).digits === digits;
}

/** Whether a time, or each element of an array, needs at most `scale` digits after its point. */
export function fitsFractions(text: string, scale: number): boolean {
  const point = text.indexOf(".");
  if (point < 0 || text.length - point - 1 <= scale) return true;
  return [...text.matchAll(FRACTION)].every(([, fraction = ""]) => !/[1-9]/.test(fraction.slice(Math.max(scale, 0))));
}

/** Rounding up could move a time to the next day, and databases differ in whether they do. */
export function cutSeconds(text: string, scale: number): string {
  return text.replace(FRACTION_OF_SECOND, (_match, seconds: string, fraction: string) =>
    scale === 0 ? seconds : `${seconds}.${fraction.slice(0, scale)}`,
  );
}
