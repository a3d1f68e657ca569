import { createHmac } from "node:crypto";
import { clipToBytes, type Destination, type Message } from "./message.ts";
import { post } from "./post.ts";

const TEXT_BYTES = 65_536;
const BASE64_SECRET = "whsec_";

/** Headers and signature follow Standard Webhooks, so that its libraries can verify them. */
export async function sendWebhook(destination: Destination, message: Message): Promise<void> {
  const body = JSON.stringify({ ...message, text: clipToBytes(message.text, TEXT_BYTES) });
  const id = encodeURIComponent(message.id);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers: Record<string, string> = { "webhook-id": id, "webhook-timestamp": timestamp };
  const { secret } = destination;
  if (secret) {
    const key = secret.startsWith(BASE64_SECRET) ? Buffer.from(secret.slice(BASE64_SECRET.length), "base64") : secret;
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
    headers["webhook-signature"] = `v1,${signature}`;
  }
  await post(destination, body, headers);
}
