import { createHash } from "node:crypto";

export const HOST_KEY_FORMS = 'a public key such as "ssh-ed25519 AAAA…", or a fingerprint such as "SHA256:uNiV…"';

const FINGERPRINT = /(?:^|\s)(SHA256:[A-Za-z\d+/]{43})=?(?:\s|$)/;
const PUBLIC_KEY = /(?:^|\s)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)\s+(AAAA[A-Za-z\d+/]{40,}=*)(?:\s|$)/;

export interface HostKey {
  fingerprint: string;
  /** A fingerprint alone does not tell. */
  type?: string | undefined;
}

/** As `ssh-keygen -l` prints it. */
export function fingerprintOfKey(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=$/, "")}`;
}

/** `undefined` unless there is a key, and every line is a key or a comment. */
export function readHostKeys(text: string): HostKey[] | undefined {
  const lines = text.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
  const keys = lines.flatMap((line) => readHostKey(line) ?? []);
  return keys.length > 0 && keys.length === lines.length ? keys : undefined;
}

function readHostKey(line: string): HostKey | undefined {
  // In known_hosts, such a mark says that the key is revoked, or is an authority's.
  if (line.trimStart().startsWith("@")) return undefined;
  const [, type, base64] = PUBLIC_KEY.exec(line) ?? [];
  if (base64) return { type, fingerprint: fingerprintOfKey(Buffer.from(base64, "base64")) };
  const [, fingerprint] = FINGERPRINT.exec(line) ?? [];
  return fingerprint ? { fingerprint } : undefined;
}
