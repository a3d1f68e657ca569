/** About how much memory a value takes, to keep batches small. */
export function roughBytes(value: unknown, depth = 0): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length + 16;
  if (typeof value !== "object" || value === null || depth > 8) return 16;
  return Object.values(value).reduce((sum: number, part) => sum + roughBytes(part, depth + 1), 16);
}
