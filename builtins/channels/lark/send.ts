import { createHmac } from "node:crypto";
import { type Delivery, plainText } from "../../../extend.ts";
import { postToBot, withoutMarkup } from "../chat-bot.ts";
import type { LarkSettings } from "./declare.ts";

/** Lark takes a request of 20 KB, and escaping as JSON can double the text. */
const TEXT_BYTES = 8000;

export async function send({ settings, message, signal, secret, secretUrl }: Delivery<LarkSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  const signed = settings.secretEnv ? signatureOf(secret(settings.secretEnv)) : {};
  const text = plainText(withoutMarkup(message), TEXT_BYTES);
  await postToBot(url, { ...signed, msg_type: "text", content: { text } }, "code", signal);
}

/** Unlike DingTalk, Lark takes the timestamp and secret as the key, and signs nothing. */
function signatureOf(secret: string): { timestamp: string; sign: string } {
  const timestamp = String(Math.floor(Date.now() / 1000));
  return { timestamp, sign: createHmac("sha256", `${timestamp}\n${secret}`).digest("base64") };
}
