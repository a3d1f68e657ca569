import { hash } from "node:crypto";

/** A short name for a JSON value's content, whatever the order of its keys. */
export function digest(value: unknown): string {
  return hash("sha256", canonical(value)).slice(0, 20);
}

// Loops, and not `map` and `join`: a deploy puts every declaration through this.
function canonical(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (value === null || typeof value === "boolean") return `${value}`;
  if (typeof value !== "object") return JSON.stringify(value) ?? "null";
  let text = "";
  if (Array.isArray(value)) {
    for (const item of value) text += `${text && ","}${canonical(item)}`;
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) text += `${text && ","}${JSON.stringify(key)}:${canonical(field)}`;
  }
  return `{${text}}`;
}
