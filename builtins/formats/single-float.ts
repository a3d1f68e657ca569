/** The shortest number that gives this four-byte float, as databases show it: 1.1 and not 1.100000023841858. */
export function shortestSingle(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}
