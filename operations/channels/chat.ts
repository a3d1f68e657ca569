import { createHmac } from "node:crypto";
import { clipToBytes, type Destination, type Message, plainText } from "./message.ts";
import { post } from "./post.ts";

const SLACK_HEADER_LIMIT = 150;
const SLACK_SECTION_LIMIT = 3000;
const WECOM_BYTES = 2048;
/** Lark and DingTalk take a request of 20 KB, and escaping as JSON can double the text. */
const LARK_AND_DINGTALK_BYTES = 8000;

export async function sendSlack(destination: Destination, { title, text, link }: Message): Promise<void> {
  const plain = (words: string, limit: number): object => ({
    type: "plain_text",
    text: clipToBytes(words, limit),
    emoji: false,
  });
  const blocks: object[] = [{ type: "header", text: plain(title, SLACK_HEADER_LIMIT) }];
  if (text.trim()) blocks.push({ type: "section", text: plain(text, SLACK_SECTION_LIMIT) });
  if (link) blocks.push({ type: "section", text: { type: "mrkdwn", text: `<${escapeForSlack(link)}|Open the run>` } });
  await post(destination, JSON.stringify({ text: escapeForSlack(title), mrkdwn: false, blocks }));
}

function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export async function sendLark(destination: Destination, message: Message): Promise<void> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  // Unlike DingTalk, Lark takes the timestamp and secret as the key, and signs nothing.
  const signed = destination.secret
    ? { timestamp, sign: createHmac("sha256", `${timestamp}\n${destination.secret}`).digest("base64") }
    : {};
  const text = plainText(withoutMarkup(message), LARK_AND_DINGTALK_BYTES);
  await postToBot(destination, { ...signed, msg_type: "text", content: { text } }, "code");
}

export async function sendDingTalk(destination: Destination, message: Message): Promise<void> {
  const url = new URL(destination.url);
  const { secret } = destination;
  if (secret) {
    const timestamp = String(Date.now());
    url.searchParams.set("timestamp", timestamp);
    url.searchParams.set("sign", createHmac("sha256", secret).update(`${timestamp}\n${secret}`).digest("base64"));
  }
  const content = plainText(message, LARK_AND_DINGTALK_BYTES);
  await postToBot({ ...destination, url }, { msgtype: "text", text: { content }, at: { isAtAll: false } }, "errcode");
}

export async function sendWeCom(destination: Destination, message: Message): Promise<void> {
  const content = plainText(withoutMarkup(message), WECOM_BYTES);
  await postToBot(destination, { msgtype: "text", text: { content } }, "errcode");
}

/** Lark and WeCom read tags and mentions in plain text, and have no escape: a zero-width space breaks them up. */
function withoutMarkup(message: Message): Message {
  const defuse = (text: string): string => text.replace(/<(?=\S)|@(?=_?all)|\](?=\()/gi, "$&\u200b");
  return { ...message, title: defuse(message.title), text: defuse(message.text) };
}

/** These services answer 200 even when they refuse, with a code other than 0 in the body. */
async function postToBot(destination: Destination, body: object, codeField: string): Promise<void> {
  const answer = await post(destination, JSON.stringify(body));
  if (fieldOf(answer, codeField) !== 0) throw new Error(`the server answered ${answer || "nothing"}`);
}

function fieldOf(answer: string, field: string): unknown {
  try {
    return JSON.parse(answer)[field];
  } catch {
    return undefined;
  }
}
