// What the bots of Lark, DingTalk and WeCom have in common.
import { type Message, postJson } from "../../extend.ts";

/** Lark and WeCom read tags and mentions in plain text, and have no escape: a zero-width space breaks them up. */
export function withoutMarkup(message: Message): Message {
  const defuse = (text: string): string => text.replace(/<(?=\S)|@(?=_?all)|\](?=\()/gi, "$&\u200b");
  return { ...message, title: defuse(message.title), text: defuse(message.text) };
}

/** These services answer 200 even when they refuse, with a code other than 0 in the body. */
export async function postToBot(url: URL, body: object, codeField: string, signal: AbortSignal): Promise<void> {
  const answer = await postJson(url, JSON.stringify(body), { signal });
  if (fieldOf(answer, codeField) !== 0) throw new Error(`the server answered ${answer || "nothing"}`);
}

function fieldOf(answer: string, field: string): unknown {
  try {
    return JSON.parse(answer)[field];
  } catch {
    return undefined;
  }
}
