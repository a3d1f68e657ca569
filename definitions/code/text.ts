import { withoutSecrets } from "./written-secrets.ts";

const MAX_SHOWN_LENGTH = 50_000;

/** The offset at which each line starts. */
export function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\r\n|[\r\n\u2028\u2029]/g), (match) => match.index + match[0].length)];
}

/** The index of the first item whose key is at least `value`, among items in ascending order; else their number. */
export function firstAtLeast<Item>(items: Item[], keyOf: (item: Item) => number, value: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (keyOf(items[middle] as Item) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Code as the manifest holds it for people to read: without what looks like a password, and `null` if it is long. */
export function shown(code: string): string | null {
  if (code.length > MAX_SHOWN_LENGTH) return null;
  return withoutSecrets(code).replaceAll("\0", "\\0");
}
