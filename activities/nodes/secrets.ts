import type { Json } from "../../rules/manifest.ts";
import { redactorOf, spellingsOf } from "../../rules/redaction.ts";
import { Refusal } from "../../rules/refusal.ts";
import { mapText } from "./output.ts";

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

/** Gives back the same value if it holds no secret. */
export function redactJson(value: Json): Json {
  return known.size > 0 && holdsSecret(value) ? mapText(value, redact) : value;
}

function holdsSecret(value: Json): boolean {
  if (typeof value === "string") return redact(value) !== value;
  if (value === null || typeof value !== "object") return false;
  return Array.isArray(value) ? value.some(holdsSecret) : Object.entries(value).some(holdsSecret);
}
