import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { MARKUP, message, posted } from "../../../test/support/channels.ts";

test("Lark's signature is in the body, with seconds", async () => {
  const { json } = await posted("lark", {}, "lark-secret");
  expect(json).toEqual({
    timestamp: expect.stringMatching(/^\d{10}$/),
    sign: createHmac("sha256", `${json.timestamp}\nlark-secret`).update("").digest("base64"),
    msg_type: "text",
    content: { text: `${message.title}\n${message.text}\n${message.link}` },
  });
});

test("a request to lark stays under 20,000 bytes", async () => {
  const { body } = await posted("lark", { text: '"\u0001'.repeat(50_000) }, "secret");
  expect(Buffer.byteLength(body)).toBeLessThan(20_000);
});

test("text mentions nobody on lark, and reads the same", async () => {
  const { json } = await posted("lark", { title: MARKUP, text: MARKUP });
  const text = json.content?.text ?? json.text.content;
  expect(text).not.toMatch(/<@|<at|@all|\]\(/);
  expect(text.replaceAll("\u200b", "")).toContain(`${MARKUP}\n${MARKUP}`);
});
