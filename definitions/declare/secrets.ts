import { readdir, readFile, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { Refusal } from "../../rules/refusal.ts";

/** As for a Kubernetes secret. */
const MAX_FILE_BYTES = 1024 * 1024;

/** Values by name. One that is `undefined` or empty counts as missing. */
export type Secrets = Record<string, string | undefined>;

/** Gives all of a project's secrets. Only workers call it, and `signal` is aborted when it has taken too long. */
export type SecretsProvider = (context: { signal: AbortSignal }) => Secrets | Promise<Secrets>;

/** A project's provider, and for how long a process uses its answer. */
export interface SecretsSource {
  provider: SecretsProvider;
  maxAgeMs: number;
}

/**
 * A secrets provider that reads a folder with one file for each secret, as Kubernetes and Docker mount them.
 *
 * @example
 * ```ts
 * export default config({ secrets: secretFiles("/run/secrets") });
 * ```
 */
export function secretFiles(folder: string): SecretsProvider {
  if (typeof folder !== "string" || !isAbsolute(folder)) {
    throw new Refusal("invalid", 'secretFiles takes an absolute path, such as "/run/secrets".');
  }
  return async () => {
    // Kubernetes keeps its own links beside the secrets, under names that begin with a dot.
    const names = (await readdir(folder)).filter((name) => !name.startsWith("."));
    return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await textIn(join(folder, name))])));
  };
}

/** `undefined` for a folder, or for a file that is no text, such as a key store that is mounted beside the rest. */
async function textIn(path: string): Promise<string | undefined> {
  const file = await stat(path);
  if (!file.isFile()) return undefined;
  if (file.size > MAX_FILE_BYTES) throw new Error(`${path} is over the limit of 1 MiB for a secret.`);
  const text = new TextDecoder().decode(await readFile(path));
  // `echo` and editors end a file with a line break, which is no part of a password.
  return /[\0\uFFFD]/.test(text) ? undefined : text.replace(/\r?\n$/, "");
}
