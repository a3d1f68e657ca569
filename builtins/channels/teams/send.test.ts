import { expect, test } from "vitest";
import { deliver } from "../../../operations/notices/deliver.ts";
import { channelAt, MARKUP, message, posted } from "../../../test/support/channels.ts";
import { recordingServer } from "../../../test/support/http-server.ts";

test("posts an Adaptive Card, whose text is never read as Markdown", async () => {
  const { json } = await posted("teams", { text: `${MARKUP}\nsecond` });
  const block = (text) => ({ type: "RichTextBlock", inlines: [{ type: "TextRun", text }] });
  expect(json).toMatchObject({
    type: "message",
    attachments: [
      {
        contentType: "application/vnd.microsoft.card.adaptive",
        content: {
          type: "AdaptiveCard",
          body: [message.title, MARKUP, "second"].map(block),
          actions: [{ type: "Action.OpenUrl", url: message.link }],
        },
      },
    ],
  });
});

test.each(['"', "a\n", `${'"'.repeat(119)}\n`])("text made of %j stays within 28 KB", async (piece) => {
  const { body } = await posted("teams", { text: piece.repeat(50_000) });
  expect(Buffer.byteLength(body)).toBeLessThan(28_000);
});

test("a refusal that comes with status 200 is a failure", async () => {
  const { url } = await recordingServer((response) => response.end("Microsoft Teams endpoint returned HTTP error 429"));
  await expect(deliver(channelAt("teams", url), message)).rejects.toThrow("HTTP error 429");
});
