import type { Json } from "../../rules/manifest.ts";
import { redactorOf, spellingsOf } from "../../rules/redaction.ts";
import { Refusal } from "../../rules/refusal.ts";

const known = new Set<string>();
let redactKnown = redactorOf([]);

/** Reads a variable of the worker's environment, and from then on keeps its value out of what nodes record. */
export function readSecret(envName: string): string {
  const value = process.env[envName];
  if (!value) {
    throw new Refusal("unavailable", `The environment variable ${envName} is not set on this worker.`, {
      fix: `Set ${envName} where the worker runs, and start the worker again.`,
    });
  }
  if (!known.has(value)) {
    known.add(value);
    redactKnown = redactorOf([...known].flatMap(spellingsOf));
  }
  return value;
}

export function redact(text: string): string {
  return redactKnown(text);
}

export function redactJson(value: Json): Json {
  if (known.size === 0) return value;
  if (typeof value === "string") return redact(value);
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(redactJson);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [redact(key), redactJson(item)]));
}
