import { expect, test } from "vitest";
import { MARKUP, posted } from "../../../test/support/channels.ts";

test("Slack gets plain text within its limits, and a link", async () => {
  const { json } = await posted("slack", { title: MARKUP.repeat(9), text: MARKUP.repeat(900) });
  const [header, text, link] = json.blocks;
  expect(json.text).not.toMatch(/[<>]/);
  expect([header.text.type, text.text.type]).toEqual(["plain_text", "plain_text"]);
  expect(header.text.text.length).toBeLessThanOrEqual(150);
  expect(text.text.text.length).toBeLessThanOrEqual(3000);
  expect(link.text.text).toBe("<http://127.0.0.1:8080/runs/7?tab=logs&amp;node=load|Open the run>");
});

test("Slack gets no empty block", async () => {
  const { json } = await posted("slack", { title: "\n", text: " ", link: null });
  expect(json.blocks).toEqual([{ type: "header", text: { type: "plain_text", text: "dw-sales", emoji: false } }]);
});
