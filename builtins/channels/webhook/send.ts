import { createHmac } from "node:crypto";
import { clipToBytes, type Delivery, postJson } from "../../../extend.ts";
import type { WebhookSettings } from "./declare.ts";

const TEXT_BYTES = 65_536;
const BASE64_SECRET = "whsec_";

/** Headers and signature follow Standard Webhooks, so that its libraries can verify them. */
export async function send({ settings, message, signal, secret, secretUrl }: Delivery<WebhookSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  const body = JSON.stringify({ ...message, text: clipToBytes(message.text, TEXT_BYTES) });
  const id = encodeURIComponent(message.id);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers: Record<string, string> = { "webhook-id": id, "webhook-timestamp": timestamp };
  if (settings.secretEnv) {
    const key = keyOf(secret(settings.secretEnv));
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
    headers["webhook-signature"] = `v1,${signature}`;
  }
  await postJson(url, body, { signal, headers });
}

function keyOf(secret: string): Buffer | string {
  return secret.startsWith(BASE64_SECRET) ? Buffer.from(secret.slice(BASE64_SECRET.length), "base64") : secret;
}
