import { createHash } from "node:crypto";

/** A short name for a JSON value's content. */
export function digest(value: unknown): string {
  return createHash("sha256")
    .update(JSON.stringify(value) ?? "")
    .digest("hex")
    .slice(0, 20);
}
