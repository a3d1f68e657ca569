import { expect, test } from "vitest";
import { z } from "zod";
import { compile } from "../definitions/compile/compile.ts";
import { defineChannel, envNameSchema, postJson } from "../extend.ts";
import { channel } from "../index.ts";
import { deliver } from "../operations/notices/deliver.ts";
import { message } from "../test/support/channels.ts";
import { faultsOf } from "../test/support/node-attempt.ts";
import { channelConformance, httpService } from "../testing.ts";

const kindWith = (fields = {}, send = async () => {}) =>
  defineChannel({
    name: "pager",
    options: z.object({ urlEnv: envNameSchema, team: z.string().default("data") }),
    perMinute: 30,
    load: async () => ({ send }),
    ...fields,
  });
const of = (kind, options = {}, name = "c") => channel(name, { kind, urlEnv: "PAGER_URL", ...options });

test("a package's channel is deployed as JSON, and a worker finds its kind in the code", async () => {
  const sent = [];
  const { manifest, channelKinds } = compile([of(kindWith({}, async ({ settings }) => void sent.push(settings)))]);
  const settings = { urlEnv: "PAGER_URL", team: "data" };
  expect(manifest.channels).toEqual([{ name: "c", kind: "pager", perMinute: 30, settings }]);
  await deliver(manifest.channels[0], message, { kinds: channelKinds });
  expect(sent).toEqual([settings]);
  await expect(deliver(manifest.channels[0], message)).rejects.toThrow('has no kind of channel "pager"');
});

test("a sender that ignores its signal does not hold up its channel", async () => {
  const { manifest, channelKinds: kinds } = compile([of(kindWith({}, () => new Promise(() => {})))]);
  await expect(deliver(manifest.channels[0], message, { kinds, timeoutMs: 50 })).rejects.toThrow("no answer within");
});

test.each([
  [of(kindWith(), { taem: "a" }), '"taem" is not an option. Did you mean "team"?'],
  [of(kindWith({ options: z.object({ urlEnv: z.string(), at: z.date() }) }), { at: new Date() }), "at is not JSON"],
  [[of(kindWith()), of(kindWith(), {}, "d")], 'another kind of channel is also named "pager"'],
  [of(kindWith({ name: "slack" })), 'another kind of channel is also named "slack"'],
  [of("pager"), "or what defineChannel() returns"],
  [of("constructor"), "or what defineChannel() returns"],
  [of(undefined), "kind is missing"],
])("a faulty channel of a package's kind is refused (%#)", (declared, words) => {
  expect(faultsOf(declared)).toContain(words);
});

const post = (body, { signal }) => postJson(new URL(process.env.PAGER_URL), body, { signal });

test.each([
  ["delivers a message", (delivery) => post(delivery.message.title, delivery), "is not in"],
  ["cuts a very long text", (delivery) => post(JSON.stringify(delivery.message), delivery), "Over 1 MiB"],
  ["service refuses", (delivery) => post("{}", delivery).catch(() => {}), "counted as sent"],
  ["service refuses", (delivery) => post("{}", delivery), "A secret is in the error"],
  ["gives up", async () => {}, "counted as sent"],
  ["names a variable", (delivery) => post("{}", delivery), "the error should name it"],
])('the conformance case "%s" fails a kind that breaks it (%#)', async (title, send, words) => {
  const service = httpService({ env: (url) => ({ PAGER_URL: url }) });
  const cases = channelConformance({ channel: of(kindWith({}, send)), service });
  await expect(cases.find(({ name }) => name.includes(title)).run()).rejects.toThrow(words);
});
