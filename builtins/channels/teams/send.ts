import { clipToBytes, type Delivery, postJson } from "../../../extend.ts";
import type { TeamsSettings } from "./declare.ts";

/** Teams takes a message of 28 KB. Escaping as JSON can double the text, and each line needs a block of its own. */
const TEXT_BYTES = 6000;
const MAX_LINES = 50;

export async function send({ settings, message, signal, secretUrl }: Delivery<TeamsSettings>): Promise<void> {
  const url = secretUrl(settings.urlEnv);
  const { title, text, link } = message;
  const card = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.2",
    body: [block(title, { weight: "Bolder", size: "Medium" }), ...linesOf(text).map((line) => block(line))],
    actions: link ? [{ type: "Action.OpenUrl", title: "Open in Tidegate", url: link }] : [],
  };
  const attachments = [{ contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content: card }];
  const answer = await postJson(url, JSON.stringify({ type: "message", attachments }), { signal });
  // The older connectors answer 200 even when they refuse.
  if (/returned HTTP error|delivery failed/i.test(answer)) throw new Error(`the server answered ${answer}`);
}

/** Unlike a `TextBlock`, a `RichTextBlock` reads no Markdown. */
function block(text: string, style: object = {}): object {
  return { type: "RichTextBlock", spacing: "Small", inlines: [{ type: "TextRun", text, ...style }] };
}

function linesOf(text: string): string[] {
  const lines = clipToBytes(text, TEXT_BYTES)
    .split("\n")
    .filter((line) => line.trim());
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), "…"] : lines;
}
