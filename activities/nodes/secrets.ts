// The secrets that this process knows. Text for people is redacted here. Data that flows on is never changed: it is
// stored with a list of the secrets in it, by which the API hides them, and the processes that read it learn them.
import type { SecretsSource } from "../../definitions/declare/secrets.ts";
import type { Json } from "../../rules/manifest.ts";
import { isOwnCredential, OWN_CREDENTIAL_FAULT, OWN_CREDENTIAL_FIX } from "../../rules/own-settings.ts";
import { looksSecret, partsOf } from "../../rules/redaction/parts.ts";
import { Redactor } from "../../rules/redaction.ts";
import { Refusal } from "../../rules/refusal.ts";
import { ProvidedSecrets } from "./provided-secrets.ts";

/** Found by their form, since a process would otherwise have to remember one for every job. */
const CALLBACK_TOKENS = /tgc_[\w-]{43}/g;

const redactor = new Redactor();
const seen = new Set<string>();
const names = new Set<string>();
let sourceInUse: SecretsSource | undefined;
let provided: ProvidedSecrets | undefined;

/** Makes a project's provider the one that this process asks. */
export function useSecrets(source: SecretsSource | undefined): void {
  if (source === sourceInUse) return;
  sourceInUse = source;
  provided = source && new ProvidedSecrets(source, hide);
}

/** Call it before work that may read a secret. `atOnce` asks the provider however young its last answer is. */
export async function refreshSecrets(atOnce: boolean): Promise<void> {
  await provided?.refresh(atOnce);
}

/** Goes on asking the provider until the function that it gives is called. */
export function keepSecretsFresh(): (() => void) | undefined {
  return provided?.keepFresh();
}

/** Why the provider's last call failed, if it did. */
export function providerFailure(): string | undefined {
  return provided?.failure && `The secrets provider failed: ${redact(provided.failure).replace(/\.$/, "")}.`;
}

/** The provider's value, or else the environment's. It hides nothing: use `readSecret`. */
export function findSecret(envName: string): string | undefined {
  const failure = providerFailure();
  // The environment may hold another value of that name than the provider would give.
  if (failure && !provided?.values) throw new Refusal("unavailable", `${envName} cannot be read. ${failure}`);
  const value = provided?.values?.get(envName) ?? process.env[envName];
  return typeof value === "string" && value !== "" ? value : undefined;
}

/**
 * Reads a secret from the project's provider, or else from the worker's environment, and from then on hides its value
 * wherever a node's work is shown.
 */
export function readSecret(envName: string): string {
  if (isOwnCredential(envName)) {
    throw new Refusal("forbidden", `${envName} ${OWN_CREDENTIAL_FAULT}`, { fix: OWN_CREDENTIAL_FIX });
  }
  const value = findSecret(envName);
  if (!value && provided) {
    throw new Refusal("unavailable", `Neither the secrets provider nor this worker's environment has ${envName}.`, {
      fix: `Add ${envName} to the provider's secrets.`,
    });
  }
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
