import { expect, test } from "vitest";
import { deliver } from "../../../operations/notices/deliver.ts";
import { channelAt, message, TOKEN } from "../../../test/support/channels.ts";
import { recordingServer } from "../../../test/support/http-server.ts";

async function pagerDuty(status = 202) {
  const { url, received } = await recordingServer((response, { body }) => response.writeHead(status).end(body));
  const channel = {
    ...channelAt("pagerduty", url, TOKEN),
    settings: { urlEnv: "CHANNEL_URL", keyEnv: "CHANNEL_SECRET" },
  };
  return async (changes) => {
    await deliver(channel, { ...message, ...changes });
    return JSON.parse(received.at(-1).body);
  };
}

test("a failure triggers an incident, and its recovery resolves that one", async () => {
  const send = await pagerDuty();
  const failure = await send({ incident: "a" });
  expect(failure).toMatchObject({
    routing_key: TOKEN,
    event_action: "trigger",
    payload: { summary: `${message.title}: ${message.text}`, source: "retail/dw-sales", severity: "error" },
    links: [{ href: message.link }],
  });
  const { dedup_key } = failure;
  expect(await send({ id: "2", kind: "recovered", incident: "a" })).toEqual({
    routing_key: TOKEN,
    event_action: "resolve",
    dedup_key,
  });
  expect((await send({ incident: "b" })).dedup_key).not.toBe(dedup_key);
});

test("the summary and the key keep to PagerDuty's limits", async () => {
  const send = await pagerDuty();
  const { payload, dedup_key } = await send({ text: "x".repeat(5000), incident: "y".repeat(500) });
  expect(payload.summary.length).toBeLessThanOrEqual(1024);
  expect(dedup_key.length).toBeLessThanOrEqual(255);
});

test("the integration key is not in the error", async () => {
  const send = await pagerDuty(400);
  await expect(send({})).rejects.toThrow('"routing_key":"[redacted]"');
});
