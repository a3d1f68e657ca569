import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { channelAt, message, TOKEN } from "../../test/support/channels.ts";
import { recordingServer } from "../../test/support/http-server.ts";
import { deliver } from "./deliver.ts";

test.each([
  ["lark", 200, '{"code":19021,"msg":"sign match fail"}'],
  ["dingtalk", 200, '{"errcode":310000,"errmsg":"sign not match"}'],
  ["wecom", 200, '{"errcode":45009,"errmsg":"api freq out of limit"}'],
  ["wecom", 200, "<html>Sign in</html>"],
  ["slack", 404, "no_service"],
  ["webhook", 302, "moved"],
])("%s answering %i %s", async (kind, status, answer) => {
  const { url, received } = await recordingServer((response, request) =>
    response.writeHead(status, { location: "/elsewhere" }).end(status === 200 ? answer : `${answer} ${request.url}`),
  );
  const error = await deliver(channelAt(kind, `${url}/hook/${TOKEN}`), message).catch((thrown) => thrown);
  expect(error.message).toContain(answer);
  expect(error.stack).not.toContain(TOKEN);
  expect(received).toHaveLength(1);
});

test.each([
  ["", "CHANNEL_URL is not set"],
  [TOKEN, "CHANNEL_URL must hold a URL that starts with http:// or https://"],
])("a variable holding %j", async (value, words) => {
  await expect(deliver(channelAt("slack", value), message)).rejects.toThrow(words);
});

test.each([
  ["webhook", "http"],
  ["email", "smtp"],
])("a server that never answers a %s", async (kind, scheme) => {
  const server = createServer((socket) => socket.resume());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const channel = channelAt(kind, `${scheme}://127.0.0.1:${server.address().port}`);
  await expect(deliver(channel, message, { timeoutMs: 200 })).rejects.toThrow('Channel "ops": no answer within 0.2s');
});

test("a refusal says how long the service asked to be left alone", async () => {
  const { url } = await recordingServer((response) => response.writeHead(429, { "retry-after": "30" }).end());
  await expect(deliver(channelAt("slack", url), message)).rejects.toMatchObject({ retryAfterMs: 30_000 });
});
