import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { posted, TOKEN } from "../../../test/support/channels.ts";

test("DingTalk's signature is in the query, with milliseconds", async () => {
  const { json, url } = await posted("dingtalk", {}, "SECabc");
  const query = Object.fromEntries(new URLSearchParams(url.split("?")[1]));
  expect(query).toEqual({
    key: TOKEN,
    timestamp: expect.stringMatching(/^\d{13}$/),
    sign: createHmac("sha256", "SECabc").update(`${query.timestamp}\nSECabc`).digest("base64"),
  });
  expect(json).toMatchObject({ msgtype: "text", at: { isAtAll: false } });
});

test("a request to dingtalk stays under 20,000 bytes", async () => {
  const { body } = await posted("dingtalk", { text: '"\u0001'.repeat(50_000) }, "secret");
  expect(Buffer.byteLength(body)).toBeLessThan(20_000);
});
