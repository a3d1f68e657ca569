// The secrets of tokens and sessions. Each is 256 random bits, so a fast hash is enough.
import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes } from "node:crypto";

const IV_BYTES = 12;
const TAG_BYTES = 16;

export function newSecret(prefix: string): string {
  return prefix + randomBytes(32).toString("base64url");
}

export function hashOf(secret: string): string {
  return hash("sha256", secret, "hex");
}

/** Encrypts a value so that it takes the secret to read it. The stored hash is not enough. */
export function seal(secret: string, value: object): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keyOf(secret), iv);
  const text = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), text]).toString("base64url");
}

export function unseal<Value>(secret: string, sealed: string): Value {
  const bytes = Buffer.from(sealed, "base64url");
  const decipher = createDecipheriv("aes-256-gcm", keyOf(secret), bytes.subarray(0, IV_BYTES));
  decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
  const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
  return JSON.parse(text.toString());
}

function keyOf(secret: string): Buffer {
  return createHmac("sha256", secret).update("seal").digest();
}
