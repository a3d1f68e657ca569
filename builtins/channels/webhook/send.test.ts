import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { deliver } from "../../../operations/notices/deliver.ts";
import { channelAt, message, posted } from "../../../test/support/channels.ts";
import { recordingServer } from "../../../test/support/http-server.ts";

test("a webhook passes a Standard Webhooks verifier", async () => {
  const secret = `whsec_${Buffer.from("a key of twenty-four bytes").toString("base64")}`;
  const { body, headers } = await posted("webhook", {}, secret);
  expect(new Webhook(secret).verify(body, headers)).toEqual(message);
  expect(headers["webhook-id"]).toBe("notice-1");
});

test.each([
  ["ops:hunter22", "ops:hunter22"],
  ["ops:p%40ss%3Aw%C3%B6rd", "ops:p@ss:wörd"],
  ["ops:p@ss+100%", "ops:p@ss+100%"],
  ["a-token-as-the-user", "a-token-as-the-user:"],
])("a URL with %s@ is sent as Basic authentication, and never shown", async (written, meant) => {
  const basic = Buffer.from(meant).toString("base64");
  const { url, received } = await recordingServer((response, { headers }) =>
    response.writeHead(received.length === 1 ? 200 : 401).end(`refused ${headers.authorization} as ${meant}`),
  );
  const channel = channelAt("webhook", `${url.replace("//", `//${written}@`)}/hook`);
  await deliver(channel, message);
  expect(received).toMatchObject([{ url: "/hook", headers: { authorization: `Basic ${basic}` } }]);
  await expect(deliver(channel, message)).rejects.toThrow(/401 refused Basic \[redacted\] as (ops:)?\[redacted\]:?$/);
});
