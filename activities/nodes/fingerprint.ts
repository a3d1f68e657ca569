import { createHash } from "node:crypto";
import type { Json } from "../../rules/manifest.ts";

/** The same for equal values, whatever the order of their keys. */
export function fingerprintOf(value: Json): string {
  const text = JSON.stringify(value, (_key, item: Json) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

/**
 * Gives each value in a series a key made from its content, and numbers the repeats. Another attempt gets the same keys
 * even if the values come in another order.
 */
export function seriesNamer(): (value: Json) => string {
  const seen = new Map<string, number>();
  return (value) => {
    const fingerprint = fingerprintOf(value);
    const count = (seen.get(fingerprint) ?? 0) + 1;
    seen.set(fingerprint, count);
    return `${fingerprint}-${count}`;
  };
}
