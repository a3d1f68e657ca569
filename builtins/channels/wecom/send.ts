import { type Delivery, plainText } from "../../../extend.ts";
import { postToBot, withoutMarkup } from "../chat-bot.ts";
import type { WeComSettings } from "./declare.ts";

const TEXT_BYTES = 2048;

export async function send({ settings, message, signal, secretUrl }: Delivery<WeComSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  const content = plainText(withoutMarkup(message), TEXT_BYTES);
  await postToBot(url, { msgtype: "text", text: { content } }, "errcode", signal);
}
