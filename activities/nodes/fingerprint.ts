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

/** Names each value in a series by content, numbering repeats, so that another attempt agrees whatever its order. */
export function seriesNamer(): (value: Json) => string {
  const seen = new Map<string, number>();
  return (value) => {
    const fingerprint = fingerprintOf(value);
    const count = (seen.get(fingerprint) ?? 0) + 1;
    seen.set(fingerprint, count);
    return `${fingerprint}-${count}`;
  };
}
