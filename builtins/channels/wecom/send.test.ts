import { expect, test } from "vitest";
import { MARKUP, posted } from "../../../test/support/channels.ts";

test("WeCom gets 2,048 bytes at most, cut between characters, with the link", async () => {
  const { content } = (await posted("wecom", { text: "订😀".repeat(2000) })).json.text;
  expect(Buffer.byteLength(content)).toBeLessThanOrEqual(2048);
  expect(content).toMatch(/[订😀]…\nhttp:.*node=load$/u);
});

test("text mentions nobody on wecom, and reads the same", async () => {
  const { json } = await posted("wecom", { title: MARKUP, text: MARKUP });
  const text = json.content?.text ?? json.text.content;
  expect(text).not.toMatch(/<@|<at|@all|\]\(/);
  expect(text.replaceAll("\u200b", "")).toContain(`${MARKUP}\n${MARKUP}`);
});
