import { createHmac } from "node:crypto";
import { type Delivery, plainText } from "../../../extend.ts";
import { postToBot } from "../chat-bot.ts";
import type { DingTalkSettings } from "./declare.ts";

/** DingTalk takes a request of 20 KB, and escaping as JSON can double the text. */
const TEXT_BYTES = 8000;

export async function send({
  settings,
  message,
  signal,
  secret,
  secretUrl,
}: Delivery<DingTalkSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  if (settings.secretEnv) {
    const key = secret(settings.secretEnv);
    const timestamp = String(Date.now());
    url.searchParams.set("timestamp", timestamp);
    url.searchParams.set("sign", createHmac("sha256", key).update(`${timestamp}\n${key}`).digest("base64"));
  }
  const content = plainText(message, TEXT_BYTES);
  await postToBot(url, { msgtype: "text", text: { content }, at: { isAtAll: false } }, "errcode", signal);
}
