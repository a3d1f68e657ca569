// The secrets that this process knows. Text for people is redacted here. Data that flows on is never changed: it is
// stored with a list of the secrets in it, by which the API hides them, and the processes that read it learn them.
import type { Json } from "../../rules/manifest.ts";
import { looksSecret, partsOf } from "../../rules/redaction/parts.ts";
import { Redactor } from "../../rules/redaction.ts";
import { Refusal } from "../../rules/refusal.ts";

/** Found by their form, since a process would otherwise have to remember one for every job. */
const CALLBACK_TOKENS = /tgc_[\w-]{43}/g;

const redactor = new Redactor();
const seen = new Set<string>();
const names = new Set<string>();

/** Reads a variable of the worker's environment, and from then on hides its value wherever a node's work is shown. */
export function readSecret(envName: string): string {
  const value = process.env[envName];
  if (!value) {
    throw new Refusal("unavailable", `The environment variable ${envName} is not set on this worker.`, {
      fix: `Set ${envName} where the worker runs, and start the worker again.`,
    });
  }
  names.add(envName);
  hide(value);
  return value;
}

/** The variables that have been read with `readSecret`. */
export function secretNames(): string[] {
  return [...names];
}

/** Hides variables that another process of the worker has read as secrets. */
export function hideVariables(envNames: string[]): void {
  for (const envName of envNames) hide(process.env[envName] ?? "");
}

/** Hides every variable that looks like a secret, since client libraries read `process.env` themselves. */
export function hideEnvironment(): void {
  for (const [name, value = ""] of Object.entries(process.env)) if (looksSecret(name, value)) hide(value);
}

function hide(value: string): void {
  if (seen.has(value)) return;
  seen.add(value);
  redactor.add(partsOf(value));
}

/** Takes over the secrets that another process found in a value. */
export function learnSecrets(secrets: readonly string[] | undefined): void {
  redactor.add(secrets ?? []);
}

/** The secrets to store beside a value, or `undefined` if it holds none. */
export function secretsIn(value: Json): string[] | undefined {
  const found = redactor.foundIn(value);
  return found.length > 0 ? found : undefined;
}

export function redact(text: string): string {
  return redactor.text(text).replace(CALLBACK_TOKENS, "[redacted]");
}

export function redactJson(value: Json): Json {
  return redactor.json(value);
}
