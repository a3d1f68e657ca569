import { clipToBytes, type Delivery, postJson } from "../../../extend.ts";
import type { SlackSettings } from "./declare.ts";

const HEADER_BYTES = 150;
const SECTION_BYTES = 3000;

export async function send({ settings, message, signal, secretUrl }: Delivery<SlackSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  const { title, text, link } = message;
  const plain = (words: string, limit: number): object => ({
    type: "plain_text",
    text: clipToBytes(words, limit),
    emoji: false,
  });
  const blocks: object[] = [{ type: "header", text: plain(title, HEADER_BYTES) }];
  if (text.trim()) blocks.push({ type: "section", text: plain(text, SECTION_BYTES) });
  const label = message.kind === "digest" ? "Open Today" : "Open the run";
  if (link) blocks.push({ type: "section", text: { type: "mrkdwn", text: `<${escapeForSlack(link)}|${label}>` } });
  await postJson(url, JSON.stringify({ text: escapeForSlack(title), mrkdwn: false, blocks }), { signal });
}

function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
